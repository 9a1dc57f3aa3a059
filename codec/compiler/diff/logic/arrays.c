/* Arrays. Item by item, the search chooses which of the counting literals the item is to serve,
 * which gives it a rule. items.c then finds values for the rules.
 *
 * Past the indexes that the literals name, items can be swapped freely. So there the items that
 * something still needs come first, and no others are added but to reach the least size. */
#include "diff/logic/theories.h"

typedef struct draft_array {
    formula_list literals;
    formula_list counters; /* The F_ITEMS literals. */
    size_range sizes;
    uint64_t named; /* The literals treat all items from here on alike. */
    solution (*values_for)(formula_list rules);
    plw_map *dead_ends; /* NULL where the earlier items matter, not only their counts. */
} draft_array;

typedef struct progress {
    formula_list rules; /* Of the items so far. */
    /* For each counter, how many more matches it needs, or if it is negated, how many it allows. */
    uint64_t *left;
    unsigned spare; /* Items that may still be added only to repeat another. */
} progress;

static solution extend(const draft_array *array, progress at);

static const formula *rule_at(const draft_array *array, uint64_t index) {
    formula_list rules = {0};
    budget_spend(1 + array->literals.count / 8);
    for (size_t i = 0; i < array->literals.count; i++) {
        const formula *literal = array->literals.items[i];
        if (literal->op == F_ITEM && literal->index == index)
            PUSH(rules, literal->negated ? f_not(literal->inner) : literal->inner);
        if (literal->op == F_ITEMS && literal->negated && literal->least == 1 &&
            literal->index <= index)
            PUSH(rules, f_not(literal->inner));
    }
    return f_all(rules);
}

static bool has_needs(const draft_array *array, progress at) {
    for (size_t i = 0; i < array->counters.count; i++)
        if (!array->counters.items[i]->negated && at.left[i])
            return true;
    return false;
}

/* Settles the next item's part in the counters from `first` on. `idle` says that it must yet be
 * of use to one. */
static solution choose(const draft_array *array, progress at, const formula *rule, size_t first,
                       bool idle) {
    solution result = solve_part(rule);
    if (is_impossible(result) || budget_obstacle())
        return (solution){.obstacle = result.value ? budget_obstacle() : result.obstacle};
    if (first == array->counters.count) {
        PUSH(at.rules, rule);
        return idle ? IMPOSSIBLE : extend(array, at);
    }
    const formula *counter = array->counters.items[first];
    if (counter->index > at.rules.count || (!counter->negated && at.left[first] == 0))
        return choose(array, at, rule, first + 1, idle);

    result = IMPOSSIBLE;
    budget_descend();
    for (int helpful = 1; helpful >= 0; helpful--) {
        const formula *help = counter->negated ? f_not(counter->inner) : counter->inner;
        bool counted = helpful != counter->negated;
        if (counted && at.left[first] == 0)
            break;
        at.left[first] -= counted;
        solution next = choose(array, at, helpful ? f_and(rule, help) : rule, first + 1,
                               idle && !(counted && helpful));
        at.left[first] += counted;
        if (settles(&result, next))
            break;
    }
    budget_ascend();
    return result;
}

/* Reaches the least size at once, with items that count for nothing. *only_way says whether none
 * of them could have counted. */
static solution pad(const draft_array *array, progress at, bool *only_way) {
    const formula *rule = rule_at(array, at.rules.count);
    *only_way = at.spare == 0;
    for (size_t i = 0; i < array->counters.count; i++) {
        if (array->counters.items[i]->negated) {
            rule = f_unless(rule, array->counters.items[i]->inner);
            *only_way &= at.left[i] == 0;
        }
    }
    if (is_impossible(solve_part(rule)))
        return IMPOSSIBLE;
    if (array->sizes.least > MAX_WITNESS_SIZE)
        return TOO_LARGE;
    while (at.rules.count < array->sizes.least)
        PUSH(at.rules, rule);
    return array->values_for(at.rules);
}

static bool can_suffice(const draft_array *array, progress at) {
    for (size_t i = 0; i < array->counters.count; i++)
        if (!array->counters.items[i]->negated && at.left[i] > array->sizes.most - at.rules.count)
            return false;
    return true;
}

static solution extend_anew(const draft_array *array, progress at) {
    size_t length = at.rules.count;
    bool needy = has_needs(array, at);
    bool is_tail = length >= array->named;
    solution result = IMPOSSIBLE;
    if (!needy && length >= array->sizes.least) {
        result = array->values_for(at.rules);
        if (result.value || at.spare == 0)
            return result;
        at.spare -= is_tail;
    } else if (!needy && is_tail) {
        bool only_way;
        result = pad(array, at, &only_way);
        if (result.value || only_way)
            return result;
    }
    if (length < array->sizes.most && can_suffice(array, at)) {
        budget_descend();
        solution longer = choose(array, at, rule_at(array, length), 0, needy && is_tail);
        budget_ascend();
        settles(&result, longer);
    }
    return result;
}

static solution extend(const draft_array *array, progress at) {
    if (!array->dead_ends)
        return extend_anew(array, at);
    at.left[array->counters.count] = at.rules.count;
    plw_str key = {(const char *)at.left, (array->counters.count + 1) * sizeof *at.left};
    if (plw_map_get(array->dead_ends, key))
        return IMPOSSIBLE;
    solution result = extend_anew(array, at);
    at.left[array->counters.count] = at.rules.count;
    if (is_impossible(result))
        pool_map_add(array->dead_ends, key);
    return result;
}

static void add_literal(draft_array *array, const formula *literal) {
    uint64_t named = literal->op == F_ITEM ? literal->index + 1 : literal->index;
    if (named > array->named)
        array->named = named;
    if (literal->op == F_ITEM && !literal->negated && named > array->sizes.least)
        array->sizes.least = named;
    if (literal->op == F_ITEMS && (!literal->negated || literal->least > 1))
        PUSH(array->counters, literal);
}

solution solve_array(const formula *literals) {
    draft_array array = {.literals = conjuncts_of(literals),
                         .sizes = size_range_of(literals),
                         .values_for = any_items};
    const formula *repeats = NULL;
    for (size_t i = 0; i < array.literals.count; i++) {
        add_literal(&array, array.literals.items[i]);
        if (array.literals.items[i]->op == F_REPEATS)
            repeats = array.literals.items[i];
    }
    if (array.sizes.least > array.sizes.most)
        return IMPOSSIBLE;
    /* With room for the length, to make a key. */
    progress start = {.left = NEW_ARRAY(uint64_t, array.counters.count + 1)};
    for (size_t i = 0; i < array.counters.count; i++)
        start.left[i] = array.counters.items[i]->least - array.counters.items[i]->negated;
    array.dead_ends = array.counters.count ? pool_map() : NULL;

    /* Equal items are left aside at first, since that search is much the cheaper. */
    solution result = extend(&array, start);
    if (!repeats || is_impossible(result) || (result.value && holds(repeats, result.value)))
        return result;
    array.dead_ends = NULL;
    array.values_for = repeats->negated ? distinct_items : repeating_items;
    start.spare = repeats->negated ? 0 : 2;
    return extend(&array, start);
}
