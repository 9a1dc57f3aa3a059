target_sources(plugwire-client PRIVATE profile.c)
