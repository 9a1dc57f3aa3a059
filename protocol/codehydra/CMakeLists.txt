plugwire_protocol_codec(codehydra/v1 codehydra_v1)
plugwire_protocol_codec(driver/v1/codehydra.json codehydra_driver)
plugwire_protocol_codec(codehydra/v2 codehydra_v2)
plugwire_protocol_codec(driver/v1/codehydra-2.json codehydra2_driver)
plugwire_protocol_codec(driver/v1/window.json window_driver)
target_sources(plugwire_protocol PRIVATE commands.c driver.c host.c plugin.c shared.c
  v2/driver.c v2/driver_api.c v2/driver_window.c v2/events.c v2/host.c v2/plugin.c v2/prompts.c
  v2/records.c v2/serving.c)
plugwire_test(tests/host_test.c plugwire_script)
plugwire_test(tests/plugin_test.c plugwire_script)
plugwire_test(tests/v2_test.c plugwire_script)
plugwire_test(tests/typed_test.c plugwire_script)
