/* Paths compared by their text, never through the file system. */
#ifndef PLUGWIRE_PATH_H
#define PLUGWIRE_PATH_H

#include "plugwire/arena.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum plw_path_style {
    PLW_PATH_POSIX,  /* Only '/' separates, and case matters. */
    PLW_PATH_WINDOWS /* A drive or a UNC share, either separator, and case is folded. */
} plw_path_style;

/* Resolves "." and "..", drops repeated and trailing separators, and writes them as '/'.
 * PLW_ERR_VALUE if `path` is not absolute, or not UTF-8, and PLW_ERR_MEMORY if `arena` is
 * exhausted. *out lives there, and is followed by NUL. */
PLW_NODISCARD plw_status plw_path_normalize(plw_str *out, plw_str path, plw_path_style style,
                                            plw_arena *arena);

#ifdef __cplusplus
}
#endif
#endif
