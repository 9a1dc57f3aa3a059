/* Objects. The required members come first. Then each demand for "some member such that" is given
 * to one of them or to a new one, and last the object is filled up to its least size. */
#include "diff/logic/theories.h"

#define COMPARISONS_A_STEP 16
#define PLAIN_NAMES_TRIED 3

typedef struct slot {
    const plw_value *name;
    const formula *rule;
} slot;

typedef struct draft_object {
    formula_list literals;
    size_range sizes;
    value_list optional; /* The names that only negated literals have. */
    LIST(slot) slots;
    size_t required_count; /* These slots come first. */
} draft_object;

static const formula *rule_for(const draft_object *object, const plw_value *name) {
    formula_list rules = {0};
    budget_spend(object->literals.count / COMPARISONS_A_STEP);
    for (size_t i = 0; i < object->literals.count; i++) {
        const formula *literal = object->literals.items[i];
        if (literal->op == F_MEMBER
                ? literal->name == name
                : literal->op == F_MEMBERS && literal->negated && holds(literal->names, name))
            PUSH(rules, literal->negated ? f_not(literal->inner) : literal->inner);
    }
    return f_all(rules);
}

bool asks_for_impossible_member(const formula *literals, const formula *way) {
    draft_object object = {.literals = conjuncts_of(literals)};
    return way->op == F_MEMBER && !way->negated &&
           is_impossible(solve_part(f_and(rule_for(&object, way->name), way->inner)));
}

static bool has_slot(const draft_object *object, const plw_value *name) {
    budget_spend(object->slots.count / COMPARISONS_A_STEP);
    for (size_t i = 0; i < object->slots.count; i++)
        if (object->slots.items[i].name == name)
            return true;
    return false;
}

static bool is_optional(const draft_object *object, const plw_value *name) {
    budget_spend(object->optional.count / COMPARISONS_A_STEP);
    for (size_t i = 0; i < object->optional.count; i++)
        if (object->optional.items[i] == name)
            return true;
    return false;
}

/* A name among `wanted` that is in no slot and no literal. */
static solution new_name(const draft_object *object, const formula *wanted) {
    for (size_t i = 0; i < PLAIN_NAMES_TRIED; i++) {
        const plw_value *name = plain_name(object->slots.count - object->required_count + i);
        if (holds(wanted, name) && !has_slot(object, name) && !is_optional(object, name))
            return (solution){name, NULL};
    }
    value_list taken = {0};
    for (size_t i = 0; i < object->optional.count; i++)
        PUSH(taken, object->optional.items[i]);
    for (size_t i = 0; i < object->slots.count; i++)
        PUSH(taken, object->slots.items[i].name);
    solution found = solve_part(f_and(f_kind(PLW_STRING), f_unless(wanted, f_among(taken))));
    return found.value ? (solution){name_value(found.value->text), NULL} : found;
}

/* The new names that serve no better than this one: they meet the same demands, and are subject to
 * at least its rules. */
static const formula *names_like(const draft_object *object, const plw_value *name) {
    formula_list sides = {0};
    for (size_t i = 0; i < object->literals.count; i++) {
        const formula *literal = object->literals.items[i];
        if (literal->op == F_MEMBERS && holds(literal->names, name))
            PUSH(sides, literal->names);
        else if (literal->op == F_MEMBERS && !literal->negated)
            PUSH(sides, f_not(literal->names));
    }
    return f_all(sides);
}

static solution assemble(const draft_object *object) {
    plw_value *members = NEW_ARRAY(plw_value, object->slots.count);
    solution unknown = IMPOSSIBLE;
    for (size_t i = 0; i < object->slots.count; i++) {
        solution found = solve_part(object->slots.items[i].rule);
        if (is_impossible(found))
            return found;
        if (!found.value) {
            unknown = found;
            continue;
        }
        members[i] = *found.value;
        members[i].name = object->slots.items[i].name->text;
    }
    return unknown.obstacle ? unknown
                            : container_solution(PLW_OBJECT, members, object->slots.count);
}

/* Adds the member if it can have a value. */
static bool pad_with(draft_object *object, const plw_value *name, solution *failure) {
    const formula *rule = rule_for(object, name);
    solution found = solve_part(rule);
    if (found.value)
        PUSH(object->slots, ((slot){name, rule}));
    else
        settles(failure, found);
    return found.value != NULL;
}

static solution fill_up(draft_object object) {
    solution failure = IMPOSSIBLE;
    uint64_t least = object.sizes.least;
    for (size_t i = 0; i < object.optional.count && object.slots.count < least; i++)
        if (!has_slot(&object, object.optional.items[i]))
            pad_with(&object, object.optional.items[i], &failure);
    for (const formula *wanted = f_true(); object.slots.count < least;) {
        solution name = new_name(&object, wanted);
        if (!name.value || budget_obstacle()) {
            settles(&failure, (solution){.obstacle = name.obstacle});
            return failure;
        }
        if (!pad_with(&object, name.value, &failure))
            wanted = f_unless(wanted, names_like(&object, name.value));
    }
    return assemble(&object);
}

static solution meet(draft_object object, formula_list demands);

/* Lets the slot meet the first demand, and goes on with the others. */
static solution meet_in(draft_object object, size_t index, formula_list demands) {
    const formula *before = object.slots.items[index].rule;
    const formula *rule = f_and(before, demands.items[0]->inner);
    solution result = solve_part(rule);
    if (is_impossible(result) || budget_obstacle())
        return (solution){.obstacle = result.value ? budget_obstacle() : result.obstacle};
    object.slots.items[index].rule = rule;
    budget_descend();
    result = meet(object, (formula_list){demands.items + 1, demands.count - 1});
    budget_ascend();
    object.slots.items[index].rule = before;
    return result;
}

static solution meet_in_new(draft_object object, const plw_value *name, formula_list demands) {
    slot added = {name, rule_for(&object, name)};
    PUSH(object.slots, added);
    return meet_in(object, object.slots.count - 1, demands);
}

static solution meet(draft_object object, formula_list demands) {
    if (demands.count == 0)
        return fill_up(object);
    const formula *wanted = demands.items[0]->names;
    solution result = IMPOSSIBLE;
    for (size_t i = 0; i < object.slots.count; i++)
        if (holds(wanted, object.slots.items[i].name) &&
            settles(&result, meet_in(object, i, demands)))
            return result;
    if (object.slots.count >= object.sizes.most)
        return result;
    for (size_t i = 0; i < object.optional.count; i++) {
        const plw_value *name = object.optional.items[i];
        if (holds(wanted, name) && !has_slot(&object, name) &&
            settles(&result, meet_in_new(object, name, demands)))
            return result;
    }
    for (;;) {
        solution name = new_name(&object, wanted);
        if (settles(&result, name.value ? meet_in_new(object, name.value, demands) : name) ||
            !name.value)
            return result;
        wanted = f_unless(wanted, names_like(&object, name.value));
    }
}

solution solve_object(const formula *literals) {
    draft_object object = {.literals = conjuncts_of(literals), .sizes = size_range_of(literals)};
    formula_list demands = {0};
    for (size_t i = 0; i < object.literals.count; i++) {
        const formula *literal = object.literals.items[i];
        if (literal->op == F_MEMBERS && !literal->negated)
            PUSH(demands, literal);
        if (literal->op == F_MEMBER && !literal->negated && !has_slot(&object, literal->name)) {
            slot added = {literal->name, rule_for(&object, literal->name)};
            PUSH(object.slots, added);
        }
    }
    object.required_count = object.slots.count;
    if (object.sizes.least > object.sizes.most || object.slots.count > object.sizes.most)
        return IMPOSSIBLE;
    solution result = assemble(&object);
    if (is_impossible(result) || (demands.count == 0 && object.slots.count >= object.sizes.least))
        return result;

    for (size_t i = 0; i < object.literals.count; i++) {
        const formula *literal = object.literals.items[i];
        if (literal->op == F_MEMBER && !has_slot(&object, literal->name) &&
            !is_optional(&object, literal->name))
            PUSH(object.optional, literal->name);
    }
    /* One demand that cannot be met should not have to wait for every way to meet the others. */
    for (size_t i = 0; demands.count > 1 && i < demands.count; i++)
        if (is_impossible(meet(object, (formula_list){demands.items + i, 1})))
            return IMPOSSIBLE;
    return meet(object, demands);
}
