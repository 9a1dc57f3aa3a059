/* A plan's tag: the branches that each value of one member leaves. */
#include "plan/planner.h"

/* Of a listed value against a branch that lists none. */
#define MOST_TRIALS 100000

/* The branches that a value leaves. */
typedef struct choices {
    uint32_t mask;
    size_t count;
    size_t last;
} choices;

typedef struct tag_values {
    valid_values values;
    LIST(choices) left;
    plw_map *strings;
} tag_values;

static void leave(choices *left, size_t branch) {
    left->count += left->count == 0 || left->last != branch;
    left->mask |= UINT32_C(1) << branch % 32;
    left->last = branch;
}

/* Strings are looked up; the rare other tags have many spellings, and are compared in pairs. */
static choices *left_by(tag_values *known, const plw_value *value) {
    const size_t *found =
        value->kind == PLW_STRING ? plw_map_get(known->strings, value->text) : NULL;
    if (found)
        return &known->left.items[*found];
    for (size_t i = 0; value->kind != PLW_STRING && i < known->values.count; i++)
        if (plw_value_equal(value, known->values.items[i]))
            return &known->left.items[i];
    size_t *index = NEW(size_t);
    *index = known->values.count;
    if (value->kind == PLW_STRING)
        map_put(known->strings, value->text, index);
    PUSH(known->values, value);
    PUSH(known->left, (choices){0});
    return &known->left.items[*index];
}

/* A branch for "any other value" mostly says so with `not` or a pattern. */
static void leave_unless_refused(tag_values *known, const plw_choice *choice, size_t index,
                                 size_t branch) {
    view own =
        view_narrowed((view){.types = PLW_TYPE_OBJECT}, PLW_TYPE_OBJECT, choice->branches[index]);
    view member = view_of(view_member_schemas(own, choice->tag));
    for (size_t i = 0; i < known->values.count; i++)
        if (view_takes(member, known->values.items[i]))
            leave(&known->left.items[i], branch);
}

void add_tag(planner *plans, sketch *made, const plw_choice *choice, index_list live) {
    if (!choice->tag_values || !(made->plan.types & PLW_TYPE_OBJECT))
        return;
    bool decides = made->plan.form == PLW_FORM_BY_TAG;
    tag_values known = {.strings = pool_map()};
    choices unlisted = {0};
    for (size_t i = 0; i < live.count; i++) {
        const plw_value *own = &choice->tag_values[live.items[i]];
        if (own->kind != PLW_ARRAY)
            leave(&unlisted, i);
        for (size_t k = 0; k < own->count; k++)
            leave(left_by(&known, &own->items[k]), i);
    }
    bool tries = choice->branches && unlisted.count * known.values.count <= MOST_TRIALS;
    for (size_t i = 0; tries && i < live.count; i++)
        if (choice->tag_values[live.items[i]].kind != PLW_ARRAY)
            leave_unless_refused(&known, choice, live.items[i], i);

    choices untried = tries ? (choices){0} : unlisted;
    plw_entry *targets = NEW_ARRAY(plw_entry, known.values.count);
    bool may_settle = decides;
    for (size_t i = 0; i < known.values.count; i++) {
        choices left = known.left.items[i];
        targets[i].offset = decides ? (uint32_t)left.last : left.mask | untried.mask;
        targets[i].presence = left.count + untried.count == 1 ? (uint32_t)left.last + 1 : 0;
        may_settle |= targets[i].presence != 0;
    }
    sketch *values = add_sketch(plans, PLW_FORM_ENUM, 0);
    add_values(values, known.values, targets);
    plw_tag *tag = NEW(plw_tag);
    *tag = (plw_tag){.path = &choice->tag,
                     .path_count = 1,
                     .lead = may_settle ? lead_of(choice->tag) : PLW_STR(""),
                     .values = &values->plan,
                     .unlisted = unlisted.mask,
                     .missing = decides && made->shape ? missing_reason(choice->tag) : NULL};
    made->rules.tag = tag;
}
