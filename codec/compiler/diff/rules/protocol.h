/* The parts of comparing two protocol folders. */
#ifndef PLUGWIREC_DIFF_PROTOCOL_H
#define PLUGWIREC_DIFF_PROTOCOL_H

#include "diff/rules/findings.h"

/* All of protocol.json but its messages and types. */
void compare_settings(comparison *both);
/* One message with its answers. Either version of it may be NULL. */
void compare_message(comparison *both, const entry *old, const entry *new);
void compare_arity(comparison *both, const entry *old, const entry *new);
/* Notes a version that does not tell what was added. */
void check_version(comparison *both);

/* The entry of that name and kind, or NULL. */
const entry *counterpart(const source *input, const entry *other);

/* Compares the first `parts` numbers of two versions. One that is left out counts as 0. */
int version_order(plw_str a, plw_str b, unsigned parts);

#endif
