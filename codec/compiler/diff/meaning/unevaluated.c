/* `unevaluatedProperties` and `unevaluatedItems`, in terms of the other keywords: each member or
 * item satisfies the subschema, unless a schema that applies has a keyword for it. */
#include "diff/meaning/meaning.h"

/* The formula doubles with each pattern or `contains` that applies only sometimes. */
#define MOST_OPTIONAL_COVERS 10

/* Members whose names, or items whose values, satisfy `these` are evaluated when `when` holds. */
typedef struct cover {
    const formula *when;
    const formula *these;
} cover;

typedef struct coverage {
    plw_kind kind;
    const formula *refused; /* What the keyword's subschema refuses. */
    application_list applying;
    const formula *always; /* The covers without a condition. */
    LIST(cover) optional;
} coverage;

static bool evaluates_all(const plw_schema *schema, const plw_schema *asking, plw_kind kind) {
    if (kind == PLW_ARRAY)
        return schema->items || (schema != asking && schema->unevaluated_items);
    return schema->additional || (schema != asking && schema->unevaluated_properties);
}

static void add_cover(coverage *all, const formula *when, const formula *these) {
    if (when == f_true()) {
        all->always = f_or(all->always, these);
        return;
    }
    for (size_t i = 0; i < all->optional.count; i++) {
        if (all->optional.items[i].these == these) {
            all->optional.items[i].when = f_or(all->optional.items[i].when, when);
            return;
        }
    }
    PUSH(all->optional, ((cover){when, these}));
}

/* That all the rest is fine, with the help of the optional covers from `first` on. */
static const formula *rest_is_fine(const coverage *all, size_t from_item, const formula *covered,
                                   size_t first) {
    if (first == all->optional.count)
        return f_not(all->kind == PLW_ARRAY ? f_items(from_item, f_unless(all->refused, covered), 1)
                                            : f_members(f_not(covered), all->refused));
    cover next = all->optional.items[first];
    return f_or(
        rest_is_fine(all, from_item, covered, first + 1),
        f_and(next.when, rest_is_fine(all, from_item, f_or(covered, next.these), first + 1)));
}

static const formula *items_are_fine(const coverage *all) {
    formula_list ways = {0};
    for (size_t i = 0; i < all->applying.count; i++) {
        application own = all->applying.items[i];
        if (i == 0 || own.schema->prefix_count)
            PUSH(ways,
                 f_and(own.when, rest_is_fine(all, own.schema->prefix_count, all->always, 0)));
    }
    return f_any(ways);
}

static bool has_keyword_for(const plw_schema *schema, plw_str name) {
    schema_list own = {0};
    add_member_schemas(&own, schema, name);
    return own.count > 0;
}

static const formula *member_is_fine(const coverage *all, plw_str name) {
    formula_list ways = {0};
    PUSH(ways, f_not(f_member(name, all->refused)));
    for (size_t i = 0; i < all->applying.count; i++)
        if (has_keyword_for(all->applying.items[i].schema, name))
            PUSH(ways, all->applying.items[i].when);
    return f_any(ways);
}

static const formula *members_are_fine(const coverage *all, const formula *waived) {
    value_list names = {0};
    formula_list parts = {0};
    plw_map *seen = pool_map();
    for (size_t i = 0; i < all->applying.count; i++) {
        const plw_schema *schema = all->applying.items[i].schema;
        for (size_t k = 0; k < schema->property_count; k++) {
            plw_str name = schema->properties[k].name;
            if (pool_map_add(seen, name) && !holds(waived, name_value(name))) {
                PUSH(names, name_value(name));
                PUSH(parts, member_is_fine(all, name));
            }
        }
    }
    PUSH(parts, rest_is_fine(all, 0, f_or(f_or(f_among(names), waived), all->always), 0));
    return f_all(parts);
}

const formula *unevaluated_formula(view *seen, const plw_schema *schema, plw_kind kind) {
    const plw_schema *subschema =
        kind == PLW_ARRAY ? schema->unevaluated_items : schema->unevaluated_properties;
    coverage all = {
        kind, f_not(submeaning(seen, subschema)), applications_of(seen, schema), f_false(), {0}};
    formula_list ways = {0};
    for (size_t i = 0; i < all.applying.count; i++) {
        application own = all.applying.items[i];
        if (evaluates_all(own.schema, schema, kind))
            PUSH(ways, own.when);
        if (kind == PLW_ARRAY && own.schema->contains_evaluates)
            add_cover(&all, own.when, meaning_of(own.schema->contains));
        for (size_t k = 0; kind == PLW_OBJECT && k < own.schema->pattern_property_count; k++)
            add_cover(&all, own.when, f_pattern(own.schema->pattern_properties[k].pattern));
    }
    if (all.optional.count > MOST_OPTIONAL_COVERS)
        return f_not(f_invalid(kind, schema));
    PUSH(ways, kind == PLW_ARRAY
                   ? items_are_fine(&all)
                   : members_are_fine(&all, waived_names(seen, "unevaluatedProperties")));
    return f_any(ways);
}

bool is_evaluated(view *seen, const plw_schema *schema, const plw_value *container, size_t index) {
    application_list applying = applications_of(seen, schema);
    const plw_value *inside = &container->items[index];
    for (size_t i = 0; i < applying.count; i++) {
        const plw_schema *own = applying.items[i].schema;
        bool covers = container->kind == PLW_OBJECT
                          ? has_keyword_for(own, inside->name)
                          : index < own->prefix_count || (own->contains_evaluates &&
                                                          holds(meaning_of(own->contains), inside));
        if ((covers || evaluates_all(own, schema, container->kind)) &&
            holds(applying.items[i].when, container))
            return true;
    }
    return container->kind == PLW_OBJECT &&
           holds(waived_names(seen, "unevaluatedProperties"), name_value(inside->name));
}
