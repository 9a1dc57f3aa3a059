/* ECMAScript patterns, in Unicode mode, as automata. Nothing backtracks. */
#ifndef PLUGWIREC_PATTERN_H
#define PLUGWIREC_PATTERN_H

#include "plugwire/internal/schema.h"

/* NULL, and *problem, for a pattern that is malformed, unsupported or too large. */
const plw_pattern *pattern_compile(plw_str source, const char **problem);

/* A shortest text of at least `min_length` characters that matches, or that does not. False when
 * none was found. */
bool pattern_example(const plw_pattern *pattern, bool matching, size_t min_length, plw_str *out);

#endif
