/* Questions about a loaded schema. */
#include "load/graph.h"

#define FEW_CONJUNCTS 32

bool has_bounds(plw_count_rule rule) {
    return rule.min > 0 || rule.has_max;
}

bool has_number_rule(const plw_number_rule *rule) {
    return rule->minimum.size || rule->maximum.size || rule->exclusive_minimum.size ||
           rule->exclusive_maximum.size || rule->multiple_of.size;
}

bool has_string_rule(const plw_string_rule *rule) {
    return has_bounds(rule->length) || rule->pattern || rule->format;
}

unsigned constrained_types(const plw_schema *schema) {
    bool array = has_bounds(schema->item_count) || schema->prefix_count || schema->items ||
                 schema->contains || schema->unique_items || schema->unevaluated_items;
    bool object = has_bounds(schema->member_count) || schema->property_count ||
                  schema->pattern_property_count || schema->additional || schema->required_count ||
                  schema->dependency_count || schema->property_names ||
                  schema->unevaluated_properties;
    return (has_number_rule(&schema->number) ? PLW_TYPE_NUMBER : 0) |
           (has_string_rule(&schema->string) ? PLW_TYPE_STRING : 0) | (array ? PLW_TYPE_ARRAY : 0) |
           (object ? PLW_TYPE_OBJECT : 0);
}

bool asserts_nothing(const plw_schema *schema, unsigned except) {
    return !constrained_types(schema) && !schema->constant && !schema->allowed &&
           !schema->negated && !schema->condition &&
           ((except & EXCEPT_TYPE) || !schema->refused_types) &&
           ((except & EXCEPT_REF) || !schema->ref) &&
           ((except & EXCEPT_ALL_OF) || !schema->all_of_count) &&
           ((except & EXCEPT_CHOICES) || schema->any_of.count + schema->one_of.count == 0);
}

const plw_schema *dereference(const plw_schema *schema) {
    while (schema->ref && asserts_nothing(schema, EXCEPT_REF))
        schema = schema->ref;
    return schema;
}

static void add_all(schema_list *out, const plw_schema *const *schemas, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (schemas[i])
            PUSH(*out, schemas[i]);
}

schema_list applied_in_place(const plw_schema *schema) {
    const plw_schema *others[] = {schema->negated, schema->condition, schema->then,
                                  schema->otherwise};
    schema_list applied = {0};
    add_all(&applied, &schema->ref, 1);
    add_all(&applied, schema->all_of, schema->all_of_count);
    add_all(&applied, schema->any_of.branches, schema->any_of.count);
    add_all(&applied, schema->one_of.branches, schema->one_of.count);
    add_all(&applied, others, COUNT_OF(others));
    for (size_t i = 0; i < schema->dependency_count; i++)
        add_all(&applied, &schema->dependencies[i].schema, 1);
    return applied;
}

schema_list applied_inside(const plw_schema *schema) {
    const plw_schema *others[] = {
        schema->items,          schema->contains,          schema->additional,
        schema->property_names, schema->unevaluated_items, schema->unevaluated_properties};
    schema_list applied = {0};
    add_all(&applied, schema->prefix, schema->prefix_count);
    for (size_t i = 0; i < schema->property_count; i++)
        PUSH(applied, schema->properties[i].schema);
    for (size_t i = 0; i < schema->pattern_property_count; i++)
        PUSH(applied, schema->pattern_properties[i].schema);
    add_all(&applied, others, COUNT_OF(others));
    return applied;
}

/* A few are quicker to search than to hash, and most schemas have one or two. */
static bool is_gathered(schema_list all, plw_map *seen, const plw_schema *schema) {
    if (all.count <= FEW_CONJUNCTS) {
        for (size_t i = 0; i < all.count; i++)
            if (all.items[i] == schema)
                return true;
        return false;
    }
    while (seen->count < all.count)
        map_put(seen, PLW_KEY_OF(all.items[seen->count]), seen);
    return plw_map_get(seen, PLW_KEY_OF(schema));
}

static void add_conjuncts(schema_list *out, plw_map *seen, const plw_schema *schema) {
    if (is_gathered(*out, seen, schema))
        return;
    if (schema->ref)
        add_conjuncts(out, seen, schema->ref);
    for (size_t i = 0; i < schema->all_of_count; i++)
        add_conjuncts(out, seen, schema->all_of[i]);
    PUSH(*out, schema);
}

schema_list conjuncts(const plw_schema *const *schemas, size_t count) {
    schema_list all = {0};
    plw_map seen = {0};
    for (size_t i = 0; i < count; i++)
        add_conjuncts(&all, &seen, schemas[i]);
    plw_map_free(&seen);
    return all;
}

void add_member_schemas(schema_list *out, const plw_schema *object, plw_str name) {
    const plw_schema *declared = property_schema(object, name);
    size_t before = out->count;
    add_all(out, &declared, 1);
    for (size_t i = 0; i < object->pattern_property_count; i++)
        if (plw_pattern_matches(object->pattern_properties[i].pattern, name))
            PUSH(*out, object->pattern_properties[i].schema);
    add_all(out, &object->additional, out->count == before);
}

const plw_schema *item_schema(const plw_schema *array, size_t index) {
    return index < array->prefix_count ? array->prefix[index] : array->items;
}

static const plw_value *array_of(const plw_value *items, size_t count) {
    plw_value *array = NEW(plw_value);
    *array = (plw_value){.kind = PLW_ARRAY, .items = items, .count = count};
    return array;
}

static const plw_value *listed_by_branches(const plw_choice *choice) {
    LIST(plw_value) all = {0};
    for (size_t i = 0; i < choice->count; i++) {
        const plw_value *own = listed_values(choice->branches[i]);
        if (!own)
            return NULL;
        for (size_t k = 0; k < own->count; k++)
            PUSH(all, own->items[k]);
    }
    return choice->count ? array_of(all.items, all.count) : NULL;
}

static const plw_value *shorter(const plw_value *a, const plw_value *b) {
    return !a || (b && b->count < a->count) ? b : a;
}

const plw_value *listed_values(const plw_schema *schema) {
    static const plw_value null = {.kind = PLW_NULL};
    if (schema->constant)
        return array_of(schema->constant, 1);
    if ((possible_types(schema) & ~PLW_TYPE_NULL) == 0)
        return array_of(&null, possible_types(schema) != 0);
    const plw_value *listed =
        shorter(schema->allowed, schema->ref ? listed_values(schema->ref) : NULL);
    for (size_t i = 0; i < schema->all_of_count; i++)
        listed = shorter(listed, listed_values(schema->all_of[i]));
    listed = shorter(listed, listed_by_branches(&schema->any_of));
    return shorter(listed, listed_by_branches(&schema->one_of));
}

const plw_schema *closest_branch(const plw_choice *choice, const plw_value *value) {
    plw_arena scratch;
    plw_arena_init(&scratch);
    return plw_closest_branch(&scratch, choice, value);
}

const plw_schema *property_schema(const plw_schema *schema, plw_str name) {
    for (size_t i = 0; i < schema->property_count; i++)
        if (plw_str_equal(schema->properties[i].name, name))
            return schema->properties[i].schema;
    return NULL;
}

bool is_required(const plw_schema *schema, plw_str name) {
    for (size_t i = 0; i < schema->required_count; i++)
        if (plw_str_equal(schema->required[i], name))
            return true;
    return false;
}

const plw_value *annotation(const plw_schema *schema, const char *name) {
    /* Before 2019-09, a reference with keywords beside it is written as an allOf of one. */
    for (; schema;
         schema = schema->all_of_count == 1 && !schema->ref ? schema->all_of[0] : schema->ref) {
        const plw_value *found = member(node_of(schema)->value, name);
        if (found)
            return found;
    }
    return NULL;
}

bool is_deprecated(const plw_schema *schema) {
    const plw_value *found = annotation(schema, "deprecated");
    /* Before it was a keyword, its value was often the advice on what to use. */
    return found && (found->boolean || found->kind == PLW_STRING);
}
