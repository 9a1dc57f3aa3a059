/* What can be told of a formula without a search. */
#include "diff/logic/budget.h"
#include "diff/logic/formula.h"

#include "plugwire/internal/number.h"
#include "plugwire/internal/text.h"

#define BYTES_A_STEP 16

static const formula *shape_of(const plw_value *container) {
    formula_list parts = {0};
    PUSH(parts, f_kind(container->kind));
    PUSH(parts, f_not(f_size(container->kind, container->count + 1)));
    for (size_t i = 0; i < container->count; i++) {
        const plw_value *inside = &container->items[i];
        PUSH(parts, container->kind == PLW_ARRAY ? f_item(i, f_equals(inside))
                                                 : f_member(inside->name, f_equals(inside)));
    }
    return f_all(parts);
}

const formula *expansion_of(const formula *f) {
    if (f->negated)
        return f_not(expansion_of(f_not(f)));
    if (!f->notes->expansion)
        f->notes->expansion =
            f->op == F_LATER ? f->expand(f->context) : shape_of(f->values.items[0]);
    return f->notes->expansion;
}

static bool is_listed(value_list values, const plw_value *value) {
    if (value->kind >= PLW_ARRAY)
        return plw_value_equal(value, values.items[0]);
    for (size_t low = 0, high = values.count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = scalar_order(value, values.items[middle]);
        if (order == 0)
            return true;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return false;
}

static bool has_items(const formula *f, const plw_value *array) {
    uint64_t matches = 0;
    for (uint64_t i = f->index; i < array->count && matches < f->least; i++)
        matches += holds(f->inner, &array->items[i]);
    return matches >= f->least;
}

static bool has_repeats(const plw_value *array) {
    static const plw_schema unique = {.unique_items = true};
    budget_spend(array->count);
    return !validate_value(&unique, array, NULL, NULL);
}

static bool has_members(const formula *f, const plw_value *object) {
    for (size_t i = 0; i < object->count; i++)
        if (holds(f->names, name_value(object->items[i].name)) &&
            holds(f->inner, &object->items[i]))
            return true;
    return false;
}

static bool atom_holds(const formula *f, const plw_value *value) {
    budget_spend((value->text.size + value->count) / BYTES_A_STEP);
    switch (f->op) {
    case F_LISTED:
        return is_listed(f->values, value);
    case F_AT_LEAST:
        return plw_number_compare(value->text, f->number) >= 0;
    case F_ABOVE:
        return plw_number_compare(value->text, f->number) > 0;
    case F_MULTIPLE:
        return plw_number_is_multiple(value->text, f->number);
    case F_SIZE:
        return (value->kind == PLW_STRING ? plw_utf8_length(value->text) : value->count) >=
               f->least;
    case F_PATTERN:
        return plw_pattern_matches(f->pattern, value->text);
    case F_FORMAT:
        return plw_format_matches(f->format, value->text);
    case F_ITEM:
        return f->index < value->count && holds(f->inner, &value->items[f->index]);
    case F_ITEMS:
        return has_items(f, value);
    case F_REPEATS:
        return has_repeats(value);
    case F_MEMBER:
        value = plw_value_member(value, f->name->text);
        return value && holds(f->inner, value);
    case F_MEMBERS:
        return has_members(f, value);
    case F_INVALID:
        return !validate_value(f->schema, value, NULL, NULL);
    default:
        return true;
    }
}

bool holds(const formula *f, const plw_value *value) {
    if (f->negated)
        return !holds(f_not(f), value);
    budget_spend(1);
    if (f->notes->last_value == value)
        return f->notes->last_held;
    bool held = true;
    if (f->op == F_ALL) {
        for (size_t i = 0; held && i < f->parts.count; i++)
            held = holds(f->parts.items[i], value);
    } else if (f->op == F_LATER) {
        held = holds(expansion_of(f), value);
    } else {
        held = value->kind == f->kind && atom_holds(f, value);
    }
    f->notes->last_value = value;
    f->notes->last_held = held;
    return held;
}

const formula *for_kind(const formula *f, plw_kind kind) {
    if (f->negated)
        return f_not(for_kind(f_not(f), kind));
    if (f->op == F_LATER)
        return f;
    if (f->op != F_ALL)
        return f->kind != kind ? f_false() : f->op == F_KIND ? f_true() : f;
    if (!f->notes->for_kind[kind]) {
        formula_list parts = {NEW_ARRAY(const formula *, f->parts.count), f->parts.count};
        for (size_t i = 0; i < parts.count; i++)
            parts.items[i] = for_kind(f->parts.items[i], kind);
        budget_spend(parts.count);
        f->notes->for_kind[kind] = f_all(parts);
    }
    return f->notes->for_kind[kind];
}

const formula *confinement(const formula *literal) {
    if (literal->op != F_MEMBER || !literal->negated)
        return NULL;
    formula_list parts = conjuncts_of(f_not(literal->inner));
    for (size_t i = 0; i < parts.count; i++)
        if (parts.items[i]->op == F_LISTED && !parts.items[i]->negated)
            return parts.items[i];
    return NULL;
}

static bool share_a_value(const formula *a, const formula *b) {
    if (a->values.count > b->values.count)
        return share_a_value(b, a);
    for (size_t i = 0; i < a->values.count; i++)
        if (holds(b, a->values.items[i]))
            return true;
    return false;
}

static bool asks_for(formula_list parts, const plw_value *name) {
    for (size_t i = 0; i < parts.count; i++)
        if (parts.items[i]->op == F_MEMBER && parts.items[i]->name == name &&
            !parts.items[i]->negated)
            return true;
    return false;
}

/* Whether they confine that member to values that `allowed` does not list. */
static bool ask_for_another(formula_list parts, const plw_value *name, const formula *allowed) {
    for (size_t i = 0; i < parts.count; i++) {
        const formula *part = parts.items[i];
        const formula *own = part->op == F_MEMBER && part->name == name ? confinement(part) : NULL;
        if (own && !share_a_value(own, allowed))
            return true;
    }
    return false;
}

bool tags_differ(const formula *a, const formula *b) {
    formula_list ours = conjuncts_of(a);
    formula_list theirs = conjuncts_of(b);
    for (size_t i = 0; i < ours.count; i++) {
        const formula *allowed = confinement(ours.items[i]);
        const plw_value *name = allowed ? ours.items[i]->name : NULL;
        if (name && ask_for_another(theirs, name, allowed) &&
            (asks_for(theirs, name) || asks_for(ours, name)))
            return true;
    }
    return false;
}

const formula *without_members(const formula *f, const formula *absent) {
    if (f->negated)
        return f_not(without_members(f_not(f), absent));
    if (f->op != F_ALL)
        return f->op == F_MEMBER && holds(absent, f->name) ? f_false() : f;
    if (f->notes->last_absent != absent) {
        formula_list parts = {NEW_ARRAY(const formula *, f->parts.count), f->parts.count};
        for (size_t i = 0; i < parts.count; i++)
            parts.items[i] = without_members(f->parts.items[i], absent);
        f->notes->last_absent = absent;
        f->notes->last_without = f_all(parts);
    }
    return f->notes->last_without;
}
