# plugwirec carries these files, for --standalone.
set(runtime_sources
  allocate.h arena.c bits.h check.c check_free.c check_scalar.c check_surveyed.c checking.h
  decode.c decode_array.c decode_container.c decode_container.h decode_object.c decode_union.c
  decoding.h digits.h double.c double.h encode.c error.c kernel_blocks.h kernel_byte_marks.h
  kernel_parts.h kernel_shuffles.h kernels.c kernels_avx2.c kernels_avx512.c kernels_neon.c
  kernels_portable.c keys.c keys.h map.c match.c memo.c names.c names.h number.c raw.c
  read_checked.c read_container.c read_raw.c read_scalar.c rules.c scan.c scan.h storing.h survey.c
  text.c tokens.c tokens.h tool.c types.c unique.c validate.c validate_choice.c validate_closest.c
  validate_container.c validation.h value.c writer.c)
set(runtime_headers
  arena.h base.h raw.h types.h value.h internal/generated.h internal/kernels.h internal/layout.h
  internal/map.h internal/memory.h internal/number.h internal/plan.h internal/read_inline.h internal/reader.h
  internal/schema.h internal/text.h internal/tool.h internal/writer.h)
list(TRANSFORM runtime_sources PREPEND runtime/)
list(TRANSFORM runtime_headers PREPEND include/plugwire/)

add_library(plugwire_runtime STATIC ${runtime_sources})
target_include_directories(plugwire_runtime
  PUBLIC "$<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>")
target_compile_features(plugwire_runtime PUBLIC c_std_11)
plugwire_publish(runtime)

# The mutator and the judge of `generate --fuzzer`. plugwirec carries these too.
set(fuzzing_files change.c check.c draft.c invent.c judge.c mutate.c round_trip.c testee.c)
list(TRANSFORM fuzzing_files PREPEND fuzzing/)
list(APPEND fuzzing_files include/plugwire/fuzz.h include/plugwire/internal/fuzzing.h)
add_library(plugwire_fuzz STATIC ${fuzzing_files})
target_compile_options(plugwire_fuzz PRIVATE ${plugwire_unfuzzed})
target_link_libraries(plugwire_fuzz PUBLIC plugwire_runtime)
plugwire_publish(fuzz)

if(PkgConfig_FOUND)
  pkg_check_modules(cJSON QUIET IMPORTED_TARGET GLOBAL libcjson)
endif()
if(cJSON_FOUND)
  add_library(plugwire_cjson STATIC cjson/bridge.c)
  target_link_libraries(plugwire_cjson PUBLIC plugwire_runtime
    $<BUILD_INTERFACE:PkgConfig::cJSON> $<INSTALL_INTERFACE:cjson>)
  plugwire_publish(cjson)
  plugwire_test(cjson/tests/bridge_test.c plugwire_cjson)
endif()

if(PLUGWIRE_STATIC_COMPILER)
  list(PREPEND CMAKE_FIND_LIBRARY_SUFFIXES .a)
  # ICU is written in C++.
  set(beneath_icu $<IF:$<PLATFORM_ID:Darwin>,c++,stdc++> ${CMAKE_DL_LIBS})
endif()
find_package(ICU REQUIRED COMPONENTS uc data)

# How plugwirec and the references read their flags, and read and write a user's files.
find_package(Threads REQUIRED)
add_library(plugwire_files STATIC files/access.c files/flags.c files/saved_text.c files/user_file.c)
target_include_directories(plugwire_files PUBLIC files)
target_compile_definitions(plugwire_files PRIVATE _XOPEN_SOURCE=700 _DARWIN_C_SOURCE)
target_link_libraries(plugwire_files PUBLIC plugwire_runtime
  PRIVATE Threads::Threads ICU::uc ICU::data ${beneath_icu})
plugwire_test(files/tests/user_file_test.c plugwire_files)
if(PLUGWIRE_TESTS)
  target_compile_definitions(codec_user_file_test PRIVATE _XOPEN_SOURCE=700 _DARWIN_C_SOURCE)
endif()

add_subdirectory(compiler)

plugwire_test(runtime/tests/memory_test.c)
plugwire_test(runtime/tests/number_test.c)
plugwire_test(runtime/tests/value_test.c)
if(PLUGWIRE_TESTS)
  add_library(plugwire_kernels_agree STATIC runtime/tests/kernels_agree.c)
  target_compile_definitions(plugwire_kernels_agree PRIVATE _XOPEN_SOURCE=700)
  target_link_libraries(plugwire_kernels_agree PUBLIC plugwire_runtime)
  plugwire_test(runtime/tests/kernels_test.c plugwire_kernels_agree)
endif()
