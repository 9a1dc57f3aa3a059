/* Decides which C shape a schema has. One that has none stays raw, and the validator checks it. */
#include "model/model.h"

#include "plugwire/internal/number.h"

const plw_choice *only_choice(const plw_schema *schema) {
    if ((schema->any_of.count > 0) == (schema->one_of.count > 0))
        return NULL;
    return schema->any_of.count ? &schema->any_of : &schema->one_of;
}

/* Other keywords may rule out some of the listed values. */
static shape_kind classify_listed(shape *target) {
    const plw_schema *schema = target->schema;
    const plw_value *values = schema->constant ? schema->constant : schema->allowed->items;
    size_t count = schema->constant ? 1 : schema->allowed->count;
    plw_map *seen = pool_map();
    bool all_strings = true;
    for (size_t i = 0; i < count; i++) {
        const char *text = compact(&values[i]);
        if (plw_validate(schema, &values[i], NULL, NULL) &&
            pool_map_add(seen, plw_str_from(text))) {
            all_strings &= values[i].kind == PLW_STRING;
            target->constant = text;
            PUSH(target->fields, ((field){.label = values[i].text}));
        }
    }
    if (target->fields.count > 1 && all_strings)
        return SHAPE_ENUM;
    shape_kind kind = target->fields.count == 1 ? SHAPE_CONST : SHAPE_RAW;
    target->fields.count = 0;
    return kind;
}

/* The reader tells types apart by their first character, so all numbers are one type to it. */
static unsigned as_read(unsigned types) {
    return types & PLW_TYPE_NUMBER ? types | PLW_TYPE_NUMBER : types;
}

static shape_kind classify_choice(const shape *target) {
    const plw_choice *choice = only_choice(target->schema);
    if (!choice || !asserts_nothing(target->schema, EXCEPT_TYPE | EXCEPT_CHOICES))
        return SHAPE_RAW;
    bool tagged = choice->tag_required;
    for (size_t i = 0; tagged && i < choice->count; i++) {
        tagged = choice->tag_values[i].count == 1;
        for (size_t k = 0; tagged && k < i; k++)
            tagged = !plw_value_equal(&choice->tag_values[i], &choice->tag_values[k]);
    }
    if (tagged && (possible_types(target->schema) & target->types) == PLW_TYPE_OBJECT)
        return SHAPE_TAG_UNION;
    unsigned taken = 0;
    for (size_t i = 0; i < choice->count; i++) {
        unsigned types = possible_types(choice->branches[i]);
        if (types == 0 || (types & ~target->types) || (as_read(types) & taken))
            return SHAPE_RAW;
        taken |= as_read(types);
    }
    return SHAPE_TYPE_UNION;
}

static bool is_never_negative(const plw_number_rule *rule) {
    return (rule->minimum.size && plw_number_compare(rule->minimum, PLW_STR("0")) >= 0) ||
           (rule->exclusive_minimum.size &&
            plw_number_compare(rule->exclusive_minimum, PLW_STR("0")) >= 0);
}

static shape_kind classify_typed(shape *target) {
    switch (target->types) {
    case 0:
    case PLW_TYPE_ANY:
        return SHAPE_RAW;
    case PLW_TYPE_NULL:
        target->constant = "null";
        return SHAPE_CONST;
    case PLW_TYPE_BOOLEAN:
        return SHAPE_BOOL;
    case PLW_TYPE_INTEGER:
        return is_never_negative(&target->schema->number) ? SHAPE_UINT : SHAPE_INT;
    case PLW_TYPE_NUMBER:
        return SHAPE_DOUBLE;
    case PLW_TYPE_STRING:
        return SHAPE_STRING;
    case PLW_TYPE_ARRAY:
        return target->schema->prefix_count ? SHAPE_TUPLE : SHAPE_ARRAY;
    case PLW_TYPE_OBJECT:
        return SHAPE_OBJECT;
    default:
        return SHAPE_TYPE_UNION;
    }
}

void classify(shape *target) {
    const plw_schema *schema = target->schema;
    if (schema->all_of_count || schema->negated || schema->condition || schema->contains ||
        schema->unique_items || schema->unevaluated_items || schema->pattern_property_count ||
        schema->dependency_count || schema->property_names || schema->unevaluated_properties)
        target->kind = SHAPE_RAW;
    else if (schema->constant || schema->allowed)
        target->kind = classify_listed(target);
    else if (schema->any_of.count || schema->one_of.count)
        target->kind = classify_choice(target);
    else
        target->kind = schema->ref ? SHAPE_RAW : classify_typed(target);
    target->checked = target->kind == SHAPE_RAW && !asserts_nothing(schema, 0);
}
