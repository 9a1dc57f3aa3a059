add_executable(plugwire-server editor.c main.c profiles.c)
target_link_libraries(plugwire-server PRIVATE plugwire_transport)
target_include_directories(plugwire-server PRIVATE .)
plugwire_add_parts()

if(TARGET plugwire_scarcity)
  add_executable(starved-server tests/starved.c $<TARGET_OBJECTS:plugwire-server>)
  target_link_libraries(starved-server PRIVATE
    $<TARGET_PROPERTY:plugwire-server,LINK_LIBRARIES> plugwire_scarcity)
endif()
