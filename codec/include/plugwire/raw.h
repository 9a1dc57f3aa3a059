/* Free-form values and undeclared members, read and changed without a tree.
 *
 * A plw_raw whose `data` is NULL stands for a value that is absent. Every function here takes one,
 * so lookups can be chained and checked once:
 *
 *     int64_t line;
 *     if (plw_raw_to_int(&line, plw_raw_member(arguments, PLW_STR("line"))) == PLW_OK) ...
 */
#ifndef PLUGWIRE_RAW_H
#define PLUGWIRE_RAW_H

#include "plugwire/arena.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Each gives a part of what it is given, which lives as long as that. The result is absent if there
 * is no such member or item, or if the value is of another type. The time is that of a search from
 * the start. Text that is not JSON is safe to pass, but what is found in it means nothing. */
plw_raw plw_members_get(plw_members members, plw_str name);
plw_raw plw_raw_member(plw_raw object, plw_str name);
plw_raw plw_raw_item(plw_raw array, size_t index);

/* On failure *out is zeroed, and the status is PLW_ERR_MISSING for an absent value, PLW_ERR_TYPE
 * for one of another type, PLW_ERR_LIMIT for a number that does not fit, or PLW_ERR_SYNTAX. 1.0 is
 * an integer. Only a text of hundreds of bytes takes memory, and so may give PLW_ERR_MEMORY. */
PLW_NODISCARD plw_status plw_raw_to_bool(bool *out, plw_raw value);
PLW_NODISCARD plw_status plw_raw_to_int(int64_t *out, plw_raw value);
PLW_NODISCARD plw_status plw_raw_to_double(double *out, plw_raw value);
/* The same for a string. Its characters are unescaped into `arena`, and followed by a NUL. */
PLW_NODISCARD plw_status plw_raw_to_string(plw_str *out, plw_raw value, plw_arena *arena);

/* Gives the member this value, in its old place or else at the end. PLW_ENCODE of types.h makes a
 * value of any C type. On failure nothing is changed.
 *
 * The new list is in `arena`, and borrows `name`, `value` and the other members' texts. The encoder
 * checks them, so the only failures are PLW_ERR_MISSING for an absent value, and PLW_ERR_MEMORY. */
PLW_NODISCARD plw_status plw_members_set(plw_members *members, plw_str name, plw_raw value,
                                         plw_arena *arena);
/* The same in the text of an object, where an absent one counts as `{}`. The new text is in `arena`
 * and borrows nothing. It also fails with PLW_ERR_TYPE if that is not an object, with
 * PLW_ERR_SYNTAX if a text is malformed, and with PLW_ERR_LIMIT past the arena's limits. */
PLW_NODISCARD plw_status plw_raw_set_member(plw_raw *object, plw_str name, plw_raw value,
                                            plw_arena *arena);

#ifdef __cplusplus
}
#endif
#endif
