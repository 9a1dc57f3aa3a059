target_sources(plugwire-server PRIVATE profile.c)
