/* Members that a value is taken not to have, though its schema allows them, are strays. */
#ifndef PLUGWIREC_DIFF_STRAYS_H
#define PLUGWIREC_DIFF_STRAYS_H

#include "diff/logic/formula.h"
#include "load/graph.h"

/* A program sends only the members that it declares, so for its messages this is NULL. A file may
 * have any others too, except those that the receiver has given a meaning. */
typedef struct stray_rule stray_rule;

const stray_rule *strays_of_files(const graph *receiver);

/* That a value which is valid under `sender` has a stray member, at any depth. Where patterns
 * overlap in very many ways, it misses some. */
const formula *stray_formula(const stray_rule *rule, const plw_schema *sender);
/* The same for one value. It misses none. */
bool has_stray(const stray_rule *rule, const plw_schema *sender, const plw_value *value);

#endif
