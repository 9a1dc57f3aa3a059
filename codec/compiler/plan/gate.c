/* Schemas have dozens of `if` side by side, each about another value of one member. That member
 * becomes the plan's tag, and one lookup then tells which conditions may hold. */
#include "plan/planner.h"

#define FEWEST_CONDITIONS 3

static plw_str name_of(const plw_entry *own) {
    return (plw_str){own->name, own->size};
}

/* The sketch of a step's condition, if that is about members. */
static const sketch *condition_of(const plw_step *step) {
    return step->test == PLW_TEST_IF && step->plan->form == PLW_FORM_OBJECT ? sketch_of(step->plan)
                                                                            : NULL;
}

static bool lists_strings(const plw_entry *member) {
    return member->plan->form == PLW_FORM_ENUM &&
           member->plan->named == sketch_of(member->plan)->entries.count;
}

/* Its data is NULL if too few conditions list the values of any one member. */
static plw_str commonest_member(const sketch *object) {
    plw_map *counts = pool_map();
    plw_str best = {0};
    size_t most = FEWEST_CONDITIONS - 1;
    for (size_t i = 0; i < object->steps.count; i++) {
        const sketch *condition = condition_of(&object->steps.items[i]);
        for (size_t k = 0; condition && k < condition->entries.count; k++) {
            const plw_entry *member = &condition->entries.items[k];
            if (!lists_strings(member))
                continue;
            size_t *count = plw_map_get(counts, name_of(member));
            if (!count)
                map_put(counts, name_of(member), count = NEW(size_t));
            if (++*count > most) {
                most = *count;
                best = name_of(member);
            }
        }
    }
    return best;
}

/* The array of values that the step's condition allows for the member, or else null. */
static plw_value allowed_by(const plw_step *step, plw_str name) {
    const sketch *condition = condition_of(step);
    for (size_t i = 0; condition && i < condition->entries.count; i++) {
        const plw_entry *member = &condition->entries.items[i];
        if (!plw_str_equal(name_of(member), name) || !lists_strings(member))
            continue;
        const sketch *listed = sketch_of(member->plan);
        plw_value *items = NEW_ARRAY(plw_value, listed->entries.count);
        for (size_t k = 0; k < listed->entries.count; k++)
            items[k] = (plw_value){.kind = PLW_STRING, .text = name_of(&listed->entries.items[k])};
        return (plw_value){.kind = PLW_ARRAY, .items = items, .count = listed->entries.count};
    }
    return (plw_value){0};
}

void add_gate(planner *plans, sketch *made) {
    if (made->plan.form != PLW_FORM_OBJECT || made->steps.count < FEWEST_CONDITIONS)
        return;
    plw_choice *among = NEW(plw_choice);
    plw_value *allowed = NEW_ARRAY(plw_value, made->steps.count);
    index_list all = {0};
    *among = (plw_choice){.tag = commonest_member(made), .tag_values = allowed};
    for (size_t i = 0; among->tag.data && i < made->steps.count; i++) {
        allowed[i] = allowed_by(&made->steps.items[i], among->tag);
        PUSH(all, i);
    }
    if (all.count)
        add_tag(plans, made, among, all);
}
