find_package(PkgConfig REQUIRED)
pkg_check_modules(Libuv REQUIRED IMPORTED_TARGET libuv)
pkg_check_modules(Libwebsockets REQUIRED IMPORTED_TARGET libwebsockets>=4.1)

set(posix _DEFAULT_SOURCE _XOPEN_SOURCE=700 _DARWIN_C_SOURCE)

add_library(plugwire_loop STATIC
  net/admission.c net/fields.c net/frames.c net/handshake.c net/http.c net/http_client.c
  net/listener.c net/local_only.c net/loop.c net/message.c net/owner.c net/request.c net/stream.c
  net/websocket.c support/bytes.c support/source.c)
target_include_directories(plugwire_loop
  PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>" PRIVATE .)
target_compile_definitions(plugwire_loop PRIVATE ${posix})
target_link_libraries(plugwire_loop PUBLIC plugwire_protocol
  PRIVATE "$<BUILD_INTERFACE:plugwire_protocol_inside;PkgConfig::Libuv;PkgConfig::Libwebsockets>"
  INTERFACE $<INSTALL_INTERFACE:uv> $<INSTALL_INTERFACE:websockets>)
plugwire_publish(loop)

# What both references are made of.
add_library(plugwire_transport STATIC
  program/arguments.c program/child.c program/credentials.c program/lines.c program/log_cap.c
  program/printer.c program/program.c program/secret_files.c program/settings.c program/tether.c)
target_include_directories(plugwire_transport PUBLIC .)
target_compile_definitions(plugwire_transport
  PUBLIC ${posix} PRIVATE PLUGWIRE_VERSION="${PROJECT_VERSION}")
target_link_libraries(plugwire_transport PUBLIC plugwire_files plugwire_loop PkgConfig::Libuv)

plugwire_test(tests/request_test.c plugwire_transport)
plugwire_test(tests/secret_files_test.c plugwire_transport)
