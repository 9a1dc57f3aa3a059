/* Places inside a value, each known by the sender's and the receiver's schemas that apply there.
 * What a side declares is a matter of all its schemas at a place together, so it cannot be worked
 * out schema by schema, as validity is. */
#ifndef PLUGWIREC_DIFF_PLACES_H
#define PLUGWIREC_DIFF_PLACES_H

#include "diff/meaning/meaning.h"

typedef enum side {
    SENDER,
    RECEIVER,
    SIDE_COUNT
} side;

typedef struct side_schemas {
    schema_list of[SIDE_COUNT];
} side_schemas;

/* Equal places are one pointer. */
typedef struct place {
    side_schemas schemas;
    application_list applying[SIDE_COUNT];
    value_list names;    /* Those that some schema here may declare. */
    size_t prefix_count; /* The longest `prefixItems`. */
    plw_map *declarations;
} place;

/* When a side declares one member. */
typedef struct declaration {
    const formula *declared[SIDE_COUNT];  /* In `properties` or `required`. */
    const formula *mentioned[SIDE_COUNT]; /* There, or in a condition, a `not` or a dependency. */
    const formula *deprecated;            /* By the sender. */
} declaration;

const place *place_of(side_schemas schemas);
/* `receiver` may be NULL. */
const place *place_at_root(const plw_schema *sender, const plw_schema *receiver);
/* The place of one item or member of a value that is at `outer`. */
const place *place_inside(const place *outer, const plw_value *container, size_t index);
/* The sender's schemas for it. A place keeps only those that may take a container. */
schema_list senders_inside(const place *outer, const plw_value *container, size_t index);
/* The JSON Pointer of that item or member, given its container's. */
plw_str pointer_inside(plw_str outer, const plw_value *container, size_t index);
/* NULL for a name that is not among the place's. */
const declaration *declaration_at(const place *at, plw_str name);
/* When the side has the whole value in a `const` or `enum`, which declares all that is in it. */
const formula *when_listed(const place *at, side whose);

/* A kind of step from a place to one inside it. */
typedef struct step_kind {
    plw_kind container;
    const plw_value *name; /* NULL for all the names that the place does not have. */
    size_t index;          /* Its prefix_count stands for all later items too. */
} step_kind;

step_kind step_to(const place *outer, const plw_value *container, size_t index);

typedef const formula *inner_formula(void *user, step_kind step, const place *inner);

typedef struct stepping {
    inner_formula *inside;
    void *user;
    /* Ask only that one of the sender's schemas gives the formula with each of the receiver's
     * alone, and with none. Those are far fewer places than all the sets that may apply. */
    bool in_pairs;
    /* Where patterns overlap in too many ways to tell their places apart, each is taken on its own.
     * The sender then declares only what that pattern does, or with this what any does. */
    bool pools_patterns;
} stepping;

/* That the value has an item or member, reached by such a step, for which the formula holds that
 * `inside` gives for its place. */
const formula *some_step(const place *outer, step_kind step, stepping how);
/* The same for all steps that lead to no name of the place. */
const formula *some_unnamed_step(const place *outer, stepping how);

#endif
