plugwire_generate(plugwire_intent_table intents.schema.json intent_table)

add_library(plugwire_wormhole_intents STATIC intents.c)
target_link_libraries(plugwire_wormhole_intents
  PUBLIC plugwire_transport
  PRIVATE plugwire_intent_table plugwire_cjson)

target_sources(plugwire-client PRIVATE editor.c)
target_link_libraries(plugwire-client PRIVATE plugwire_wormhole_intents)
