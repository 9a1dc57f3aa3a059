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
    const plw_schema *schema = violation->schema;
    const plw_choice *choices[] = {&schema->one_of, &schema->any_of};
    for (size_t i = 0; i < COUNT_OF(choices); i++)
        if (choices[i]->tag_values && plw_str_equal(choices[i]->tag, violation->place->value->name))
            return listed(choices[i]->tag_values, choices[i]->count);
    return listed(schema->allowed->items, schema->allowed->count);
}

const char *violation_reason(const plw_violation *violation) {
    const plw_fault *fault = violation->fault;
    const plw_schema *schema = violation->schema;
    const plw_value *value = violation->place->value;
    plw_str keyword = plw_str_from(fault->keyword);
    if (is_word(keyword, "type"))
        return format("expected %s, found %s", type_names(PLW_TYPE_ANY & ~schema->refused_types),
                      type_names(plw_type_of(value)));
    if (is_word(keyword, "required"))
        return format("the required member %s is missing", quoted(violation->missing));
    if (is_word(keyword, "additionalProperties"))
        return format("the member %s is not allowed", quoted(value->name));
    if (is_word(keyword, "const"))
        return format("expected %s", compact(schema->constant));
    if (is_word(keyword, "enum"))
        return format("expected one of %s", allowed_values(violation));
    if (fault->code == PLW_ERR_RANGE || is_word(keyword, "pattern"))
        return format("%s %s", fault->reason,
                      compact(member(node_of(schema)->value, fault->keyword)));
    return fault->reason;
}

static void add_steps(buffer *pointer, const plw_place *place) {
    if (!place->parent)
        return;
    add_steps(pointer, place->parent);
    const plw_value *parent = place->parent->value;
    buffer_pointer_step(pointer, parent->kind == PLW_OBJECT
                                     ? place->value->name
                                     : plw_str_from(format("%td", place->value - parent->items)));
}

plw_str violation_pointer(const plw_violation *violation) {
    buffer pointer = {0};
    add_steps(&pointer, violation->place);
    return buffer_str(&pointer);
}
