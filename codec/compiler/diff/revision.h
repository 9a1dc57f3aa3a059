/* A commit, read as if it were checked out in place of the working tree, with each submodule at
 * the commit that it pins. Nothing is copied, and only what is asked for is read. */
#ifndef PLUGWIREC_DIFF_REVISION_H
#define PLUGWIREC_DIFF_REVISION_H

#include "diff/git.h"
#include "load/store.h"

typedef struct revision {
    file_store store; /* First, so that it leads back here. */
    const char *top;
    const char *commit; /* NULL before the first, when there are no files. */
    const char *label;
    bool has_failed; /* A part could not be read, and a message said so. */

    /* Private. */
    plw_map *entries; /* By their paths from the top. */
    plw_map *remarks;
    path_list paths;
    path_list borrowed;
} revision;

revision *revision_open(const char *top, const char *commit);
/* Has a folder that the commit lacks read from the disk. */
void revision_borrow(revision *old, const char *folder);

/* In these, `path` leads from the top, and is empty for the top itself. */

/* The files below, but for those in submodules that are neither moved nor checked out. */
path_list revision_files(revision *old, const char *path);
/* Whether a sparse checkout leaves the file out, or a submodule that is not checked out. */
bool revision_is_left_out(revision *old, const char *path);
/* Whether anything at or below it may differ from the commit by now. */
bool revision_has_changed(revision *old, const char *path);

#endif
