/* The last step of planning, when every plan that a plan refers to is known. */
#include "plan/planner.h"

/* A plan mostly comes before those inside it, so few rounds from the back reach nearly all. */
#define ROUNDS 3

static bool takes_all(const plw_plan *plan, unsigned types) {
    return !plan || (plan->free & types) == types;
}

static bool cannot_fail(const planner *plans, plw_step *step, unsigned types) {
    if (step->test == PLW_TEST_IF && (takes_all(step->plan, types) || !(step->plan->types & types)))
        *step = (plw_step){.test = PLW_TEST_ALSO,
                           .plan = step->plan->types & types ? step->then : step->otherwise};
    switch (step->test) {
    case PLW_TEST_ALSO:
        return takes_all(step->plan, types);
    case PLW_TEST_NOT:
        return !(step->plan->types & types);
    case PLW_TEST_IF:
        return !plans->needs_marks && takes_all(step->then, types) &&
               takes_all(step->otherwise, types);
    case PLW_TEST_NAMES:
        return takes_all(step->plan, PLW_TYPE_STRING);
    default:
        return false;
    }
}

/* What evaluates members is not free, if an `unevaluated` keyword may ask. */
static bool has_free_form(const planner *plans, const sketch *made) {
    const plw_plan *plan = &made->plan;
    bool asks_nothing = !has_bounds(made->rules.count) && made->rules.name_count == 0;
    switch (plan->form) {
    case PLW_FORM_RAW:
        return takes_all(plan->element, plan->types);
    case PLW_FORM_BOOL:
    case PLW_FORM_INT:
    case PLW_FORM_UINT:
    case PLW_FORM_DOUBLE:
    case PLW_FORM_STRING:
        return !made->rules.bounds && !made->rules.string;
    case PLW_FORM_ARRAY:
    case PLW_FORM_OBJECT:
        return asks_nothing && made->entries.count == 0 && plan->element &&
               takes_all(plan->element, PLW_TYPE_ANY) &&
               !(plans->needs_marks && (plan->flags & PLW_PLAN_EVALUATES_OTHERS));
    default:
        return false;
    }
}

static void find_free_types(const planner *plans, sketch *made) {
    plw_plan *plan = &made->plan;
    size_t kept = 0;
    for (size_t i = 0; i < made->steps.count; i++)
        if (!cannot_fail(plans, &made->steps.items[i], plan->types))
            made->steps.items[kept++] = made->steps.items[i];
    made->steps.count = kept;
    bool has_free_branches =
        plan->form == PLW_FORM_BY_TYPE || (plan->form == PLW_FORM_ANY_OF && !plans->needs_marks);
    for (size_t i = 0; kept == 0 && has_free_branches && i < made->entries.count; i++) {
        const plw_entry *branch = &made->entries.items[i];
        plan->free |= branch->plan->free & plan->types &
                      (plan->form == PLW_FORM_BY_TYPE ? branch->types : PLW_TYPE_ANY);
    }
    if (kept == 0 && has_free_form(plans, made))
        plan->free = plan->types;
}

/* A plan that only checks, and only passes the value on, gives way to the plan that gets it. */
static const plw_plan *only_successor(const planner *plans, const sketch *made) {
    const plw_plan *found = NULL;
    if (made->shape)
        return NULL;
    if (made->steps.count == 1 && made->steps.items->test == PLW_TEST_ALSO &&
        has_free_form(plans, made))
        return made->steps.items->plan;
    for (size_t i = 0; made->plan.form == PLW_FORM_BY_TYPE && i < made->entries.count; i++) {
        const plw_entry *branch = &made->entries.items[i];
        if (!(branch->types & branch->plan->types & ~made->plan.free))
            continue;
        if (found)
            return NULL;
        found = branch->plan;
    }
    return found;
}

static bool has_rules(const plw_rules *rules) {
    return rules->bounds || rules->string || has_bounds(rules->count) || rules->name_count ||
           rules->step_count || rules->tag || rules->guard || rules->branches || rules->refusal;
}

static void publish(sketch *made) {
    plw_plan *plan = &made->plan;
    plw_rules *rules = &made->rules;
    rules->steps = made->steps.items;
    rules->step_count = made->steps.count;
    plan->entries = made->entries.items;
    plan->count = (uint32_t)made->entries.count;
    plan->rules = has_rules(rules) ? rules : NULL;
    plan->flags |= (has_bounds(rules->count) ? PLW_PLAN_COUNTED : 0) |
                   (rules->name_count ? PLW_PLAN_NAME_RULES : 0) |
                   (rules->step_count ? PLW_PLAN_STEPS : 0) |
                   (rules->guard || rules->branches ? PLW_PLAN_GUARDED : 0);
    if (plan->form == PLW_FORM_OBJECT &&
        (plan->count > PLW_MARKED_ENTRIES || (plan->flags & (PLW_PLAN_STEPS | PLW_PLAN_COUNTED))))
        plan->flags |= PLW_PLAN_LISTS;
    if (rules->step_count == 1 && rules->steps->test == PLW_TEST_UNIQUE)
        plan->flags |= PLW_PLAN_ONLY_UNIQUE;
    for (uint32_t i = 0; plan->form == PLW_FORM_BY_TYPE && i < plan->count; i++)
        for (unsigned bit = 0; PLW_TYPE_ANY >> bit; bit++)
            plan->by_type |= as_read(plan->entries[i].types) >> bit & 1 ? (i + 1) << 4 * bit : 0;
    add_slots(made);
}

/* Those of a union's branches together, unless one may take an object without any. */
static uint64_t needed_by_branches(const plw_plan *plan) {
    uint64_t bits = 0;
    for (const plw_entry *branch = plan->entries; branch < plan->entries + plan->count; branch++) {
        if (!(branch->plan->types & PLW_TYPE_OBJECT))
            continue;
        if (!branch->plan->needed_bits)
            return 0;
        bits |= branch->plan->needed_bits;
    }
    return bits;
}

static void find_needed_names(sketch *made) {
    plw_plan *plan = &made->plan;
    if (plan->free & PLW_TYPE_OBJECT)
        return;
    if (plan->form == PLW_FORM_OBJECT)
        plan->needed_bits = plan->required_bits;
    else if (plan->form >= PLW_FORM_BY_TYPE && plan->form <= PLW_FORM_ONE_OF)
        plan->needed_bits = needed_by_branches(plan);
    for (size_t i = 0; !plan->needed_bits && i < made->steps.count; i++)
        if (made->steps.items[i].test == PLW_TEST_ALSO && made->steps.items[i].plan)
            plan->needed_bits = made->steps.items[i].plan->needed_bits;
}

static void mark_if_plain(plw_plan *plan) {
    unsigned types =
        plan->flags & (PLW_PLAN_STEPS | PLW_PLAN_LISTS) ? 0 : plan->types & ~plan->free;
    if (plan->form == PLW_FORM_OBJECT && (types & PLW_TYPE_OBJECT))
        plan->flags |= PLW_PLAN_PLAIN_OBJECT;
    if (plan->form == PLW_FORM_ARRAY && (types & PLW_TYPE_ARRAY))
        plan->flags |= PLW_PLAN_PLAIN_ARRAY;
}

void settle(planner *plans) {
    sketch **all = plans->sketches.items;
    size_t count = plans->sketches.count;
    for (int round = 0; round < ROUNDS; round++)
        for (size_t i = count; i > 0; i--)
            find_free_types(plans, all[i - 1]);
    for (size_t i = 0; i < count; i++)
        add_gate(plans, plans->sketches.items[i]);
    all = plans->sketches.items;
    count = plans->sketches.count;
    for (size_t i = 0; i < count; i++)
        publish(all[i]);
    for (int round = 0; round < ROUNDS; round++)
        for (size_t i = count; i > 0; i--)
            find_needed_names(all[i - 1]);
    for (size_t i = count; i > 0; i--) {
        plw_plan *plan = &all[i - 1]->plan;
        const plw_plan *next = only_successor(plans, all[i - 1]);
        plw_plan own = *plan;
        if (next) {
            *plan = *next;
            plan->types = (uint8_t)(own.free | (own.types & next->types));
            plan->free = (uint8_t)(own.free | (own.types & next->free));
        } else if (!all[i - 1]->shape && plan->free == plan->types) {
            *plan = (plw_plan){.form = PLW_FORM_RAW, .types = own.types, .free = own.free};
        }
    }
    for (size_t i = 0; i < count; i++)
        mark_if_plain(&all[i]->plan);
    refresh_entries(plans);
}

void refresh_entries(planner *plans) {
    sketch **all = plans->sketches.items;
    for (size_t i = 0; i < plans->sketches.count; i++) {
        for (size_t k = 0; k < all[i]->entries.count; k++) {
            plw_entry *each = &all[i]->entries.items[k];
            each->free = each->plan ? each->plan->free : 0;
            each->form = each->plan ? plw_direct_form(each->plan) : 0;
            /* The guard of such a branch is only for the encoder. */
            if (each->plan && each->plan->form == PLW_FORM_RAW && each->types &&
                takes_all(each->plan, as_read(each->types)))
                each->form = PLW_FORM_RAW;
        }
    }
}
