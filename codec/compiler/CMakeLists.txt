# The bytes of FILE as a C initialiser. A change to the file has CMake run again.
function(read_as_bytes file variable)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  file(READ "${file}" bytes HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${bytes}")
  set(${variable} "${bytes}" PARENT_SCOPE)
endfunction()

read_as_bytes("${PROJECT_SOURCE_DIR}/schemas/protocol.schema.json" bytes)
file(CONFIGURE OUTPUT protocol_schema.inc CONTENT "${bytes}\n")
read_as_bytes("${PROJECT_SOURCE_DIR}/schemas/protocol-1.schema.json" bytes)
file(CONFIGURE OUTPUT protocol_1_schema.inc CONTENT "${bytes}\n")

set(rows "")
foreach(path IN LISTS runtime_sources runtime_headers fuzzing_files)
  read_as_bytes("${CMAKE_CURRENT_SOURCE_DIR}/../${path}" bytes)
  string(APPEND rows "{\"${path}\", (const unsigned char[]){${bytes}0}},\n")
endforeach()
file(CONFIGURE OUTPUT runtime_files.inc CONTENT "${rows}")

find_path(YAML_INCLUDE_DIR yaml.h REQUIRED)
find_library(YAML_LIBRARY yaml REQUIRED)

add_library(plugwire_compiler STATIC
  bundle/command.c bundle/keywords.c
  commands/common.c commands/docs.c commands/generate.c commands/outputs.c commands/samples.c
  commands/validate.c
  emit/code.c emit/constants.c emit/fuzzer.c emit/header.c emit/initialisers.c emit/plans.c
  emit/schema_tables.c emit/source.c emit/standalone.c emit/straight.c emit/tables.c emit/tool.c
  load/api/api.c load/api/asyncapi.c load/api/openapi.c load/api/openrpc.c
  load/coherence.c load/cycles.c load/dialect.c load/document.c load/envelope.c load/explain.c
  load/forms.c load/graph.c load/keywords.c load/manifest.c load/meta_schemas.c load/notation.c
  load/protocol.c load/query.c load/references.c load/resources.c load/source.c load/store.c
  load/tags.c load/types.c load/uri.c load/yaml.c
  model/arrange.c model/classify.c model/listed.c model/model.c model/names.c model/naming.c
  model/select.c model/view.c
  pattern/alphabet.c pattern/combine.c pattern/determinise.c pattern/example.c pattern/formats.c
  pattern/machine.c pattern/minimise.c pattern/numbers.c pattern/pattern.c pattern/syntax.c
  pattern/unicode.c
  plan/bounds.c plan/entries.c plan/gate.c plan/planner.c plan/settle.c plan/steps.c
  plan/stored.c plan/tag.c
  samples/candidates.c samples/containers.c samples/coverage.c samples/exactness.c samples/goals.c
  samples/scalars.c samples/search.c samples/splice.c samples/syntax.c
  support/machine.c support/pool.c support/text.c support/text_file.c)
target_include_directories(plugwire_compiler PUBLIC . PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_definitions(plugwire_compiler PRIVATE _XOPEN_SOURCE=700
                                                     PLUGWIRE_VERSION="${PROJECT_VERSION}")
target_link_libraries(plugwire_compiler PUBLIC plugwire_files
  PRIVATE ICU::uc ICU::data ${beneath_icu} "${YAML_LIBRARY}" m)
target_include_directories(plugwire_compiler SYSTEM PRIVATE "${YAML_INCLUDE_DIR}")
# The end of an empty LIST is NULL + 0, which C++ and C2y define, and which only clang reports.
target_compile_options(plugwire_compiler PRIVATE $<$<C_COMPILER_ID:Clang>:-fno-sanitize=pointer-overflow>)
add_subdirectory(diff)

add_executable(plugwirec main.c)
add_executable(Plugwire::plugwirec ALIAS plugwirec)
target_compile_definitions(plugwirec PRIVATE PLUGWIRE_VERSION="${PROJECT_VERSION}")
target_link_libraries(plugwirec PRIVATE plugwire_compiler)

if(PLUGWIRE_TESTS)
  plugwire_generate(notes_v1 tests/notes notes_v1)
  plugwire_test(tests/generated_test.c notes_v1)
  plugwire_test(tests/helpers_test.c notes_v1)
  plugwire_generate(test_shapes tests/shapes.json shapes)
  plugwire_test(tests/shapes_test.c test_shapes)
endif()
