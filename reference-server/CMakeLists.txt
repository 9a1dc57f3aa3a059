add_executable(plugwire-server editor.c main.c profiles.c)
target_link_libraries(plugwire-server PRIVATE plugwire_transport)
