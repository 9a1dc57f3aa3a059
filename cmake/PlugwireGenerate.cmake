# plugwire_generate(TARGET SOURCE NAME [DRAFT D] [ASSERT_FORMATS] [LATER_KEYWORDS]
#                   [REF_ROOTS URL=DIR...] [ONLY TYPE...] [TOOL])
#
# Makes the static library TARGET from the protocol folder or schema file SOURCE. Its header is
# NAME.h, and its C names start with NAME_. TOOL adds the program TARGET_tool. The other options
# are those of plugwirec. Relative paths start at the current source folder.
function(plugwire_generate target source name)
  cmake_parse_arguments(PARSE_ARGV 3 given "ASSERT_FORMATS;LATER_KEYWORDS;TOOL" "DRAFT"
                        "REF_ROOTS;ONLY")
  if(given_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "plugwire_generate does not take: ${given_UNPARSED_ARGUMENTS}")
  endif()
  get_filename_component(source "${source}" ABSOLUTE)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/generated/${target}")
  set(outputs "${folder}/${name}.c" "${folder}/${name}.h")
  set(options "")
  if(given_DRAFT)
    list(APPEND options --draft "${given_DRAFT}")
  endif()
  if(given_ASSERT_FORMATS)
    list(APPEND options --assert-formats)
  endif()
  if(given_LATER_KEYWORDS)
    list(APPEND options --later-keywords)
  endif()
  foreach(root IN LISTS given_REF_ROOTS)
    string(REGEX MATCH "^([^=]*)=(.*)" root "${root}")
    get_filename_component(place "${CMAKE_MATCH_2}" ABSOLUTE)
    list(APPEND options --ref-root "${CMAKE_MATCH_1}=${place}")
  endforeach()
  foreach(type IN LISTS given_ONLY)
    list(APPEND options --only "${type}")
  endforeach()
  if(given_TOOL)
    list(APPEND options --tool)
    list(APPEND outputs "${folder}/${name}_tool.c")
  endif()

  add_custom_command(
    OUTPUT ${outputs}
    # The folder is the target's own, and may hold the code of an earlier SOURCE.
    COMMAND "${CMAKE_COMMAND}" -E rm -f "${folder}/${name}.c" "${folder}/${name}.h"
            "${folder}/${name}_tool.c"
    COMMAND Plugwire::plugwirec generate "${source}" -o "${folder}" --prefix "${name}_"
            --depfile "${folder}/${name}.d" ${options}
    DEPENDS Plugwire::plugwirec
    DEPFILE "${folder}/${name}.d"
    COMMENT "Generating ${name}.c and ${name}.h"
    VERBATIM)
  add_library(${target} STATIC "${folder}/${name}.c" "${folder}/${name}.h")
  target_include_directories(${target} PUBLIC "${folder}")
  target_link_libraries(${target} PUBLIC Plugwire::runtime)
  if(given_TOOL)
    add_executable(${target}_tool "${folder}/${name}_tool.c")
    target_link_libraries(${target}_tool PRIVATE ${target})
  endif()
endfunction()
