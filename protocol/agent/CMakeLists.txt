plugwire_protocol_codec(agent/v1 agent_v1)
plugwire_protocol_codec(driver/v1/agent.json agent_driver)
plugwire_protocol_codec(driver/v1/agent-tasks.json agent_tasks)
target_sources(plugwire_protocol PRIVATE
  activity.c adapter.c catch_up.c driver.c event_stream.c host.c host_requests.c host_workspaces.c
  opencode.c passwords.c provider.c servers.c setup.c shared.c)
plugwire_test(tests/activity_test.c plugwire_protocol_inside)
plugwire_test(tests/adapter_test.c plugwire_script)
plugwire_test(tests/host_test.c plugwire_script)
plugwire_test(tests/typed_test.c plugwire_script)
