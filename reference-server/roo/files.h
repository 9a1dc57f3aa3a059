/* Paths and files. Texts live in the errand, which also takes the reason for a failure. */
#ifndef PLUGWIRE_ROO_FILES_H
#define PLUGWIRE_ROO_FILES_H

#include "roo/errand.h"
#include "user_file.h"

bool roo_exists(const char *path);
/* Absolute and without links. NULL on failure. */
const char *roo_resolve(errand *work, const char *path);
bool roo_is_within(const char *path, const char *folder);
/* Sorted, without those that start with a dot, and ended by NULL. A missing folder has none. */
const char **roo_names_in(errand *work, const char *folder);

/* UTF-8 or UTF-16, with or without a byte order mark. *text is UTF-8. */
bool roo_read_text(errand *work, plw_str *text, const char *path, size_t most);
bool roo_write(errand *work, const plw_user_file *file);
/* One of the store's own files, of mode 0600. The caller holds the folder's lock, and has read any
 * old one as ours. */
bool roo_write_stored(errand *work, const char *path, plw_str content);
bool roo_make_folders(errand *work, const char *path);
bool roo_remove_tree(errand *work, const char *path);
/* Waits for the folder's lock. Close the descriptor to give it back; -1 on failure. */
int roo_lock(errand *work, const char *folder);

#endif
