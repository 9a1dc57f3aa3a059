find_package(PkgConfig REQUIRED)
pkg_check_modules(Libsecret REQUIRED libsecret-1)
pkg_check_modules(Libzip REQUIRED IMPORTED_TARGET GLOBAL libzip)
plugwire_generate(plugwire_roo_stored stored.schema.json roo_stored)
target_sources(plugwire-server PRIVATE
  batch.c chores.c counts.c covers.c errand.c files.c filter.c keychain.c manage.c owner.c
  package.c processes.c profile.c sandbox.c secrets.c session.c store.c usage.c)
target_link_libraries(plugwire-server PRIVATE
  plugwire_files plugwire_roo_stored PkgConfig::Libzip ${CMAKE_DL_LIBS})
target_include_directories(plugwire-server SYSTEM PRIVATE ${Libsecret_INCLUDE_DIRS})

# The server looks for the Node extension host in ../share, from its own program.
foreach(name api.cjs hooks.mjs index.d.ts main.cjs params.cjs wire.cjs)
  set(file "${PROJECT_SOURCE_DIR}/conformance/plugwire/adapters/roo/${name}")
  configure_file("${file}" "${PROJECT_BINARY_DIR}/share/plugwire/roo/${name}" COPYONLY)
  install(FILES "${file}" DESTINATION share/plugwire/roo COMPONENT programs)
endforeach()
# For d_type, renameat2 and syncfs.
set_source_files_properties(covers.c manage.c TARGET_DIRECTORY plugwire-server
  PROPERTIES COMPILE_DEFINITIONS _GNU_SOURCE)
