cmake_minimum_required(VERSION 3.21)
project(Words LANGUAGES C)

if(NOT TARGET Plugwire::runtime)
  find_package(Plugwire 0.1 REQUIRED)
endif()
find_program(PLUGWIRE_RUNNER plugwire REQUIRED)

# The runner makes MCP's protocol folder from the publisher's package. It is copied, since the
# runner's cache may be emptied at any time.
execute_process(COMMAND "${PLUGWIRE_RUNNER}" list mcp@2025-11-25 --folder
                OUTPUT_VARIABLE cached OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
file(COPY "${cached}/" DESTINATION "${CMAKE_CURRENT_BINARY_DIR}/mcp")

plugwire_generate(mcp_codec "${CMAKE_CURRENT_BINARY_DIR}/mcp" mcp
                  ONLY host-message initialize.reply tools/list.reply tools/call.reply)
add_executable(mcp-words server.c)
target_link_libraries(mcp-words PRIVATE mcp_codec)
target_compile_definitions(mcp-words PRIVATE _POSIX_C_SOURCE=200809L)
