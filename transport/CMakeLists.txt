find_package(PkgConfig REQUIRED)
pkg_check_modules(Libuv REQUIRED IMPORTED_TARGET libuv)
pkg_check_modules(Libwebsockets REQUIRED IMPORTED_TARGET libwebsockets>=4.1)

add_library(plugwire_transport STATIC
  net/admission.c net/bytes.c net/fields.c net/frames.c net/handshake.c net/http.c net/http_client.c
  net/listener.c net/local_only.c net/loop.c net/message.c net/owner.c net/request.c net/source.c
  net/stream.c net/websocket.c
  program/arguments.c program/child.c program/credentials.c program/lines.c program/log_cap.c
  program/printer.c program/program.c program/secret_files.c program/settings.c program/tether.c)
target_include_directories(plugwire_transport PUBLIC .)
target_compile_definitions(plugwire_transport
  PUBLIC _DEFAULT_SOURCE _XOPEN_SOURCE=700 _DARWIN_C_SOURCE
  PRIVATE PLUGWIRE_VERSION="${PROJECT_VERSION}")
target_link_libraries(plugwire_transport
  PUBLIC plugwire_files plugwire_protocol PkgConfig::Libuv
  PRIVATE PkgConfig::Libwebsockets)

plugwire_test(tests/request_test.c plugwire_transport)
plugwire_test(tests/secret_files_test.c plugwire_transport)
