/* Which alternative a value was meant for. It is asked only to word an error. */
#include "validation.h"

#include "plugwire/internal/memory.h"

#include <limits.h>

enum {
    OTHER_TYPE = INT_MIN,
    VALID_PART = 4,
    INVALID_PART = 2,
    PART_OF_OTHER_TYPE = 1,
    MISSING_OR_FOREIGN = -2,
    OTHER_TAG = -16,
    /* References can branch at every level, and a guess is not worth more. */
    MOST_STEPS = 200000,
    MOST_NESTED = 32
};

typedef struct guess {
    plw_validation run;
    unsigned nesting;
} guess;

static int closeness(guess *state, const plw_schema *schema, const plw_value *value);

/* A member with a single value tells the alternatives apart. */
static bool is_tag(const plw_schema *schema) {
    return schema && (schema->constant || (schema->allowed && schema->allowed->count == 1) ||
                      is_tag(schema->ref));
}

static int weigh_part(guess *state, const plw_schema *schema, const plw_value *part) {
    plw_visit asking = {.pass = &(plw_pass){.run = &state->run}};
    if (plw_visit_probe(&asking, schema, part, NULL))
        return is_tag(schema) ? -OTHER_TAG : VALID_PART;
    if (is_tag(schema))
        return OTHER_TAG;
    int inner = closeness(state, schema, part);
    return inner == OTHER_TYPE ? PART_OF_OTHER_TYPE : INVALID_PART + (inner > 0);
}

static int weigh_member(guess *state, const plw_schema *schema, const plw_value *member) {
    for (size_t i = 0; i < schema->property_count; i++)
        if (plw_same_name(schema->properties[i].name, member->name))
            return weigh_part(state, schema->properties[i].schema, member);
    for (size_t i = 0; i < schema->pattern_property_count; i++)
        if (plw_pattern_matches(schema->pattern_properties[i].pattern, member->name))
            return weigh_part(state, schema->pattern_properties[i].schema, member) / 2;
    return schema->additional && schema->additional->refused_types == PLW_TYPE_ANY
               ? MISSING_OR_FOREIGN
               : 0;
}

static int weigh_inside(guess *state, const plw_schema *schema, const plw_value *value) {
    int score = 0;
    for (size_t i = 0; value->kind == PLW_OBJECT && i < schema->required_count; i++)
        score += plw_value_member(value, schema->required[i]) ? 1 : MISSING_OR_FOREIGN;
    for (size_t i = 0; i < value->count && ++state->run.steps < MOST_STEPS; i++) {
        const plw_schema *item = i < schema->prefix_count ? schema->prefix[i] : schema->items;
        if (value->kind == PLW_OBJECT)
            score += weigh_member(state, schema, &value->items[i]);
        else if (item)
            score += weigh_part(state, item, &value->items[i]);
    }
    return score;
}

static const plw_schema *closest(guess *state, const plw_choice *choice, const plw_value *value,
                                 int *best) {
    const plw_schema *found = NULL;
    *best = choice->count ? OTHER_TYPE : 0;
    for (size_t i = 0; i < choice->count; i++) {
        int score = closeness(state, choice->branches[i], value);
        found = score > *best ? choice->branches[i] : found;
        *best = score > *best ? score : *best;
    }
    return found;
}

static bool lists_its_kind(const plw_schema *schema, const plw_value *value) {
    for (size_t i = 0; schema->allowed && i < schema->allowed->count; i++)
        if (schema->allowed->items[i].kind == value->kind)
            return true;
    return schema->constant && schema->constant->kind == value->kind;
}

static int both(int a, int b) {
    return a == OTHER_TYPE || b == OTHER_TYPE ? OTHER_TYPE : a + b;
}

static int closeness(guess *state, const plw_schema *schema, const plw_value *value) {
    bool lists = schema->constant || schema->allowed;
    if ((schema->refused_types & plw_type_of(value)) || (lists && !lists_its_kind(schema, value)))
        return OTHER_TYPE;
    /* A rule that the value just misses says more than a list that lacks it. */
    if (lists || ++state->run.steps > MOST_STEPS || state->nesting == MOST_NESTED)
        return -1;
    int of_any;
    int of_one;
    state->nesting++;
    closest(state, &schema->any_of, value, &of_any);
    closest(state, &schema->one_of, value, &of_one);
    int score = both(weigh_inside(state, schema, value), both(of_any, of_one));
    if (schema->ref)
        score = both(score, closeness(state, schema->ref, value));
    for (size_t i = 0; i < schema->all_of_count; i++)
        score = both(score, closeness(state, schema->all_of[i], value));
    state->nesting--;
    return score;
}

const plw_schema *plw_closest_branch(plw_arena *arena, const plw_choice *choice,
                                     const plw_value *value) {
    int best;
    plw_arena before = *arena;
    const plw_schema *found = closest(&(guess){.run.arena = arena}, choice, value, &best);
    plw_arena_rewind(arena, &before);
    return found;
}
