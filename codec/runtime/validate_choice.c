/* anyOf and oneOf. Where the value's type or tag leaves one branch, its violations are reported
 * in place of "matches none". */
#include "validation.h"

#include <string.h>

static const plw_fault no_any_of = {PLW_ERR_VALUE, "anyOf", "matches none of the alternatives"};
static const plw_fault no_one_of = {PLW_ERR_VALUE, "oneOf", "matches none of the alternatives"};
static const plw_fault several = {PLW_ERR_VALUE, "oneOf", "matches more than one alternative"};

typedef struct clues {
    unsigned type;
    const plw_value *tag;
} clues;

PLW_INLINE bool may_match(const plw_choice *choice, size_t branch, clues known) {
    if (known.tag && choice->tag_values[branch].kind == PLW_ARRAY)
        PLW_TRY(plw_is_listed(known.tag, &choice->tag_values[branch]));
    for (const plw_schema *schema = choice->branches[branch]; schema; schema = schema->ref)
        PLW_TRY(!(schema->refused_types & known.type));
    return true;
}

/* With no branch to go by, calling members unevaluated as well would only be noise. */
static void excuse_members(const plw_visit *visit) {
    if (visit->evaluated)
        memset(visit->evaluated, true, visit->place->value->count);
}

static bool try_each(const plw_visit *visit, const plw_choice *choice, clues known) {
    bool exclusive = choice == &visit->schema->one_of;
    size_t enough = exclusive ? 2 : visit->evaluated ? SIZE_MAX : 1;
    size_t matches = 0;
    for (size_t i = 0; i < choice->count && matches < enough; i++)
        matches +=
            may_match(choice, i, known) &&
            plw_visit_probe(visit, choice->branches[i], visit->place->value, visit->evaluated);
    if (matches > 0)
        return plw_visit_check(visit, exclusive && matches > 1 ? &several : NULL);
    excuse_members(visit);
    return plw_visit_violate(
        visit, (plw_violation){.fault = exclusive ? &no_one_of : &no_any_of, .unmatched = choice});
}

bool plw_visit_choice(const plw_visit *visit, const plw_choice *choice) {
    const plw_value *value = visit->place->value;
    clues known = {plw_type_of(value),
                   choice->tag_values ? plw_value_member(value, choice->tag) : NULL};
    if (choice->tag_required && value->kind == PLW_OBJECT && !known.tag) {
        excuse_members(visit);
        return plw_visit_require(visit, choice->tag);
    }
    const plw_schema *candidate = NULL;
    for (size_t i = 0; i < choice->count; i++) {
        if (!may_match(choice, i, known))
            continue;
        if (candidate)
            return try_each(visit, choice, known);
        candidate = choice->branches[i];
    }
    if (candidate)
        return plw_visit_also(visit, candidate);
    if (!known.tag)
        return try_each(visit, choice, known);
    excuse_members(visit);
    return plw_visit_violate(visit, (plw_violation){.fault = &plw_fault_enum,
                                                    .place = &(plw_place){visit->place, known.tag},
                                                    .offset = known.tag->offset,
                                                    .choice = choice});
}
