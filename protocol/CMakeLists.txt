find_package(PkgConfig REQUIRED)
pkg_check_modules(Utf8proc REQUIRED IMPORTED_TARGET libutf8proc)
find_path(UTLIST_INCLUDE_DIR utlist.h REQUIRED)

set(schemas "${PROJECT_SOURCE_DIR}/schemas")
plugwire_generate(plugwire_driver_v1 "${schemas}/driver/v1" driver_v1)
plugwire_generate(plugwire_socketio_v1 "${schemas}/socketio/v1" socketio_v1)
plugwire_generate(plugwire_codehydra_v1 "${schemas}/codehydra/v1" codehydra_v1)
plugwire_generate(plugwire_codehydra_driver "${schemas}/driver/v1/codehydra.json" codehydra_driver)

add_library(plugwire_protocol STATIC
  common/actions.c common/backoff.c common/base64.c common/calls.c common/core.c common/path.c
  common/target.c common/timers.c
  socketio/client.c socketio/engine_polling.c socketio/engine_server.c socketio/engine_session.c
  socketio/packet.c socketio/server.c
  codehydra/commands.c codehydra/host.c codehydra/plugin.c codehydra/shared.c)
target_include_directories(plugwire_protocol PUBLIC include "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}>")
target_include_directories(plugwire_protocol SYSTEM PUBLIC "$<BUILD_INTERFACE:${UTLIST_INCLUDE_DIR}>")
target_link_libraries(plugwire_protocol
  PUBLIC plugwire_driver_v1 plugwire_socketio_v1 plugwire_codehydra_v1 plugwire_codehydra_driver
  PRIVATE PkgConfig::Utf8proc)

if(PLUGWIRE_TESTS)
  add_library(plugwire_script STATIC common/tests/script.c)
  target_include_directories(plugwire_script PUBLIC common/tests)
  target_link_libraries(plugwire_script PUBLIC plugwire_check plugwire_protocol)
  plugwire_test(common/tests/common_test.c plugwire_protocol)
  plugwire_test(codehydra/tests/host_test.c plugwire_script)
  plugwire_test(codehydra/tests/plugin_test.c plugwire_script)
endif()
