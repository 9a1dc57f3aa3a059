cmake_minimum_required(VERSION 3.21)
project(Plugwire VERSION 0.1.0 LANGUAGES C)

option(PLUGWIRE_PROGRAMS "Build the reference programs, which need libuv and libwebsockets" ON)
option(PLUGWIRE_TESTS "Build the C tests, which need CUnit" OFF)
option(PLUGWIRE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(PLUGWIRE_WERROR "Treat warnings as errors" OFF)
set(PLUGWIRE_FUZZ_ENGINE "" CACHE STRING
    "Link the targets in fuzz/ with this, such as -fsanitize=fuzzer. The C flags must instrument.")

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")

if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wno-sign-conversion
                      -Wstrict-prototypes -Wmissing-prototypes -Wvla)
  if(PLUGWIRE_WERROR)
    add_compile_options(-Werror)
  endif()
endif()
if(PLUGWIRE_SANITIZE)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
if(PLUGWIRE_FUZZ_ENGINE)
  # The engines are written in C++.
  enable_language(CXX)
  if(CMAKE_C_FLAGS MATCHES "fuzzer-no-link")
    set(plugwire_unfuzzed -fno-sanitize=fuzzer-no-link)
  endif()
endif()

# Each binding and profile has a folder with its own list of sources.
function(plugwire_add_parts)
  file(GLOB lists CONFIGURE_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/*/CMakeLists.txt")
  foreach(list IN LISTS lists)
    get_filename_component(folder "${list}" DIRECTORY)
    add_subdirectory("${folder}")
  endforeach()
endfunction()

include(PlugwireGenerate)
include(PlugwireTest)

add_subdirectory(codec)
if(PLUGWIRE_PROGRAMS)
  add_subdirectory(protocol)
  add_subdirectory(transport)
  add_subdirectory(reference-server)
  add_subdirectory(reference-client)
  # Its targets need the GNU linker's --wrap.
  if(PLUGWIRE_FUZZ_ENGINE OR (PLUGWIRE_TESTS AND CMAKE_SYSTEM_NAME STREQUAL Linux))
    add_subdirectory(fuzz)
  endif()
endif()
include(PlugwireInstall)
