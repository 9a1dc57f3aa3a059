/* Decides which C shape a view has, and whether the validator must check it besides. */
#include "model/model.h"

#include "plugwire/internal/number.h"

/* One schema for the whole view. A part brings its bases along, so those are left out. */
static void add_guard(shape *target, graph *schemas) {
    view subject = target->view;
    schema_list needed = {0};
    plw_map *covered = pool_map();
    for (size_t i = subject.parts.count; i > 0; i--) {
        const plw_schema *part = subject.parts.items[i - 1];
        if (plw_map_get(covered, PLW_KEY_OF(part)))
            continue;
        PUSH(needed, part);
        schema_list bases = conjuncts(&part, 1);
        for (size_t k = 0; k < bases.count; k++)
            pool_map_add(covered, PLW_KEY_OF(bases.items[k]));
    }
    if (needed.count == 1 && possible_types(needed.items[0]) == subject.types)
        target->guard = needed.items[0];
    else if (needed.count)
        target->guard = &graph_all_of(schemas, needed.items, needed.count, subject.types)->schema;
}

static bool holds_exactly(shape_kind kind, plw_str number) {
    int64_t whole;
    uint64_t natural;
    return kind == SHAPE_INT    ? plw_number_to_int(number, &whole)
           : kind == SHAPE_UINT ? plw_number_to_uint(number, &natural)
                                : plw_number_survives_double(number);
}

static shape_kind number_kind(const shape *target, unsigned types) {
    if (types != PLW_TYPE_INTEGER)
        return SHAPE_DOUBLE;
    return is_never_negative(&target->rules.number) ? SHAPE_UINT : SHAPE_INT;
}

/* Other keywords may rule out some of the listed values. */
static shape_kind classify_listed(shape *target, const plw_value *listed) {
    valid_values values = target->values = view_values(target->view, listed);
    unsigned types = 0;
    for (size_t i = 0; i < values.count; i++)
        types |= plw_type_of(values.items[i]);
    if (values.count <= 1)
        return values.count ? SHAPE_CONST : SHAPE_RAW;
    if (!is_one_type(types)) {
        target->view.types = types;
        return SHAPE_TYPE_UNION;
    }
    for (size_t i = 0; types == PLW_TYPE_STRING && i < values.count; i++)
        PUSH(target->fields, ((field){.label = values.items[i]->text}));
    if (!(types & PLW_TYPE_NUMBER))
        return types == PLW_TYPE_STRING    ? SHAPE_ENUM
               : types == PLW_TYPE_BOOLEAN ? SHAPE_BOOL
                                           : SHAPE_RAW;
    for (size_t i = 0; i < values.count; i++)
        if (!holds_exactly(number_kind(target, types), values.items[i]->text))
            return SHAPE_RAW;
    return number_kind(target, types);
}

static bool types_differ(view subject, const plw_choice *choice) {
    unsigned taken = 0;
    for (size_t i = 0; i < choice->count; i++) {
        unsigned types = as_read(possible_types(choice->branches[i]) & subject.types);
        if (types & taken)
            return false;
        taken |= types;
    }
    return true;
}

static unsigned described_by(const plw_schema *schema, bool branches_too) {
    schema_list parts = conjuncts(&schema, 1);
    unsigned types = 0;
    for (size_t i = 0; i < parts.count; i++) {
        const plw_schema *part = parts.items[i];
        const plw_schema *others = part->additional;
        if (part->prefix_count || (part->items && !asserts_nothing(part->items, 0)))
            types |= PLW_TYPE_ARRAY;
        if (part->property_count || part->pattern_property_count ||
            (others && !asserts_nothing(others, 0) && possible_types(others)))
            types |= PLW_TYPE_OBJECT;
        for (size_t k = 0; branches_too && k < part->any_of.count; k++)
            types |= described_by(part->any_of.branches[k], true);
        for (size_t k = 0; branches_too && k < part->one_of.count; k++)
            types |= described_by(part->one_of.branches[k], true);
    }
    return types & possible_types(schema);
}

unsigned described_types(view subject) {
    unsigned types = 0;
    for (size_t i = 0; i < subject.parts.count; i++)
        types |= described_by(subject.parts.items[i], true);
    return types & subject.types;
}

/* Branches that only say which of the declared members go together are no reason for a union. */
static bool adds_structure(view subject, const plw_choice *choice) {
    size_t declared = view_member_names(subject).count;
    bool described = false;
    for (size_t i = 0; i < subject.parts.count; i++)
        described |= (described_by(subject.parts.items[i], false) & subject.types) != 0;
    for (size_t i = 0; i < choice->count; i++) {
        const plw_schema *branch = choice->branches[i];
        if (!(described_by(branch, true) & subject.types))
            continue;
        view merged = view_narrowed(view_deciding(subject, choice), subject.types, branch);
        if (!described || (subject.types == PLW_TYPE_OBJECT &&
                           (view_member_names(merged).count > declared ||
                            view_open_choices(merged).count >= view_open_choices(subject).count)))
            return true;
    }
    return false;
}

static shape_kind classify_typed(shape *target) {
    static const plw_value null = {.kind = PLW_NULL};
    static const plw_value only_null = {.kind = PLW_ARRAY, .items = &null, .count = 1};
    unsigned types = target->view.types;
    if (!is_one_type(types))
        return types != PLW_TYPE_ANY || described_types(target->view) ? SHAPE_TYPE_UNION
                                                                      : SHAPE_RAW;
    switch (types) {
    case PLW_TYPE_NULL:
        return classify_listed(target, &only_null);
    case PLW_TYPE_BOOLEAN:
        return SHAPE_BOOL;
    case PLW_TYPE_STRING:
        return SHAPE_STRING;
    case PLW_TYPE_ARRAY:
        return view_prefix_count(target->view) ? SHAPE_TUPLE : SHAPE_ARRAY;
    case PLW_TYPE_OBJECT:
        return SHAPE_OBJECT;
    default:
        return number_kind(target, types);
    }
}

static shape_kind find_kind(shape *target, choice_list open) {
    view subject = target->view;
    if (subject.types == 0)
        return SHAPE_RAW;
    if (view_listed(subject, false))
        return classify_listed(target, view_listed(subject, false));
    for (size_t i = 0; i < open.count; i++) {
        target->choice = open.items[i];
        if (view_is_tagged(subject, target->choice))
            return SHAPE_TAG_UNION;
        if (types_differ(subject, target->choice))
            return SHAPE_TYPE_UNION;
    }
    for (size_t i = 0; i < open.count && is_one_type(subject.types); i++) {
        target->choice = open.items[i];
        if (adds_structure(subject, target->choice))
            return SHAPE_MATCH_UNION;
    }
    target->choice = NULL;
    const plw_value *listed = view_listed(subject, true);
    return listed ? classify_listed(target, listed) : classify_typed(target);
}

/* Whether the part has a keyword that the code for a shape of this kind does not check. */
static bool outruns(const plw_schema *part, shape_kind kind) {
    if (part->negated || part->then || part->otherwise || part->constant || part->allowed)
        return true;
    if (kind == SHAPE_OBJECT)
        return part->pattern_property_count || part->dependency_count || part->property_names ||
               part->unevaluated_properties;
    return (kind == SHAPE_ARRAY || kind == SHAPE_TUPLE) &&
           (part->contains || part->unique_items || part->unevaluated_items);
}

/* A union hands all its parts down to its branches, but only one of its choices. */
static bool needs_guard(const shape *target, choice_list open, bool lossy) {
    if (is_union(target))
        return target->choice &&
               (open.count > 1 || (target->kind == SHAPE_MATCH_UNION &&
                                   view_is_exclusive(target->view, target->choice)));
    if (target->kind == SHAPE_CONST || target->kind == SHAPE_ENUM)
        return false;
    for (size_t i = 0; i < target->view.parts.count; i++)
        if (outruns(target->view.parts.items[i], target->kind))
            return true;
    return target->kind == SHAPE_RAW || open.count > 0 || lossy;
}

void classify(shape *target, graph *schemas) {
    choice_list open = view_open_choices(target->view);
    bool lossy;
    target->rules = view_rules(target->view, &lossy);
    target->kind = find_kind(target, open);
    if (needs_guard(target, open, lossy))
        add_guard(target, schemas);
}

void classify_as_raw(shape *target, graph *schemas) {
    target->kind = SHAPE_RAW;
    add_guard(target, schemas);
}
