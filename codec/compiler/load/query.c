/* Questions about a loaded schema. */
#include "load/graph.h"

static const struct {
    const char *name;
    unsigned bits;
} json_types[] = {
    {"object", PLW_TYPE_OBJECT},   {"array", PLW_TYPE_ARRAY},     {"string", PLW_TYPE_STRING},
    {"number", PLW_TYPE_NUMBER},   {"integer", PLW_TYPE_INTEGER}, {"number", PLW_TYPE_FRACTION},
    {"boolean", PLW_TYPE_BOOLEAN}, {"null", PLW_TYPE_NULL},
};

unsigned type_bits(plw_str name) {
    for (size_t i = 0; i < COUNT_OF(json_types); i++)
        if (is_word(name, json_types[i].name))
            return json_types[i].bits;
    return 0;
}

const char *type_names(unsigned types) {
    buffer names = {0};
    for (size_t i = 0; i < COUNT_OF(json_types); i++) {
        if ((types & json_types[i].bits) == json_types[i].bits) {
            buffer_join(&names, " or ", json_types[i].name);
            types &= ~json_types[i].bits;
        }
    }
    return buffer_text(&names);
}

bool has_bounds(plw_count_rule rule) {
    return rule.min > 0 || rule.has_max;
}

bool asserts_nothing(const plw_schema *schema, unsigned except) {
    const plw_number_rule *number = &schema->number;
    bool scalar = schema->constant || schema->allowed || number->minimum.size ||
                  number->maximum.size || number->exclusive_minimum.size ||
                  number->exclusive_maximum.size || has_bounds(schema->string.length) ||
                  schema->string.pattern;
    bool container = has_bounds(schema->item_count) || schema->prefix_count || schema->items ||
                     has_bounds(schema->member_count) || schema->property_count ||
                     schema->required_count || schema->additional;
    return !scalar && !container && ((except & EXCEPT_TYPE) || !schema->refused_types) &&
           ((except & EXCEPT_REF) || !schema->ref) &&
           ((except & EXCEPT_CHOICES) || schema->any_of.count + schema->one_of.count == 0);
}

const plw_schema *dereference(const plw_schema *schema) {
    while (schema->ref && asserts_nothing(schema, EXCEPT_REF))
        schema = schema->ref;
    return schema;
}

schema_list applied_in_place(const plw_schema *schema) {
    schema_list applied = {0};
    if (schema->ref)
        PUSH(applied, schema->ref);
    for (size_t i = 0; i < schema->any_of.count; i++)
        PUSH(applied, schema->any_of.branches[i]);
    for (size_t i = 0; i < schema->one_of.count; i++)
        PUSH(applied, schema->one_of.branches[i]);
    return applied;
}

static unsigned choice_types(const plw_choice *choice) {
    unsigned types = choice->count ? 0 : PLW_TYPE_ANY;
    for (size_t i = 0; i < choice->count; i++)
        types |= possible_types(choice->branches[i]);
    return types;
}

unsigned possible_types(const plw_schema *schema) {
    unsigned types = PLW_TYPE_ANY & ~schema->refused_types;
    if (schema->constant)
        types &= plw_type_of(schema->constant);
    if (schema->allowed) {
        unsigned listed = 0;
        for (size_t i = 0; i < schema->allowed->count; i++)
            listed |= plw_type_of(&schema->allowed->items[i]);
        types &= listed;
    }
    if (schema->ref)
        types &= possible_types(schema->ref);
    return types & choice_types(&schema->any_of) & choice_types(&schema->one_of);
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

const plw_value *annotation(const plw_schema *schema, const char *keyword) {
    for (; schema; schema = schema->ref) {
        const plw_value *found = member(node_of(schema)->value, keyword);
        if (found)
            return found;
    }
    return NULL;
}
