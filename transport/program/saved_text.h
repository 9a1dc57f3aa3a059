/* Text as people save it: UTF-8 or UTF-16, with or without a byte order mark, with any line ends.
 */
#ifndef PLUGWIRE_SAVED_TEXT_H
#define PLUGWIRE_SAVED_TEXT_H

#include "program/arguments.h"

#include "plugwire/arena.h"

/* *text becomes UTF-8 without a mark, followed by NUL. False for broken UTF-16. Broken UTF-8 is
 * kept, so that its reader can name the place. */
bool plw_saved_text_convert(plw_str *text, plw_arena *arena);

/* Both count from 1, and the column counts code points. */
typedef struct plw_saved_place {
    size_t line;
    size_t column;
} plw_saved_place;

plw_saved_place plw_saved_text_place(plw_str text, size_t offset);

/* For a file of settings, of up to 1 MiB. Each returns PLW_GO_ON, or the code to exit with. */
int plw_settings_read(plw_str *text, const char *path, plw_arena *arena,
                      const plw_arguments *arguments);
int plw_settings_blame(const char *path, plw_str text, const plw_error *err,
                       const plw_arguments *arguments);

#endif
