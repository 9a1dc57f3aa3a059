target_sources(plugwire-client PRIVATE profile.c)

# A folder that `plugwire-server roo --install` takes.
set(extension "${PROJECT_BINARY_DIR}/extensions/json-syntax")
configure_file("${PROJECT_SOURCE_DIR}/protocol/roo/plugin-manifest.json" "${extension}/package.json"
  COPYONLY)
add_custom_command(OUTPUT "${extension}/plugwire-client"
  COMMAND "${CMAKE_COMMAND}" -E copy "$<TARGET_FILE:plugwire-client>" "${extension}"
  DEPENDS plugwire-client
  VERBATIM)
add_custom_target(plugwire_json_syntax ALL DEPENDS "${extension}/plugwire-client")
