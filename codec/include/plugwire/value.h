/* A read-only JSON tree that keeps string lengths, positions and exact numbers. */
#ifndef PLUGWIRE_VALUE_H
#define PLUGWIRE_VALUE_H

#include "plugwire/arena.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum plw_kind {
    PLW_NULL,
    PLW_BOOLEAN,
    PLW_NUMBER,
    PLW_STRING,
    PLW_ARRAY,
    PLW_OBJECT
} plw_kind;

typedef struct plw_value {
    plw_str name; /* Of a member. */
    plw_kind kind;
    bool boolean;
    plw_str text;                  /* A string's characters, or a number as it was written. */
    const struct plw_value *items; /* An array's items or an object's members, in order. */
    size_t count;
    size_t offset; /* Where the value starts in the parsed text. */
    size_t name_offset;
} plw_value;

/* On success *out borrows only from `arena`. On failure it is zeroed and *err, if given, says
 * why. */
PLW_NODISCARD plw_status plw_value_decode(plw_value *out, plw_str json, plw_arena *arena,
                                          plw_error *err);

/* Writes compact text into `arena`. Numbers keep their spelling. */
PLW_NODISCARD plw_status plw_value_encode(plw_str *json, const plw_value *in, plw_arena *arena,
                                          plw_error *err);

/* NULL when `object` is NULL, is not an object, or lacks the member. */
const plw_value *plw_value_member(const plw_value *object, plw_str name);

/* Equality as JSON Schema has it: 1.0 equals 1, and the order of members is irrelevant. */
bool plw_value_equal(const plw_value *a, const plw_value *b);

#ifdef __cplusplus
}
#endif
#endif
