# Each target is NAME, NAME.dict and NAME_seeds/ in this folder. With PLUGWIRE_FUZZ_ENGINE it is a
# fuzzer, and without it the ordinary tests run it through support/driver.c.
set(fuzzers "${PROJECT_BINARY_DIR}/fuzzers")
set(generated "${CMAKE_CURRENT_BINARY_DIR}/tables")
include_directories(. "${generated}")
add_compile_definitions(_XOPEN_SOURCE=700)
plugwire_generate(keywords targets/keywords.json keywords ASSERT_FORMATS)
# What the harness itself does is no reason to keep an input.
add_compile_options(${plugwire_unfuzzed})

if(PLUGWIRE_FUZZ_ENGINE)
  separate_arguments(engine UNIX_COMMAND "${PLUGWIRE_FUZZ_ENGINE}")
else()
  add_library(fuzz_driver OBJECT support/driver.c)
  target_link_libraries(fuzz_driver PUBLIC plugwire_fuzz)
  set(engine fuzz_driver)
endif()

# Makes the library tables_NAME of all that `generate --fuzzer` writes. With a CODEC, the library
# that `generate` has made of the same source, it can also run that.
function(fuzz_tables name source)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "CODEC" "OPTIONS")
  set(stem "${generated}/${name}/${name}")
  add_custom_command(
    OUTPUT "${stem}_fuzzer.c" "${stem}.c"
    COMMAND "${CMAKE_COMMAND}" -E rm -rf "${generated}/${name}"
    COMMAND plugwirec generate "${source}" -o "${generated}/${name}" --prefix "${name}_" --fuzzer
            --depfile "${stem}.d" ${given_OPTIONS}
    DEPENDS plugwirec
    DEPFILE "${stem}.d"
    COMMENT "Generating ${name}_fuzzer.c"
    VERBATIM)
  add_library(tables_${name} STATIC "${stem}_fuzzer.c")
  target_compile_definitions(tables_${name} PRIVATE PLW_FUZZ_TABLES_ONLY)
  target_link_libraries(tables_${name} PUBLIC plugwire_fuzz ${given_CODEC})
  if(NOT given_CODEC)
    target_compile_definitions(tables_${name} PRIVATE PLW_FUZZ_TESTEE)
  endif()
endfunction()

# fuzz_target(NAME SOURCE... [TABLES NAME...] [LIBRARIES LIBRARY...] [GENERATED_SEEDS])
function(fuzz_target name)
  cmake_parse_arguments(PARSE_ARGV 1 given "GENERATED_SEEDS" "" "TABLES;LIBRARIES")
  list(TRANSFORM given_TABLES PREPEND tables_ OUTPUT_VARIABLE tables)
  add_executable(fuzz_${name} ${given_UNPARSED_ARGUMENTS})
  target_link_libraries(fuzz_${name} PRIVATE ${engine} ${given_LIBRARIES} ${tables} plugwire_fuzz)
  set_target_properties(fuzz_${name} PROPERTIES OUTPUT_NAME ${name}
                                                RUNTIME_OUTPUT_DIRECTORY "${fuzzers}")
  if(PLUGWIRE_FUZZ_ENGINE)
    set_target_properties(fuzz_${name} PROPERTIES LINKER_LANGUAGE CXX)
  endif()

  file(GLOB dictionaries CONFIGURE_DEPENDS dictionaries/${name}.dict)
  file(GLOB seeds CONFIGURE_DEPENDS seeds/${name}/*)
  set(inputs ${dictionaries} ${seeds})
  set(seed_folders "${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name}")
  foreach(table IN LISTS given_TABLES)
    list(APPEND inputs "${generated}/${table}/${table}_fuzzer.c")
    list(APPEND dictionaries "${generated}/${table}/${table}_fuzzer.dict")
    if(given_GENERATED_SEEDS)
      list(APPEND seed_folders "${generated}/${table}/${table}_fuzzer_seeds")
    endif()
  endforeach()
  add_custom_command(
    OUTPUT "${fuzzers}/${name}.dict"
    COMMAND "${CMAKE_COMMAND}" -E rm -rf "${fuzzers}/${name}_seeds"
    COMMAND "${CMAKE_COMMAND}" -E copy_directory ${seed_folders} "${fuzzers}/${name}_seeds"
    COMMAND "${CMAKE_COMMAND}" -E cat ${dictionaries} > "${fuzzers}/${name}.dict"
    DEPENDS ${inputs} ${tables}
    COMMENT "Collecting the dictionary and seeds of ${name}"
    VERBATIM)
  target_sources(fuzz_${name} PRIVATE "${fuzzers}/${name}.dict")
  add_dependencies(fuzzers fuzz_${name})
endfunction()
add_custom_target(fuzzers)

# schemas/NAME/vN is the codec NAME_vN.
set(codecs "")
file(GLOB manifests CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/schemas/*/*/protocol.json")
foreach(manifest IN LISTS manifests)
  string(REGEX REPLACE ".*/([^/]+)/([^/]+)/protocol.json$" "\\1_\\2" name "${manifest}")
  if(TARGET plugwire_${name})
    fuzz_tables(${name} "${manifest}" CODEC plugwire_${name})
    list(APPEND codecs ${name})
  endif()
endforeach()
fuzz_tables(keywords "${CMAKE_CURRENT_SOURCE_DIR}/targets/keywords.json" CODEC keywords
            OPTIONS --assert-formats)
fuzz_tables(lines "${CMAKE_CURRENT_SOURCE_DIR}/targets/lines.json")
fuzz_tables(edits "${CMAKE_CURRENT_SOURCE_DIR}/targets/edits.json")
list(APPEND codecs keywords)
list(TRANSFORM codecs PREPEND plw_fuzz_codec_of_ OUTPUT_VARIABLE symbols)
list(JOIN symbols ", " declared)
list(JOIN symbols ", &" addresses)
file(CONFIGURE OUTPUT "${generated}/codecs.h"
     CONTENT "extern const plw_fuzz_codec ${declared};\n#define CODECS &${addresses}\n")

add_library(fuzz_scratch STATIC support/scratch.c)
target_link_libraries(fuzz_scratch PUBLIC plugwire_fuzz)
add_library(fuzz_loading STATIC support/loading.c)
target_link_libraries(fuzz_loading PUBLIC fuzz_scratch plugwire_compiler
                      INTERFACE -Wl,--wrap=text_file_open)
add_library(fuzz_machines OBJECT
  machines/bindings.c machines/owner.c machines/script.c machines/steps.c)
target_link_libraries(fuzz_machines PUBLIC plugwire_fuzz plugwire_protocol_inside tables_stdio_v1
                                           tables_longpoll_v1)

fuzz_target(json targets/json.c LIBRARIES plugwire_cjson plugwire_protocol_inside)
fuzz_target(framing targets/framing.c LIBRARIES fuzz_scratch plugwire_transport plugwire_protocol_inside)
fuzz_target(addresses targets/addresses.c
            LIBRARIES plugwire_transport plugwire_protocol_inside plugwire_compiler)
fuzz_target(codec targets/codec.c TABLES ${codecs} GENERATED_SEEDS)
fuzz_target(patch targets/patch.c TABLES edits LIBRARIES fuzz_scratch plugwire_patch)
fuzz_target(schema targets/schema.c TABLES lines LIBRARIES fuzz_loading)
fuzz_target(gate targets/gate.c TABLES lines LIBRARIES fuzz_loading)
fuzz_target(pattern targets/pattern.c LIBRARIES plugwire_compiler)

# profiles/NAME.c has the machines of schemas/NAME/v1, and profiles/NAME_vN.c those of a later major.
file(GLOB profiles CONFIGURE_DEPENDS profiles/*.c)
foreach(profile IN LISTS profiles)
  get_filename_component(name "${profile}" NAME_WE)
  set(codec ${name})
  if(NOT name MATCHES "_v[0-9]+$")
    set(codec ${name}_v1)
  endif()
  fuzz_target(${name} "${profile}" TABLES ${codec} LIBRARIES fuzz_machines)
endforeach()

# The tests build these as a user would. Here they are only known to the linter.
add_library(fuzz_testees OBJECT EXCLUDE_FROM_ALL
  tests/faults.c tests/planted_plugin.c "${PROJECT_SOURCE_DIR}/examples/fuzzing/cjson_decoder.c")
target_link_libraries(fuzz_testees PRIVATE plugwire_compiler plugwire_protocol)
