/* Makes the runtime's plans: of schemas, to validate, and of shapes, to decode and encode. */
#ifndef PLUGWIREC_PLANNER_H
#define PLUGWIREC_PLANNER_H

#include "model/model.h"

#include "plugwire/internal/plan.h"

typedef struct sketch {
    plw_plan plan; /* First, so that a plan leads back to its sketch. */
    plw_rules rules;
    view view;
    const shape *shape; /* If it is stored. Only the C compiler knows the sizes and offsets. */
    LIST(plw_entry) entries;
    LIST(plw_step) steps;
    bool is_filled;
} sketch;

typedef struct planner {
    const source *input;
    size_t budget;    /* Past this many sketches, schemas are no longer merged. */
    bool needs_marks; /* Some schema has an `unevaluated` keyword. */
    LIST(sketch *) sketches;
    plw_map *by_view;
    plw_map *by_shape;
} planner;

planner *planner_new(const source *input);
/* These plans are empty until planner_complete, after which no more can be asked for. */
const plw_plan *plan_of_schema(planner *plans, const plw_schema *schema);
const plw_plan *plan_of_shape(planner *plans, const shape *target);
void planner_complete(planner *plans);
/* Copies to each entry what it repeats of its plan. */
void refresh_entries(planner *plans);

/* Not for plw_plan_any. */
static inline const sketch *sketch_of(const plw_plan *plan) {
    return (const sketch *)plan;
}

/* The rest is for the files of this folder. */

sketch *add_sketch(planner *plans, plw_form kind, unsigned types);
const plw_plan *plan_of_view(planner *plans, view subject);
void fill_from_shape(planner *plans, sketch *made);
/* Drops what cannot fail, and then sets all that follows from the rest of a sketch. */
void settle(planner *plans);

/* A name as an entry holds it. `reason` follows it, if given. */
plw_entry named_entry(plw_str name, const char *reason);
const char *missing_reason(plw_str name);
void add_member(sketch *object, plw_str name, const plw_plan *plan, unsigned flags);
/* The entries of an enum or a constant. For a tag, `targets` has what each selects. */
void add_values(sketch *listed, valid_values values, const plw_entry *targets);
void add_slots(sketch *made);
const plw_bounds *bounds_of(const plw_number_rule *rule);

/* The rules for the undeclared names of the view's objects. `covered` need no check by them. */
void add_name_rules(planner *plans, sketch *object, schema_list covered);
/* For a view of one type, its keywords that no form checks. */
void add_steps(planner *plans, sketch *made);
/* A step for each open choice but `except`. */
void add_choice_steps(planner *plans, sketch *made, const plw_choice *except);
/* The branches of a choice that have values of `types`, by their indices. */
typedef LIST(size_t) index_list;
index_list live_branches(const plw_choice *choice, unsigned types);
/* Gives a union its tag, if the choice has one. Its entries are the live branches. */
void add_tag(planner *plans, sketch *made, const plw_choice *choice, index_list live);
/* Gives an object a tag for its conditions, if enough of them are about one member. */
void add_gate(planner *plans, sketch *made);
plw_str lead_of(plw_str name);

#endif
