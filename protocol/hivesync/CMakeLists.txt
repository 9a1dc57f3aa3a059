plugwire_protocol_codec(hivesync/v1 hivesync_v1)
plugwire_protocol_codec(driver/v1/hivesync.json hivesync_driver)
target_sources(plugwire_protocol PRIVATE
  channel.c driver.c host.c host_http.c host_peers.c plugin.c shared.c)
plugwire_test(tests/host_test.c plugwire_script)
plugwire_test(tests/plugin_test.c plugwire_script)
plugwire_test(tests/typed_test.c plugwire_script)
