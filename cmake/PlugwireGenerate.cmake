# plugwire_generate(TARGET SOURCE NAME)
#
# Makes the static library TARGET from the protocol folder or schema file SOURCE. Its header is
# NAME.h, and its C names start with NAME_.
function(plugwire_generate target source name)
  get_filename_component(source "${source}" ABSOLUTE)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/generated/${target}")
  add_custom_command(
    OUTPUT "${folder}/${name}.c" "${folder}/${name}.h"
    COMMAND plugwirec generate "${source}" -o "${folder}" --prefix "${name}_"
            --depfile "${folder}/${name}.d"
    DEPENDS plugwirec
    DEPFILE "${folder}/${name}.d"
    COMMENT "Generating ${name}.c and ${name}.h"
    VERBATIM)
  add_library(${target} STATIC "${folder}/${name}.c" "${folder}/${name}.h")
  target_include_directories(${target} PUBLIC "${folder}")
  target_link_libraries(${target} PUBLIC plugwire_runtime)
endfunction()
