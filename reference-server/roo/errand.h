/* One piece of work, and its messages for people. All its texts live in its arena. */
#ifndef PLUGWIRE_ROO_ERRAND_H
#define PLUGWIRE_ROO_ERRAND_H

#include "program/arguments.h"

#include <stdio.h>

typedef struct errand {
    plw_arena arena;
    const char *error;   /* The first failure, for people. */
    bool blames_machine; /* The user has done nothing wrong. */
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
/* Call it before the failure that this errno causes. */
void errand_note_cause(errand *work, int error);
/* Prints the failure, and returns the code to exit with. */
int errand_report(const errand *work, const plw_arguments *arguments);

/* With every control character as a question mark, so that it cannot steer a terminal. */
const char *roo_harmless(errand *work, plw_str text);
bool roo_lists(const plw_str *items, size_t count, plw_str wanted);

#endif
