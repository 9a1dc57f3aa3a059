find_package(PkgConfig REQUIRED)
pkg_check_modules(Cjson REQUIRED IMPORTED_TARGET libcjson)
add_library(plugwire_patch STATIC patch/files.c patch/journal.c patch/patch.c patch/repository.c
  patch/splice.c)
target_include_directories(plugwire_patch PUBLIC .)
target_link_libraries(plugwire_patch PUBLIC plugwire_files plugwire_transport PRIVATE PkgConfig::Cjson)

target_sources(plugwire-server PRIVATE
  command.c diffs.c jobs.c packing.c previews.c profile.c projects.c refactors.c)
target_link_libraries(plugwire-server PRIVATE plugwire_patch)
set_source_files_properties(profile.c TARGET_DIRECTORY plugwire-server
  PROPERTIES COMPILE_DEFINITIONS PLUGWIRE_VERSION="${PROJECT_VERSION}")

plugwire_test(tests/splice_test.c plugwire_patch)
# The test stands between the engine and the system, which takes the GNU linker's --wrap.
if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  set(calls write fsync fchmod linkat renameat unlinkat)
  list(TRANSFORM calls PREPEND "-Wl,--wrap=")
  plugwire_test(tests/patch_test.c plugwire_patch ${calls})
endif()
