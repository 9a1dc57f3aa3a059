plugwire_protocol_codec(longpoll/v1 longpoll_v1)
target_sources(plugwire_protocol PRIVATE client.c server.c wait.c)
