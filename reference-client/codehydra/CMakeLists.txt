target_sources(plugwire-client PRIVATE editor.c)
