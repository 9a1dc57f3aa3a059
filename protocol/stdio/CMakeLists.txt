plugwire_protocol_codec(stdio/v1 stdio_v1)
plugwire_protocol_codec(driver/v1/stdio.json stdio_driver)
target_sources(plugwire_protocol PRIVATE calling.c driver.c frames.c peer.c serving.c)
plugwire_test(tests/peer_test.c plugwire_script)
