/* What can be done with a value of any generated type.
 *
 * TYPE is the name of a generated struct, enum or typedef, as in `PLW_COPY(mcp_request_id, ...)`.
 * It may also be `bool`, `int64_t`, `uint64_t`, `double`, `plw_str` or `plw_raw`. The compiler
 * checks each pointer against its TYPE. Only the macros are public, and none evaluates an argument
 * twice unless it says so. */
#ifndef PLUGWIRE_TYPES_H
#define PLUGWIRE_TYPES_H

#include "plugwire/arena.h"

#ifdef __cplusplus
extern "C" {
#endif

/* As a generated _decode and _encode, but for inner types and scalars too. They turn a free-form
 * member into a typed value, and a typed value into one. Each gives a plw_status. */
#define PLW_DECODE(TYPE, out, json, arena, err)                                                    \
    plw_plan_decode(PLW_TO(TYPE, out), json, arena, err, plw_plan_of_##TYPE)
#define PLW_ENCODE(TYPE, json, in, arena, err)                                                     \
    plw_plan_encode(json, PLW_FROM(TYPE, in), arena, err, plw_plan_of_##TYPE)

/* Copies *in and all that it points to, so that *out borrows only from `arena`. Both may be the
 * same. The schema's rules are not checked.
 *
 * On failure *out is zeroed, and the status is PLW_ERR_MEMORY, PLW_ERR_LIMIT for a value that is
 * deeper than the arena allows, PLW_ERR_MISSING for a NULL where a value should be, or
 * PLW_ERR_VALUE for a union's `kind` that is none. */
#define PLW_COPY(TYPE, out, in, arena)                                                             \
    plw_plan_copy(PLW_TO(TYPE, out), PLW_FROM(TYPE, in), arena, plw_plan_of_##TYPE)

/* Sets the bool *equal to whether *a and *b stand for the same JSON value: 1.0 equals 1, and the
 * order of members is irrelevant. Working memory comes from `arena`, and is given back. It fails as
 * encoding either value would, and *equal is then false. */
#define PLW_EQUAL(TYPE, equal, a, b, arena)                                                        \
    plw_plan_equal(equal, PLW_FROM(TYPE, a), PLW_FROM(TYPE, b), arena, plw_plan_of_##TYPE)

/* Reads the declared member with the JSON name `name`, a plw_str, of a struct or of whichever
 * branch a union holds. *out borrows what *in does. An enum or a constant string can be read as a
 * plw_str.
 *
 * On failure *out is zeroed, and the status is PLW_ERR_MISSING if the member is absent or the
 * branch does not declare it, or PLW_ERR_TYPE if it is not a MEMBER_TYPE there. */
#define PLW_GET(TYPE, in, name, MEMBER_TYPE, out)                                                  \
    plw_plan_get(PLW_TO(MEMBER_TYPE, out), plw_plan_of_##MEMBER_TYPE, PLW_FROM(TYPE, in), name,    \
                 plw_plan_of_##TYPE)

/* The JSON string of an enum's value, or the name of a union's `kind`, as a plw_str. It is static
 * and followed by a NUL. For a number that is no such value its `data` is NULL. */
#define PLW_NAME(TYPE, value) plw_plan_name((size_t)(value), plw_plan_of_##TYPE)

/* In an `extra` of any type, the index of the member with this name, or else its `count`. This one
 * evaluates `extra` twice. */
#define PLW_INDEX(extra, name)                                                                     \
    plw_index_of_name((extra).items, (extra).count, sizeof *(extra).items, name)

/* Private. */

#define PLW_TO(TYPE, pointer) (1 ? (pointer) : (TYPE *)0)
#define PLW_FROM(TYPE, pointer) (1 ? (pointer) : (const TYPE *)0)

struct plw_plan;
extern const struct plw_plan *const plw_plan_of_bool;
extern const struct plw_plan *const plw_plan_of_int64_t;
extern const struct plw_plan *const plw_plan_of_uint64_t;
extern const struct plw_plan *const plw_plan_of_double;
extern const struct plw_plan *const plw_plan_of_plw_str;
extern const struct plw_plan *const plw_plan_of_plw_raw;

PLW_NODISCARD plw_status plw_plan_decode(void *out, plw_str json, plw_arena *arena, plw_error *err,
                                         const struct plw_plan *plan);
PLW_NODISCARD plw_status plw_plan_encode(plw_str *json, const void *in, plw_arena *arena,
                                         plw_error *err, const struct plw_plan *plan);
PLW_NODISCARD plw_status plw_plan_copy(void *out, const void *in, plw_arena *arena,
                                       const struct plw_plan *plan);
PLW_NODISCARD plw_status plw_plan_equal(bool *equal, const void *a, const void *b, plw_arena *arena,
                                        const struct plw_plan *plan);
PLW_NODISCARD plw_status plw_plan_get(void *out, const struct plw_plan *wanted, const void *in,
                                      plw_str name, const struct plw_plan *plan);
plw_str plw_plan_name(size_t index, const struct plw_plan *plan);
size_t plw_index_of_name(const void *items, size_t count, size_t item_size, plw_str name);

#ifdef __cplusplus
}
#endif
#endif
