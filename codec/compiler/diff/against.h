/* --against: the old side comes from git. */
#ifndef PLUGWIREC_DIFF_AGAINST_H
#define PLUGWIREC_DIFF_AGAINST_H

#include "diff/rules/findings.h"

/* Adds what `path` holds now, or held at the merge base of `ref` and HEAD: a schema file, a
 * protocol folder, or a folder of either. False after messages. */
bool load_against(const char *ref, const char *path, const load_options *loading,
                  comparison_list *out);

#endif
