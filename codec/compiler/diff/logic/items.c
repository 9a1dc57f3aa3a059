/* Values for the items of an array, once each has its rule. */
#include "diff/logic/theories.h"

static solution array_of(value_list values) {
    plw_value *items = NEW_ARRAY(plw_value, values.count);
    for (size_t i = 0; i < values.count; i++) {
        items[i] = *values.items[i];
        items[i].name = PLW_STR("");
    }
    return container_solution(PLW_ARRAY, items, values.count);
}

solution any_items(formula_list rules) {
    value_list values = {0};
    solution found = IMPOSSIBLE;
    for (size_t i = 0; i < rules.count; i++) {
        if (i == 0 || rules.items[i] != rules.items[i - 1])
            found = solve_part(rules.items[i]);
        if (!found.value)
            return found;
        PUSH(values, found.value);
    }
    return array_of(values);
}

static solution with_equal_pair(formula_list rules, size_t first, size_t second) {
    solution shared = solve_part(f_and(rules.items[first], rules.items[second]));
    if (!shared.value)
        return shared;
    formula_list pinned = {0};
    for (size_t i = 0; i < rules.count; i++)
        PUSH(pinned, i == first || i == second ? f_equals(shared.value) : rules.items[i]);
    return any_items(pinned);
}

solution repeating_items(formula_list rules) {
    solution result = IMPOSSIBLE;
    for (size_t i = 0; i < rules.count; i++) {
        /* In a run of equal rules, one item is as good as another. */
        if (i > 0 && rules.items[i] == rules.items[i - 1])
            continue;
        budget_spend(rules.count);
        for (size_t k = i + 1; k < rules.count; k++)
            if ((k == i + 1 || rules.items[k] != rules.items[k - 1]) &&
                settles(&result, with_equal_pair(rules, i, k)))
                return result;
    }
    return result;
}

/* A bipartite matching of items to values, where values are made as they are needed. */
typedef struct matching {
    formula_list rules;
    value_list values;   /* All differ. */
    size_t *holders;     /* The item that has each value. */
    size_t *last_asked;  /* One more than the item for whose sake each value was last claimed. */
    bool has_own_choice; /* Some value came from the solver, and may be one of the plain ones. */
} matching;

static bool is_unused(const matching *state, const plw_value *value) {
    for (size_t i = 0; state->has_own_choice && i < state->values.count; i++)
        if (plw_value_equal(value, state->values.items[i]))
            return false;
    budget_spend(state->has_own_choice ? state->values.count / 4 : 0);
    return true;
}

static solution unused_value(matching *state, const formula *rule) {
    size_t serial = state->values.count;
    const plw_value *plain[] = {
        scalar_solution(PLW_NUMBER, plw_str_from(format("%zu", serial + 1))).value,
        plain_name(serial)};
    for (size_t i = 0; i < COUNT_OF(plain); i++)
        if (holds(rule, plain[i]) && is_unused(state, plain[i]))
            return (solution){plain[i], NULL};
    state->has_own_choice = true;
    return solve_part(f_unless(rule, f_among(state->values)));
}

/* Gives the item an unused value, or one whose holder can take another. */
static solution provide(matching *state, size_t item, size_t round) {
    const formula *rule = state->rules.items[item];
    solution result = unused_value(state, rule);
    if (result.value) {
        state->holders[state->values.count] = item;
        PUSH(state->values, result.value);
    }
    for (size_t i = 0; is_impossible(result) && i < state->values.count; i++) {
        if (state->last_asked[i] == round || !holds(rule, state->values.items[i]))
            continue;
        state->last_asked[i] = round;
        budget_descend();
        result = budget_obstacle() ? (solution){.obstacle = budget_obstacle()}
                                   : provide(state, state->holders[i], round);
        budget_ascend();
        if (result.value)
            state->holders[i] = item;
    }
    return result;
}

solution distinct_items(formula_list rules) {
    matching state = {.rules = rules,
                      .holders = NEW_ARRAY(size_t, rules.count),
                      .last_asked = NEW_ARRAY(size_t, rules.count)};
    budget_spend(rules.count);
    for (size_t i = 0; i < rules.count; i++) {
        solution found = budget_obstacle() ? (solution){.obstacle = budget_obstacle()}
                                           : provide(&state, i, i + 1);
        if (!found.value)
            return found;
    }
    value_list in_order = {NEW_ARRAY(const plw_value *, rules.count), rules.count};
    for (size_t i = 0; i < rules.count; i++)
        in_order.items[state.holders[i]] = state.values.items[i];
    return array_of(in_order);
}
