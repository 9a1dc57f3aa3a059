/* Tells the machine's faults, which leave a command without a verdict, from those of its input. */
#ifndef PLUGWIREC_MACHINE_H
#define PLUGWIREC_MACHINE_H

#include "plugwire/internal/schema.h"

/* Makes a closed or broken standard stream, and a limit on files' sizes, errors like any other. */
void machine_prepare(void);

/* From now on the exit code is 3. The caller prints the cause. */
void blame_machine(void);
bool machine_has_failed(void);
/* strerror, which blames the machine for a full disk and the like. */
const char *cause_of(int error);
/* The errno of the first write to standard output that failed, or 0. */
int output_failure(void);

/* The runtime's functions, except that running out of memory ends the program, and so cannot pass
 * for an invalid value. */
plw_status decode_json(plw_value *out, plw_str json, plw_arena *arena, plw_error *err);
bool validate_part(plw_arena *arena, plw_memo *memo, const plw_schema *schema,
                   const plw_value *value);
bool validate_value(const plw_schema *schema, const plw_value *value, plw_report *report,
                    void *user);
bool validate_value_in(plw_arena *arena, const plw_schema *schema, const plw_value *value,
                       plw_report *report, void *user);

#endif
