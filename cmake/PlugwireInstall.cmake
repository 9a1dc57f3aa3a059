# What `cmake --install` puts in place, by component. `codec` is the compiler and what generated code
# needs, and `fuzz` adds the harness for anyone's implementation.
include(GNUInstallDirs)

# plugwire_install_library(TARGET COMPONENT DESCRIPTION REQUIRES) also writes its pkg-config file,
# whose name has - for _. The file finds the prefix from its own place, so the tree may be moved.
function(plugwire_install_library target component description requires)
  string(REPLACE "_" "-" name ${target})
  set(folder "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig")
  file(RELATIVE_PATH headers "${folder}" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
  string(JOIN "\n" content
    "Name: ${name}" "Description: ${description}" "Version: ${PROJECT_VERSION}"
    "Requires: ${requires}" "Cflags: -I\${pcfiledir}/${headers}"
    "Libs: -L\${pcfiledir}/.. -l${target}" "")
  file(GENERATE OUTPUT "${PROJECT_BINARY_DIR}/pkgconfig/${name}.pc" CONTENT "${content}")
  install(TARGETS ${target} COMPONENT ${component})
  install(FILES "${PROJECT_BINARY_DIR}/pkgconfig/${name}.pc"
          DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig" COMPONENT ${component})
endfunction()

install(TARGETS plugwirec COMPONENT codec)
install(DIRECTORY codec/include/ TYPE INCLUDE COMPONENT codec)
plugwire_install_library(plugwire_runtime codec "The runtime of Plugwire's generated codecs" "")
plugwire_install_library(plugwire_fuzz fuzz "Plugwire's mutator and judge, for libFuzzer"
                         plugwire-runtime)
