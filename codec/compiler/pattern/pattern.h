/* ECMAScript patterns, in Unicode mode, as automata. Nothing backtracks. */
#ifndef PLUGWIREC_PATTERN_H
#define PLUGWIREC_PATTERN_H

#include "plugwire/internal/schema.h"

/* NULL, and *problem, for a pattern that is malformed, unsupported or too large. The same source
 * always gives the same pointer. */
const plw_pattern *pattern_compile(plw_str source, const char **problem);

/* What building automata took, counted before they were minimised. */
typedef struct pattern_cost {
    size_t states;
    size_t transitions;
    size_t steps;
} pattern_cost;

/* Adds the pattern's cost, even if it is refused. Returns the limit that the total is past, or
 * NULL. */
const char *pattern_charge(pattern_cost *total, plw_str source);

/* The texts that both match; NULL if that automaton would be too large. */
const plw_pattern *pattern_both(const plw_pattern *a, const plw_pattern *b);
/* The texts that do not match. */
const plw_pattern *pattern_inverse(const plw_pattern *pattern);

/* A shortest text of at least `min_length` characters that matches, or that does not. False when
 * none was found, which for a `min_length` of 0 proves that there is none. */
bool pattern_example(const plw_pattern *pattern, bool matching, size_t min_length, plw_str *out);

/* The format of that name; NULL for one that cannot be asserted. */
const plw_format *format_named(plw_str name);
/* For a standard format that cannot be asserted: one that takes all its texts, and some more. */
const plw_format *format_outline(plw_str name);
/* A text that has the format. */
const char *format_example(const plw_format *known);

#endif
