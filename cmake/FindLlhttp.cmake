# Defines Llhttp::Llhttp: the system's library if it has one, else one built from the C sources in
# Debian 12's node-llhttp.
include(FindPackageHandleStandardArgs)

find_library(LLHTTP_LIBRARY llhttp)
if(LLHTTP_LIBRARY)
  find_path(LLHTTP_INCLUDE_DIR llhttp.h)
  set(llhttp_code LLHTTP_LIBRARY)
else()
  find_path(LLHTTP_INCLUDE_DIR llhttp.h PATHS /usr/share/include/llhttp NO_DEFAULT_PATH)
  find_path(LLHTTP_SOURCE_DIR llhttp.c PATHS /usr/share/llhttp NO_DEFAULT_PATH)
  set(llhttp_code LLHTTP_SOURCE_DIR)
endif()
find_package_handle_standard_args(Llhttp REQUIRED_VARS LLHTTP_INCLUDE_DIR ${llhttp_code}
  REASON_FAILURE_MESSAGE "Install libllhttp-dev, or node-llhttp where that does not exist.")

if(Llhttp_FOUND AND NOT TARGET Llhttp::Llhttp)
  if(LLHTTP_LIBRARY)
    add_library(plugwire_llhttp INTERFACE)
    target_link_libraries(plugwire_llhttp INTERFACE "${LLHTTP_LIBRARY}")
  else()
    add_library(plugwire_llhttp STATIC
      "${LLHTTP_SOURCE_DIR}/llhttp.c" "${LLHTTP_SOURCE_DIR}/api.c" "${LLHTTP_SOURCE_DIR}/http.c")
    target_compile_definitions(plugwire_llhttp PUBLIC LLHTTP_STRICT_MODE=1)
    target_compile_options(plugwire_llhttp PRIVATE -w)
    target_include_directories(plugwire_llhttp SYSTEM PRIVATE "${LLHTTP_INCLUDE_DIR}")
  endif()
  target_include_directories(plugwire_llhttp SYSTEM INTERFACE "${LLHTTP_INCLUDE_DIR}")
  add_library(Llhttp::Llhttp ALIAS plugwire_llhttp)
endif()
