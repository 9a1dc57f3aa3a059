# Each folder here is a project of its own. This compiles their sources with our warnings, and so
# makes them known to the linter.
plugwire_generate(note_codec notes-codec/note.json note)
add_library(c_examples OBJECT notes-codec/shout.c own-loop/detector.c)
target_link_libraries(c_examples PRIVATE note_codec Plugwire::protocol)
target_compile_definitions(c_examples PRIVATE _DEFAULT_SOURCE)

if(PLUGWIRE_PROGRAMS)
  target_sources(c_examples PRIVATE embedding/host.c embedding/plugin.c)
  target_link_libraries(c_examples PRIVATE Plugwire::loop)
endif()
