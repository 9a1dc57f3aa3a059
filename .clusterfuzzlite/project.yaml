language: c
base_os_version: ubuntu-24-04
# MemorySanitizer would need instrumented builds of ICU, GMP, cJSON and libuv.
sanitizers:
  - address
  - undefined
# The others do not call the custom mutator.
fuzzing_engines:
  - libfuzzer
