/* The parts of comparing two sources. */
#ifndef PLUGWIREC_DIFF_PROTOCOL_H
#define PLUGWIREC_DIFF_PROTOCOL_H

#include "diff/rules/findings.h"

/* All of protocol.json but its messages and types. */
void compare_settings(comparison *both);
/* One message with its answers. Either version of it may be NULL. */
void compare_message(comparison *both, const entry *old, const entry *new);
void compare_arity(comparison *both, const entry *old, const entry *new);
/* States, capabilities and timers, which only format 2 can state. */
bool compares_behaviour(const comparison *both);
void compare_behaviour(comparison *both);
/* Notes a version that does not tell what was added. */
void check_version(comparison *both);

/* The roots and definitions of two schema files or documents, and the rest of the latter. */
void compare_files(comparison *both);
void compare_operations(comparison *both);
/* Notes changes that no value shows: of a `default`, and of what nothing checks. */
void note_annotations(comparison *both);

/* In both directions, as far as they are asked for. */
void compare_schemas(comparison *both, const entry *old, const entry *new);
void note_removal(comparison *both, const entry *old);
/* Whether --type leaves it in. */
bool is_chosen(const comparison *both, const entry *each);
/* The set of all that the schemas lead to, and whether it has an entry's. */
plw_map *parts_of(schema_list roots);
bool is_part(const plw_map *parts, const entry *type);

/* The entry of that name and kind, or NULL. */
const entry *counterpart(const source *input, const entry *other);

/* Compares the first `parts` numbers of two versions. One that is left out counts as 0. */
int version_order(plw_str a, plw_str b, unsigned parts);

#endif
