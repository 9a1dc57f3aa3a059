/* The texts that an automaton accepts, length by length. */
#ifndef PLUGWIREC_DIFF_LANGUAGE_H
#define PLUGWIREC_DIFF_LANGUAGE_H

#include "diff/logic/solver.h"

/* The texts that `within` matches, and for which `pattern` gives `matching`. NULL if that
 * automaton would be too large. */
const plw_pattern *language_narrowed(const plw_pattern *within, const plw_pattern *pattern,
                                     bool matching);
const plw_pattern *language_of_all_texts(void);

/* Offers `judge` each text with a length in the range, the short and readable ones first, until it
 * gives a value or an obstacle. */
solution language_search(const plw_pattern *pattern, uint64_t least, uint64_t most,
                         solution (*judge)(void *user, plw_str text), void *user);

#endif
