find_package(PkgConfig REQUIRED)
pkg_check_modules(Utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
find_path(UTLIST_INCLUDE_DIR utlist.h REQUIRED)

add_library(plugwire_protocol STATIC
  common/backoff.c common/base64.c common/calls.c common/core.c common/driver.c common/events.c
  common/path.c common/target.c common/timers.c common/version.c)
target_include_directories(plugwire_protocol
  PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" PRIVATE .)
target_include_directories(plugwire_protocol SYSTEM PUBLIC "$<BUILD_INTERFACE:${UTLIST_INCLUDE_DIR}>")
target_link_libraries(plugwire_protocol PUBLIC plugwire_runtime
  PRIVATE $<BUILD_INTERFACE:PkgConfig::Utf8proc> INTERFACE $<INSTALL_INTERFACE:utf8proc>)
plugwire_publish(protocol)

# The private headers too, for the loop and for tests.
add_library(plugwire_protocol_inside INTERFACE)
target_include_directories(plugwire_protocol_inside INTERFACE .)
target_link_libraries(plugwire_protocol_inside INTERFACE plugwire_protocol)

# Adds the codec NAME.h, generated from SOURCE in schemas/. The one archive holds them all.
function(plugwire_protocol_codec source name)
  plugwire_generate(plugwire_${name} "${PROJECT_SOURCE_DIR}/schemas/${source}" ${name})
  target_link_libraries(plugwire_protocol PUBLIC $<BUILD_INTERFACE:plugwire_${name}>)
  target_sources(plugwire_protocol PRIVATE $<TARGET_OBJECTS:plugwire_${name}>)
  set_property(TARGET plugwire_protocol APPEND PROPERTY PLUGWIRE_CODEC_HEADERS
               "${CMAKE_CURRENT_BINARY_DIR}/generated/plugwire_${name}/${name}.h")
endfunction()

plugwire_protocol_codec(driver/v1 driver_v1)

if(PLUGWIRE_TESTS)
  add_library(plugwire_script STATIC common/tests/pair.c common/tests/script.c)
  target_include_directories(plugwire_script PUBLIC common/tests)
  target_link_libraries(plugwire_script PUBLIC plugwire_check plugwire_protocol_inside)
  # Only these linkers have --wrap.
  if(CMAKE_SYSTEM_NAME STREQUAL Linux)
    add_library(plugwire_scarcity STATIC common/tests/scarcity.c)
    target_include_directories(plugwire_scarcity PUBLIC common/tests)
    target_link_options(plugwire_scarcity INTERFACE LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc
      LINKER:--undefined=scarcity_begin)
    target_sources(plugwire_script PRIVATE common/tests/starve.c)
    target_link_libraries(plugwire_script PUBLIC plugwire_scarcity)
    foreach(name main CU_assertImplementation script_begin plw_core_enter
        plw_machine_receive plw_machine_advance plw_machine_stop plw_machine_deadline
        plw_arena_alloc plw_arena_grow plw_arena_append plw_arena_copy
        plw_read_begin plw_write_finish)
      target_link_options(plugwire_script INTERFACE LINKER:--wrap=${name})
    endforeach()
  endif()
endif()
plugwire_test(common/tests/common_test.c plugwire_protocol_inside)
plugwire_add_parts()
