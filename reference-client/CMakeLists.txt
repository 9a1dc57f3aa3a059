add_executable(plugwire-client main.c profiles.c)
target_link_libraries(plugwire-client PRIVATE plugwire_transport)
target_include_directories(plugwire-client PRIVATE .)
plugwire_add_parts()
