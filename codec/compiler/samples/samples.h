/* Candidates for test vectors. They aim at every member, branch and bound of a schema; whether
 * one is valid is left to the validator. */
#ifndef PLUGWIREC_SAMPLES_H
#define PLUGWIREC_SAMPLES_H

#include "load/source.h"

#define WHOLE_AS_FRACTION "1.0e0"

typedef LIST(const char *) sample_list;

/* JSON texts for the whole schema. The simplest valid one comes first, if one was found. An inner
 * place whose view_key is in `covered`, which may be NULL, gets one value only. *cut_short says
 * whether a limit left other places with one value too. */
sample_list sample_candidates(const plw_schema *schema, const plw_map *covered, bool *cut_short);

/* The view_key of each entry, for `covered`. */
plw_map *views_of_entries(const source *input);

/* Those candidates that are not containers. */
void add_scalar_candidates(sample_list *out, const plw_schema *schema);

/* Near misses of the valid text `base` that are not strict JSON. */
void add_syntax_candidates(sample_list *out, const char *base);

/* Adds to `reached` the schemas that apply to the valid `value` or to a part of it. */
void note_reached(plw_map *reached, const plw_schema *schema, const plw_value *value);
/* Warns of each member, item and branch of a reached schema that is not reached itself. */
void warn_of_unreached(const plw_map *reached, const graph *schemas);

/* Whether doubles could change the value or its verdict. The schema takes time to follow, and may
 * be NULL unless its graph has delicate rules. */
bool needs_exact_numbers(const plw_schema *schema, const plw_value *value);
bool has_delicate_rules(const graph *schemas);

#endif
