/* Finds what is to be compared in two versions of a file or folder, and loads it. */
#ifndef PLUGWIREC_DIFF_PAIRS_H
#define PLUGWIREC_DIFF_PAIRS_H

#include "diff/git.h"
#include "diff/rules/findings.h"

typedef struct version {
    const char *path;
    const load_options *loading;
} version;

typedef struct version_pair {
    version old;
    version new;
} version_pair;

/* Whether it is a protocol folder or a file. */
bool is_source(version side);

/* These are false after messages. A side that is not there makes the source new, or deleted. */
bool add_pair(version_pair pair, comparison_list *out);
/* `files` lead from both folders to all that either holds. It adds the protocols among them, or if
 * there are none, the schemas that have changed. *count is how many there are, changed or not. */
bool add_folder(version_pair pair, path_list files, comparison_list *out, size_t *count);
/* The operands OLD and NEW. */
bool add_operands(version_pair pair, comparison_list *out);

#endif
