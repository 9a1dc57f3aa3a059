/* Finds the vectors that a codec on doubles cannot be expected to get right. */
#include "samples/search.h"

#include "plugwire/internal/number.h"

static bool is_rounded(plw_str number) {
    static const plw_str largest = PLW_STR_INIT("9007199254740991");
    plw_str size = number;
    take_prefix(&size, "-");
    return number.size &&
           (!plw_number_survives_double(number) || plw_number_compare(size, largest) > 0);
}

/* Whether doubles could judge this number otherwise. */
static bool is_delicate(const plw_number_rule *rule, plw_str number) {
    const plw_str bounds[] = {rule->minimum, rule->exclusive_minimum, rule->maximum,
                              rule->exclusive_maximum};
    double value;
    double bound;
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        if (is_rounded(bounds[i]) && plw_number_to_double(number, &value) &&
            (plw_number_to_double(bounds[i], &bound) ? bound : 0) == value)
            return true;
    return rule->multiple_of.size && !plw_number_is_integer(rule->multiple_of);
}

/* With all that they may apply to the same value. */
static schema_list widened(schema_list schemas) {
    schema_list all = {0};
    plw_map *seen = pool_map();
    for (size_t i = 0; i < schemas.count; i++)
        if (pool_map_add(seen, PLW_KEY_OF(schemas.items[i])))
            PUSH(all, schemas.items[i]);
    for (size_t i = 0; i < all.count; i++) {
        schema_list more = applied_in_place(all.items[i]);
        for (size_t k = 0; k < more.count; k++)
            if (pool_map_add(seen, PLW_KEY_OF(more.items[k])))
                PUSH(all, more.items[k]);
    }
    return all;
}

static schema_list of_child(schema_list schemas, const plw_value *parent, size_t index) {
    schema_list inner = {0};
    for (size_t i = 0; i < schemas.count; i++) {
        const plw_schema *own = schemas.items[i];
        const plw_schema *others[] = {own->unevaluated_properties, item_schema(own, index),
                                      own->contains, own->unevaluated_items};
        if (parent->kind == PLW_OBJECT)
            add_member_schemas(&inner, own, parent->items[index].name);
        for (size_t k = 0; k < COUNT_OF(others); k++)
            if (others[k] && (k == 0) == (parent->kind == PLW_OBJECT))
                PUSH(inner, others[k]);
    }
    return inner;
}

static bool needs_exactness(schema_list schemas, const plw_value *value) {
    schemas = schemas.count ? widened(schemas) : schemas;
    for (size_t i = 0; value->kind == PLW_NUMBER && i < schemas.count; i++)
        if (is_delicate(&schemas.items[i]->number, value->text))
            return true;
    for (size_t i = 0; i < value->count; i++)
        if (needs_exactness(of_child(schemas, value, i), &value->items[i]))
            return true;
    return value->kind == PLW_NUMBER && is_rounded(value->text);
}

bool has_delicate_rules(const graph *schemas) {
    for (size_t i = 0; i < schemas->nodes.count; i++) {
        const plw_number_rule *rule = &schemas->nodes.items[i]->schema.number;
        if (is_delicate(rule, PLW_STR("0")) || is_rounded(rule->minimum) ||
            is_rounded(rule->maximum) || is_rounded(rule->exclusive_minimum) ||
            is_rounded(rule->exclusive_maximum))
            return true;
    }
    return false;
}

bool needs_exact_numbers(const plw_schema *schema, const plw_value *value) {
    return needs_exactness((schema_list){&schema, schema != NULL}, value);
}
