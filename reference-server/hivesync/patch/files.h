/* Files beneath a project's root. A function that fails returns false, -1 or NULL, and sets errno.
 */
#ifndef PLUGWIRE_FILES_H
#define PLUGWIRE_FILES_H

#include "support/bytes.h"

#include <sys/stat.h>

#define FILES_LARGEST ((size_t)64 << 20)

/* The real path of what `name` leads to, relative to `root`, which is a real path itself. The
 * caller frees it. EXDEV if it lies outside, whether it exists or not, and for a broken link. */
char *files_locate(const char *root, plw_str name);

/* Opens the folder that holds `path`, and points *leaf at the last part. It follows no link and no
 * "..", so one that appears after files_locate cannot lead out of the root. */
int files_open_folder(int root, const char *path, const char **leaf);

/* A regular file, whole. EINVAL for anything else, EFBIG above FILES_LARGEST. */
bool files_read(int folder, const char *name, plw_bytes *content, struct stat *status);

/* Makes a new file and syncs it. With a `model`, a file in the same folder, it gets that one's
 * access. */
bool files_create(int folder, const char *name, plw_str content, const char *model);
/* Renames it to `wanted`, with a number added if that is taken. */
bool files_set_aside(int folder, const char *name, const char *wanted);

/* By any program. False where the system does not tell. */
bool files_is_open_for_writing(int folder, const char *name);
bool files_exist(int folder, const char *name);
/* It is no failure if there is no such file. */
bool files_remove(int folder, const char *name);
bool files_sync_folder(int folder);
/* Keeps errno. */
void files_close(int descriptor);

#endif
