/* The file of --accept: findings that someone has judged, and lets pass for one base version. */
#ifndef PLUGWIREC_DIFF_EXCEPTIONS_H
#define PLUGWIREC_DIFF_EXCEPTIONS_H

#include "diff/rules/findings.h"

/* NULL after messages on standard error. */
const document *exceptions_load(const char *path);

/* Excuses the findings that the file accepts, and notes its exceptions that accept none. */
void exceptions_apply(const document *file, comparison *all, size_t count);

/* The JSON of an exception for the finding, with the reason left to fill in. */
const char *exception_for(const comparison *both, const finding *found);

#endif
