/* Paths, files and messages for one piece of work. All its texts live in its arena. */
#ifndef PLUGWIRE_ROO_FILES_H
#define PLUGWIRE_ROO_FILES_H

#include "common/core.h"

#include <stdio.h>

typedef struct errand {
    plw_arena arena;
    const char *error; /* The first failure, for people. */
} errand;

void errand_begin(errand *work);
void errand_end(errand *work);
/* Both end the program if memory runs out. */
void *errand_alloc(errand *work, size_t size);
PLW_PRINTF(2) char *errand_format(errand *work, const char *pattern, ...);
/* Each returns false. The second adds errno's text, and the third names the place in `text`. */
PLW_PRINTF(2) bool errand_fail(errand *work, const char *pattern, ...);
bool errand_cannot(errand *work, const char *verb, const char *path);
bool errand_blame(errand *work, const char *path, plw_str text, const plw_error *err);

/* With every control character as a question mark, so that it cannot steer a terminal. */
const char *roo_harmless(errand *work, plw_str text);
/* The JSON string that holds `text`; `null` if that is not UTF-8. */
plw_raw roo_quote(errand *work, const char *text);

bool roo_exists(const char *path);
/* Absolute and without links. NULL on failure. */
const char *roo_resolve(errand *work, const char *path);
bool roo_is_within(const char *path, const char *folder);
/* Sorted, without those that start with a dot, and ended by NULL. A missing folder has none. */
const char **roo_names_in(errand *work, const char *folder);

/* UTF-8 or UTF-16, with or without a byte order mark. *text is UTF-8. */
bool roo_read_text(errand *work, plw_str *text, const char *path, size_t most);
/* Of mode 0600. A reader finds the old content or the new, even after a power cut. */
bool roo_write_atomically(errand *work, const char *path, plw_str content);
bool roo_make_folders(errand *work, const char *path);
bool roo_remove_tree(errand *work, const char *path);
/* Waits for the folder's lock. Close the descriptor to give it back; -1 on failure. */
int roo_lock(errand *work, const char *folder);

#endif
