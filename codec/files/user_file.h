/* The one way in which our programs write a user's files. It needs POSIX, so it is not part of the
 * runtime. Link plugwire_files. */
#ifndef PLUGWIRE_USER_FILE_H
#define PLUGWIRE_USER_FILE_H

#include "plugwire/base.h"

#include <sys/types.h>

/* With only `path` and `content`, it makes a new file and replaces nothing. */
typedef struct plw_user_file {
    const char *path;
    plw_str content;

    /* Says whether the file that is there, which starts with `old`, may be replaced. */
    bool (*is_ours)(const struct plw_user_file *file, plw_str old);
    const void *context; /* For is_ours. */
    /* Replacing is the very job. A file that its user may not write is still refused. */
    bool replaces_any;

    mode_t mode;        /* Of a new file, before the umask. 0 stands for 0666. */
    mode_t folder_mode; /* Of missing folders on the way. With 0, none is made. */
    bool can_be_remade; /* It need not survive a power cut, so nobody waits for the disk. */
} plw_user_file;

/* How much of the old file is_ours sees. */
#define PLW_USER_FILE_HEAD ((size_t)64 << 10)

/* Writes drafts of all the files, each beside its place, and only then moves them there. A file
 * that is replaced hands on its owner, mode and access list. A symbolic link stays, and the file
 * that it leads to is replaced.
 *
 * Returns 0 or an errno, with the index of the file in *culprit, which may be NULL. EEXIST means
 * that the name belongs to a file that is not ours, to a link that leads nowhere, or to something
 * that is not a regular file. A failure leaves no draft and no empty new folder behind. */
int plw_user_files_write(const plw_user_file *files, size_t count, size_t *culprit);

/* Makes one draft, for a caller that keeps a journal and moves its drafts itself. `name` must be
 * free in the open `folder`. The draft takes its access from the file `model` there, which must be
 * no link, or is private if that is NULL. Returns 0 or an errno, and then leaves nothing. */
int plw_user_file_draft(int folder, const char *name, plw_str content, const char *model);

/* strerror, but with the meaning that EEXIST has here. */
const char *plw_user_file_reason(int error);

#endif
