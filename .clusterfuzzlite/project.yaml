language: c
base_os_version: ubuntu-24-04
# MemorySanitizer would need instrumented builds of ICU, GMP, libyaml, cJSON and libuv.
sanitizers:
  - address
  - undefined
# The others do not call the custom mutator.
fuzzing_engines:
  - libfuzzer
