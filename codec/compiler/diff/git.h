/* Runs git, without a shell. */
#ifndef PLUGWIREC_DIFF_GIT_H
#define PLUGWIREC_DIFF_GIT_H

#include "support/text.h"

typedef struct git_call {
    const char *folder;
    const char *index; /* A file to use in place of the repository's index, or NULL. */
    plw_str input;
} git_call;

typedef struct git_result {
    bool ran;
    bool succeeded;
    plw_str output;        /* Without its last line end. A NUL follows it. */
    const char *complaint; /* The first line of its standard error, or why it did not run. */
} git_result;

/* The arguments end with NULL. */
git_result run_git(git_call call, const char *const *arguments);

#define GIT(call, ...) run_git(call, (const char *const[]){__VA_ARGS__, NULL})

#endif
