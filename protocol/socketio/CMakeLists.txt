plugwire_protocol_codec(socketio/v1 socketio_v1)
target_sources(plugwire_protocol PRIVATE
  client.c engine_polling.c engine_server.c engine_session.c packet.c server.c)
