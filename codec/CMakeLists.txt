add_library(plugwire_runtime STATIC
  runtime/arena.c runtime/error.c runtime/map.c runtime/match.c runtime/memo.c runtime/number.c
  runtime/read_container.c runtime/read_raw.c runtime/read_scalar.c runtime/rules.c runtime/scan.c
  runtime/text.c runtime/unique.c runtime/validate.c runtime/validate_choice.c
  runtime/validate_container.c runtime/value.c runtime/writer.c)
target_include_directories(plugwire_runtime PUBLIC include)

add_subdirectory(compiler)

plugwire_test(runtime/tests/memory_test.c)
plugwire_test(runtime/tests/number_test.c)
plugwire_test(runtime/tests/value_test.c)
