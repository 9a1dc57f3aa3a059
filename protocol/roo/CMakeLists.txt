plugwire_protocol_codec(roo/v1 roo_v1)
plugwire_protocol_codec(driver/v1/roo.json roo_driver)
target_sources(plugwire_protocol PRIVATE
  analysis.c context.c driver.c driver_events.c driver_plugin.c host.c json_syntax.c lifecycle.c
  limits.c manifest.c plugin.c semver.c services.c settings.c sinks.c)
plugwire_test(tests/host_test.c plugwire_script)
plugwire_test(tests/json_syntax_test.c plugwire_protocol_inside)
plugwire_test(tests/semver_test.c plugwire_protocol_inside)
plugwire_test(tests/typed_test.c plugwire_script)

# The reference plugin states the same manifest that it is installed with.
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS plugin-manifest.json)
file(READ plugin-manifest.json manifest)
string(REGEX REPLACE "\n *" "" manifest "${manifest}")
string(REPLACE "\"" "\\\"" manifest "${manifest}")
file(CONFIGURE OUTPUT generated/roo_plugin_manifest.h
  CONTENT "#define PLUGIN_MANIFEST \"@manifest@\"\n" @ONLY)
set_source_files_properties(driver_plugin.c TARGET_DIRECTORY plugwire_protocol
  PROPERTIES INCLUDE_DIRECTORIES "${CMAKE_CURRENT_BINARY_DIR}/generated")
