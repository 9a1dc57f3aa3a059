/* Runs git, without a shell. */
#ifndef PLUGWIREC_DIFF_GIT_H
#define PLUGWIREC_DIFF_GIT_H

#include "support/text.h"

#include <stdio.h>

typedef struct git_call {
    const char *folder;
    bool is_bare; /* The folder is a repository without its working tree. */
    FILE *output; /* Takes the output in place of the result, unless it is NULL. */
} git_call;

typedef struct git_result {
    bool succeeded;
    plw_str output;        /* Without its last line end. A NUL follows it. */
    const char *complaint; /* The first line of its standard error, or why it did not run. */
} git_result;

/* The arguments end with NULL. If git cannot run, the machine is blamed, with a message. */
git_result run_git(git_call call, const char *const *arguments);

typedef LIST(const char *) path_list;

/* The parts of what an option -z gives. */
path_list git_lines(git_result result);

#define GIT(call, ...) run_git(call, (const char *const[]){__VA_ARGS__, NULL})

#endif
