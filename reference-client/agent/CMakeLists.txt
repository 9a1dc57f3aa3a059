find_package(PkgConfig REQUIRED)
pkg_check_modules(Cjson REQUIRED IMPORTED_TARGET GLOBAL libcjson)
target_sources(plugwire-client PRIVATE config.c ports.c profile.c servers.c)
target_link_libraries(plugwire-client PRIVATE plugwire_files PkgConfig::Cjson)

# The adapter looks for it beside its own program.
configure_file(plugwire-opencode-attach
  "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/plugwire-opencode-attach" COPYONLY)
install(PROGRAMS plugwire-opencode-attach TYPE BIN COMPONENT programs)
