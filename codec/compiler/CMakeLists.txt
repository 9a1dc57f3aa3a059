set(manifest_schema "${PROJECT_SOURCE_DIR}/schemas/protocol.schema.json")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${manifest_schema}")
file(READ "${manifest_schema}" bytes HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
file(CONFIGURE OUTPUT protocol_schema.inc CONTENT "${bytes}\n")

find_package(ICU REQUIRED COMPONENTS uc data)

add_executable(plugwirec
  main.c
  commands/docs.c commands/generate.c commands/samples.c commands/validate.c
  emit/code.c emit/constants.c emit/header.c emit/readers.c emit/schema_tables.c emit/source.c
  emit/tables.c emit/writers.c
  load/cycles.c load/dialect.c load/document.c load/explain.c load/forms.c load/graph.c
  load/keywords.c load/meta_schemas.c load/protocol.c load/query.c load/references.c
  load/resources.c load/source.c load/tags.c load/uri.c
  model/arrange.c model/classify.c model/model.c model/names.c
  pattern/determinise.c pattern/example.c pattern/formats.c pattern/machine.c pattern/minimise.c
  pattern/numbers.c pattern/pattern.c pattern/syntax.c pattern/unicode.c
  samples/candidates.c samples/scalars.c samples/syntax.c
  support/pool.c support/text.c support/text_file.c)
target_include_directories(plugwirec PRIVATE . "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_definitions(plugwirec PRIVATE _XOPEN_SOURCE=700 PLUGWIRE_VERSION="${PROJECT_VERSION}")
target_link_libraries(plugwirec PRIVATE plugwire_runtime ICU::uc ICU::data m)

if(PLUGWIRE_TESTS)
  plugwire_generate(notes_v1 tests/notes notes_v1)
  plugwire_test(tests/generated_test.c notes_v1)
endif()
