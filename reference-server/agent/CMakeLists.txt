plugwire_generate(plugwire_agent_config "${PROJECT_SOURCE_DIR}/schemas/driver/v1/agent-config.json"
  agent_config)
target_sources(plugwire-server PRIVATE profile.c)
target_link_libraries(plugwire-server PRIVATE plugwire_agent_config)
