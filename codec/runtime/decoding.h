/* Running a plan to fill its C type. Each function takes the place where the value starts, and
 * gives the place behind it, or NULL after an error. `out` is zeroed at first.
 *
 * The first pass words the errors of forms. Where anything else may have gone wrong it raises
 * `is_in_doubt`, and if it then fails, a second pass finds the fault. */
#ifndef PLUGWIRE_RUNTIME_DECODING_H
#define PLUGWIRE_RUNTIME_DECODING_H

#include "checking.h"
#include "storing.h"

char *plw_decode_array(plw_reader *reader, const plw_plan *plan, char *at, char *out);
char *plw_decode_branch(plw_reader *reader, const plw_plan *plan, const plw_entry *branch, char *at,
                        char *out);
/* Passes a value that stays text. */
char *plw_decode_raw(plw_reader *reader, const plw_plan *plan, char *at);
char *plw_decode_raw_to(plw_reader *reader, const plw_plan *plan, char *at, plw_raw *out);

/* The same for any value. */
PLW_INLINE char *plw_decode_free(plw_reader *reader, char *at) {
    char *stop = *at == '"' ? plw_skip_mapped(reader, at + 1) : at;
    return *stop == '"' ? stop + 1 : plw_decode_raw(reader, &plw_plan_any, at);
}

/* Blames the value at `at`, unless that is not even well-formed. */
char *plw_decode_refuse(plw_reader *reader, char *at, plw_status code, const char *reason);

/* Checks a guarded plan's value. If it is invalid, the tree validator words the error. Only where
 * the fault lies in what a union's branches share is there none yet, and *branch is the one in
 * which to look. */
bool plw_check_or_explain(plw_reader *reader, const plw_plan *plan, char *at,
                          const plw_entry **branch);

#endif
