# What `cmake --install` and CPack deliver. The component `compiler` is plugwirec alone, `codec` is
# the libraries and headers, and `programs` the references.
include(CMakePackageConfigHelpers)
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME codec)

function(plugwire_install_program target summary component)
  set(page "${PROJECT_BINARY_DIR}/man/${target}.1")
  install(TARGETS ${target} ${ARGN} COMPONENT ${component})
  if(NOT CMAKE_CROSSCOMPILING)
    add_custom_command(OUTPUT "${page}"
      COMMAND "${CMAKE_COMMAND}" "-DPROGRAM=$<TARGET_FILE:${target}>" "-DSUMMARY=${summary}"
              "-DVERSION=${PROJECT_VERSION}" "-DPAGE=${page}"
              -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/ManPage.cmake"
      DEPENDS ${target} "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/ManPage.cmake"
      VERBATIM)
    add_custom_target(${target}_manual ALL DEPENDS "${page}")
    install(FILES "${page}" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
  endif()
endfunction()

function(plugwire_install_library name summary)
  cmake_parse_arguments(PARSE_ARGV 2 given "" "REQUIRES;CFLAGS;LIBS" "")
  install(TARGETS plugwire_${name} EXPORT Plugwire INCLUDES DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
  set(module plugwire-${name})
  if(name STREQUAL runtime)
    set(module plugwire)
  endif()
  # From the file's own place, so that an unpacked archive works anywhere.
  file(RELATIVE_PATH up "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_PREFIX}")
  string(REGEX REPLACE "/$" "" up "${up}")
  foreach(kind IN ITEMS BINDIR INCLUDEDIR LIBDIR)
    file(RELATIVE_PATH ${kind} "${CMAKE_INSTALL_PREFIX}" "${CMAKE_INSTALL_FULL_${kind}}")
  endforeach()
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/plugwire.pc.in" pkgconfig/${module}.pc @ONLY)
  install(FILES "${PROJECT_BINARY_DIR}/pkgconfig/${module}.pc"
          DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")
endfunction()

plugwire_install_program(plugwirec "compile, check and compare JSON Schemas" compiler EXPORT Plugwire)
plugwire_install_library(runtime "What generated codecs need" LIBS -lm)
plugwire_install_library(fuzz "The mutator and judge of generated fuzzers" REQUIRES plugwire)
install(DIRECTORY codec/include/plugwire TYPE INCLUDE)
if(TARGET plugwire_cjson)
  plugwire_install_library(cjson "Raw values to and from cJSON" REQUIRES "plugwire libcjson")
endif()
if(PLUGWIRE_PROTOCOL)
  plugwire_install_library(protocol "The profiles' state machines" REQUIRES "plugwire libutf8proc"
                           CFLAGS [[-I${includedir}/plugwire/codecs]])
  get_target_property(codec_headers plugwire_protocol PLUGWIRE_CODEC_HEADERS)
  install(DIRECTORY protocol/include/plugwire TYPE INCLUDE)
  install(FILES ${codec_headers} DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}/plugwire/codecs")
  target_include_directories(plugwire_protocol
    INTERFACE "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/plugwire/codecs>")
endif()
if(PLUGWIRE_PROGRAMS)
  plugwire_install_library(loop "Sockets and timers for a state machine"
                           REQUIRES "plugwire-protocol libuv libwebsockets")
  install(DIRECTORY transport/include/plugwire TYPE INCLUDE)
  plugwire_install_program(plugwire-server "the reference host of each profile" programs)
  plugwire_install_program(plugwire-client "the reference plugin of each profile" programs)
endif()
install(DIRECTORY schemas spec DESTINATION "${CMAKE_INSTALL_DATADIR}/plugwire"
        PATTERN BASELINE EXCLUDE)
install(FILES LICENSE DESTINATION "${CMAKE_INSTALL_DATADIR}/doc/plugwire" RENAME copyright)

set(package_folder "${CMAKE_INSTALL_LIBDIR}/cmake/Plugwire")
configure_package_config_file(cmake/PlugwireConfig.cmake.in PlugwireConfig.cmake
  INSTALL_DESTINATION "${package_folder}" PATH_VARS CMAKE_INSTALL_DATADIR)
write_basic_package_version_file(PlugwireConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(EXPORT Plugwire NAMESPACE Plugwire:: FILE PlugwireTargets.cmake DESTINATION "${package_folder}")
install(FILES cmake/PlugwireGenerate.cmake "${PROJECT_BINARY_DIR}/PlugwireConfig.cmake"
              "${PROJECT_BINARY_DIR}/PlugwireConfigVersion.cmake"
        DESTINATION "${package_folder}")

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_PACKAGE_NAME plugwire)
  set(CPACK_PACKAGE_CONTACT "The Plugwire maintainers")
  set(CPACK_PACKAGE_DESCRIPTION
      "A JSON Schema compiler with a gate on breaking changes, its C libraries,\nand a reference host and plugin for each profile.")
  set(CPACK_GENERATOR TGZ)
  if(EXISTS /etc/debian_version)
    list(APPEND CPACK_GENERATOR DEB)
  endif()
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  if(PLUGWIRE_PROGRAMS)
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "bubblewrap, git, libcjson-dev, libutf8proc-dev, libuv1-dev, libwebsockets-dev, nodejs")
  endif()
  include(CPack)
endif()
