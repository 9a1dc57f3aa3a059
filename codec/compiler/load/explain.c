#include "load/explain.h"

#define MOST_LISTED 12

static const char *listed(const plw_value *values, size_t count) {
    buffer list = {0};
    for (size_t i = 0; i < count && i < MOST_LISTED; i++)
        buffer_join(&list, ", ", compact(&values[i]));
    if (count > MOST_LISTED)
        buffer_puts(&list, format(" and %zu more", count - MOST_LISTED));
    return buffer_text(&list);
}

static const char *allowed_values(const plw_violation *violation) {
    const plw_choice *choice = violation->choice;
    if (!choice)
        return listed(violation->schema->allowed->items, violation->schema->allowed->count);
    LIST(plw_value) tags = {0};
    plw_map *seen = pool_map();
    for (const plw_value *own = choice->tag_values; own < choice->tag_values + choice->count; own++)
        for (size_t i = 0; i < own->count; i++)
            if (pool_map_add(seen, plw_str_from(compact(&own->items[i]))))
                PUSH(tags, own->items[i]);
    return listed(tags.items, tags.count);
}

const char *violation_keyword(const plw_violation *violation) {
    const plw_value *written = node_of(violation->schema)->value;
    const char *name = violation->fault->keyword;
    const plw_value *own = member(written, name);
    if (is_word(plw_str_from(name), "items") && own && own->kind == PLW_ARRAY)
        return "additionalItems";
    bool older = violation->needed_by.data && !plw_value_member(own, violation->needed_by);
    return older ? "dependencies" : name;
}

/* The value of the keyword that was broken. In draft 4 an exclusive bound has another's. */
static const char *broken_bound(const plw_violation *violation) {
    const plw_value *written = node_of(violation->schema)->value;
    plw_str name = plw_str_from(violation->fault->keyword);
    const plw_value *bound = plw_value_member(written, name);
    if (bound->kind == PLW_BOOLEAN)
        bound = member(written, is_word(name, "exclusiveMinimum") ? "minimum" : "maximum");
    return compact(bound);
}

const char *violation_reason(const plw_violation *violation) {
    const plw_fault *fault = violation->fault;
    const plw_schema *schema = violation->schema;
    const plw_value *value = violation->place->value;
    plw_str name = plw_str_from(fault->keyword);
    if (is_word(name, "type"))
        return format("expected %s, found %s", type_names(PLW_TYPE_ANY & ~schema->refused_types),
                      type_names(plw_type_of(value)));
    if (is_word(name, "required"))
        return format("the required member %s is missing", quoted(violation->missing));
    if (is_word(name, "dependentRequired"))
        return format("the member %s is missing, which %s needs", quoted(violation->missing),
                      quoted(violation->needed_by));
    if (is_among(name, "additionalProperties unevaluatedProperties"))
        return format("the member %s is not allowed", quoted(value->name));
    if (is_word(name, "propertyNames"))
        return format("the name %s is not allowed", quoted(value->name));
    if (is_word(name, "const"))
        return format("expected %s", compact(schema->constant));
    if (is_word(name, "enum"))
        return format("expected one of %s", allowed_values(violation));
    if (is_word(name, "multipleOf"))
        return format("not a multiple of %s", broken_bound(violation));
    if (fault->code == PLW_ERR_RANGE || is_among(name, "pattern format"))
        return format("%s %s", fault->reason, broken_bound(violation));
    return fault->reason;
}

static void add_steps(buffer *pointer, const plw_place *place) {
    if (!place->parent)
        return;
    add_steps(pointer, place->parent);
    const plw_value *parent = place->parent->value;
    buffer_pointer_step(pointer, step_name(parent, (size_t)(place->value - parent->items)));
}

plw_str violation_pointer(const plw_violation *violation) {
    buffer pointer = {0};
    add_steps(&pointer, violation->place);
    return buffer_str(&pointer);
}
