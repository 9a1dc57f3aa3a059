add_executable(plugwire-client editor.c main.c profiles.c)
target_link_libraries(plugwire-client PRIVATE plugwire_transport)
