/* What the theories share. */
#include "diff/logic/theories.h"

bool settles(solution *so_far, solution next) {
    if (next.value || (next.obstacle && !so_far->obstacle))
        *so_far = next;
    if (!so_far->value && budget_obstacle())
        so_far->obstacle = budget_obstacle();
    return so_far->value || budget_obstacle();
}

size_range size_range_of(const formula *literals) {
    formula_list parts = conjuncts_of(literals);
    size_range sizes = {0, UINT64_MAX};
    for (size_t i = 0; i < parts.count; i++) {
        const formula *part = parts.items[i];
        if (part->op == F_SIZE && !part->negated && part->least > sizes.least)
            sizes.least = part->least;
        if (part->op == F_SIZE && part->negated && part->least <= sizes.most)
            sizes.most = part->least - 1;
    }
    return sizes;
}

solution scalar_solution(plw_kind kind, plw_str text) {
    plw_value *value = NEW(plw_value);
    *value = (plw_value){.kind = kind, .text = text};
    budget_spend(4 + text.size / 8);
    return (solution){value, NULL};
}

/* Values share their parts, so one that took few steps to make may still be huge. */
static bool fits(const plw_value *value, unsigned depth, size_t *size) {
    *size += 1 + value->name.size + value->text.size;
    if (*size > MAX_WITNESS_SIZE || (value->kind >= PLW_ARRAY && depth == PLW_DEFAULT_MAX_DEPTH))
        return false;
    budget_spend(1);
    for (size_t i = 0; i < value->count; i++)
        if (!fits(&value->items[i], depth + 1, size))
            return false;
    return true;
}

solution container_solution(plw_kind kind, const plw_value *items, size_t count) {
    plw_value *value = NEW(plw_value);
    size_t size = 0;
    *value = (plw_value){.kind = kind, .items = items, .count = count};
    budget_spend(4 + 4 * count);
    return fits(value, 0, &size) ? (solution){value, NULL} : TOO_LARGE;
}

const plw_value *plain_name(size_t serial) {
    return name_value(plw_str_from(serial ? format("x%zu", serial + 1) : "x"));
}
