/* Where a source's files come from: the disk, or a commit that stands in for it. */
#ifndef PLUGWIREC_STORE_H
#define PLUGWIREC_STORE_H

#include "support/text_file.h"

typedef struct file_status {
    int error; /* An errno, or 0. */
    bool is_file;
    bool is_folder;
    const char *real_path;
    bool is_on_disk; /* The file at real_path has its content. */
    /* For one in a commit: that, and its path from the repository's top. Else NULL. */
    const char *revision;
    const char *path_in_revision;
} file_status;

/* NULL stands for the disk. */
typedef struct file_store {
    file_status (*find)(const struct file_store *self, const char *path);
    /* Returns a descriptor, or -1 after a message. */
    int (*open)(const struct file_store *self, file_status file);
} file_store;

file_status store_find(const file_store *store, const char *path);
/* As text_file_open. */
bool store_open(const file_store *store, text_file *file, const char *path);

/* Puts a slash between the two where one is needed. */
const char *path_joined(const char *folder, const char *name);
/* What follows `folder` in `path`; NULL if that is neither the folder nor below it. */
const char *path_below(const char *folder, const char *path);
const char *path_name(const char *path);
/* Without a slash at its end, unless it is the root. */
const char *path_folder(const char *path);

#endif
