add_executable(plugwire-server editor.c main.c profiles.c)
target_link_libraries(plugwire-server PRIVATE plugwire_transport)
target_include_directories(plugwire-server PRIVATE .)
plugwire_add_parts()
