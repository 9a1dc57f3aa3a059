/* The file of --accept: findings that someone has judged, and lets pass for one base version. */
#ifndef PLUGWIREC_DIFF_EXCEPTIONS_H
#define PLUGWIREC_DIFF_EXCEPTIONS_H

#include "diff/rules/findings.h"

/* Without --accept, this one is read if the current folder has it. */
#define USUAL_EXCEPTIONS "plugwire-gate.json"

/* NULL after messages on standard error. An exception without a reason accepts nothing. */
const document *exceptions_load(const char *path, bool needs_reasons);

/* Excuses the findings that the file accepts, and notes its exceptions that accept none. */
void exceptions_apply(const document *file, comparison *all, size_t count);

/* The JSON of an exception for the finding, with the reason left to fill in. */
const char *exception_for(const finding *found);
/* Adds one for each finding that stands and has none. `file` is NULL if there is none yet. False
 * after a message. */
bool exceptions_update(const char *path, const document *file, comparison_list all);

#endif
