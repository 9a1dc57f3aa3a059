# cmake -DPROGRAM=... -DSUMMARY=... -DVERSION=... -DPAGE=... -P ManPage.cmake
# The page is the program's own help, so the two cannot differ.
function(help_of variable)
  execute_process(COMMAND "${PROGRAM}" ${ARGN} --help OUTPUT_VARIABLE text
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

function(add_section title text)
  string(REPLACE "\\" "\\e" text "${text}")
  string(REPLACE "-" "\\-" text "${text}")
  string(REPLACE "'" "\\(aq" text "${text}")
  string(REPLACE "`" "\\(ga" text "${text}")
  string(REPLACE "\n." "\n\\&." text "${text}")
  file(APPEND "${PAGE}" ".SH ${title}\n.nf\n${text}\n.fi\n")
endfunction()

get_filename_component(name "${PROGRAM}" NAME_WE)
string(TOUPPER "${name}" title)
file(WRITE "${PAGE}" ".TH ${title} 1 \"\" \"Plugwire ${VERSION}\"\n.SH NAME\n${name} \\- ${SUMMARY}\n")
help_of(text)
add_section(DESCRIPTION "${text}")

if(text MATCHES "\nprofiles: ([^\n]*)")
  string(REPLACE " " ";" profiles "${CMAKE_MATCH_1}")
  foreach(profile IN LISTS profiles)
    help_of(text ${profile})
    if(text MATCHES "\nfor ${profile}:\n(.*)\n\nlimits:")
      add_section("PROFILE ${profile}" "${CMAKE_MATCH_1}")
    endif()
  endforeach()
endif()
