/* The validator's tables, for the schemas that have no C shape. */
#include "emit/emit.h"

static const char *address_of(const plw_schema *schema) {
    return format("&schema_%zu", node_of(schema)->index);
}

static void need(tables *state, const plw_schema *schema) {
    if (schema && pool_map_add(state->emitted, PLW_KEY_OF(schema)))
        PUSH(state->schemas, schema);
}

static void need_all(tables *state, const plw_schema *const *schemas, size_t count) {
    for (size_t i = 0; i < count; i++)
        need(state, schemas[i]);
}

static void need_children(tables *state, const plw_schema *schema) {
    need(state, schema->ref);
    need(state, schema->items);
    need(state, schema->additional);
    need_all(state, schema->prefix, schema->prefix_count);
    need_all(state, schema->any_of.branches, schema->any_of.count);
    need_all(state, schema->one_of.branches, schema->one_of.count);
    for (size_t i = 0; i < schema->property_count; i++)
        need(state, schema->properties[i].schema);
}

static const char *emit_values(tables *state, const plw_value *values, size_t count) {
    static const char *const kinds[] = {"PLW_NULL",   "PLW_BOOLEAN", "PLW_NUMBER",
                                        "PLW_STRING", "PLW_ARRAY",   "PLW_OBJECT"};
    const char **items = NEW_ARRAY(const char *, count);
    for (size_t i = 0; i < count; i++) {
        const plw_value *value = &values[i];
        const char *children = emit_values(state, value->items, value->count);
        items[i] = format("{.name = %s, .kind = %s, .boolean = %d, .text = %s, .items = %s, "
                          ".count = %zu}",
                          c_str_init(value->name), kinds[value->kind], value->boolean,
                          c_str_init(value->text), children, value->count);
    }
    return emit_array(state, "plw_value", items, count);
}

static const char *emit_addresses(tables *state, const plw_schema *const *schemas, size_t count) {
    const char **items = NEW_ARRAY(const char *, count);
    for (size_t i = 0; i < count; i++)
        items[i] = address_of(schemas[i]);
    return emit_array(state, "plw_schema *const", items, count);
}

static const char *choice(tables *state, const plw_choice *among) {
    const char *branches = emit_addresses(state, among->branches, among->count);
    const char *values =
        emit_values(state, among->tag_values, among->tag_values ? among->count : 0);
    return format("{%s, %zu, %s, %s}", branches, among->count, c_str_init(among->tag), values);
}

typedef LIST(const char *) member_list;

static void add(member_list *members, const char *name, const char *value) {
    PUSH(*members, format(".%s = %s", name, value));
}

static void add_array_members(tables *state, member_list *members, const plw_schema *schema) {
    if (has_bounds(schema->item_count))
        add(members, "item_count", count_rule(schema->item_count));
    if (schema->prefix_count) {
        add(members, "prefix", emit_addresses(state, schema->prefix, schema->prefix_count));
        add(members, "prefix_count", format("%zu", schema->prefix_count));
    }
    if (schema->items)
        add(members, "items", address_of(schema->items));
}

static void add_object_members(tables *state, member_list *members, const plw_schema *schema) {
    const char **items = NEW_ARRAY(const char *, schema->property_count + schema->required_count);
    if (has_bounds(schema->member_count))
        add(members, "member_count", count_rule(schema->member_count));
    if (schema->property_count) {
        for (size_t i = 0; i < schema->property_count; i++)
            items[i] = format("{%s, %s}", c_str_init(schema->properties[i].name),
                              address_of(schema->properties[i].schema));
        add(members, "properties",
            emit_array(state, "plw_property", items, schema->property_count));
        add(members, "property_count", format("%zu", schema->property_count));
    }
    if (schema->required_count) {
        for (size_t i = 0; i < schema->required_count; i++)
            items[i] = c_str_init(schema->required[i]);
        add(members, "required", emit_array(state, "plw_str", items, schema->required_count));
        add(members, "required_count", format("%zu", schema->required_count));
    }
    if (schema->additional)
        add(members, "additional", address_of(schema->additional));
}

static void emit_schema(tables *state, const plw_schema *schema) {
    member_list members = {0};
    add(&members, "refused_types", format("%u", schema->refused_types));
    if (schema->ref)
        add(&members, "ref", address_of(schema->ref));
    if (schema->constant)
        add(&members, "constant", emit_values(state, schema->constant, 1));
    if (schema->allowed)
        add(&members, "allowed", emit_values(state, schema->allowed, 1));
    if (number_rule(&schema->number))
        add(&members, "number", number_rule(&schema->number));
    if (has_bounds(schema->string.length) || schema->string.pattern)
        add(&members, "string", string_rule(state, &schema->string));
    add_array_members(state, &members, schema);
    add_object_members(state, &members, schema);
    if (schema->any_of.count)
        add(&members, "any_of", choice(state, &schema->any_of));
    if (schema->one_of.count)
        add(&members, "one_of", choice(state, &schema->one_of));
    PUT(state->out, "static const plw_schema $name$ = {\n", "name", address_of(schema) + 1);
    code_list(state->out, members.items, members.count);
    PUT(state->out, "};\n\n");
}

void emit_schema_tables(tables *state, const model *shapes) {
    for (size_t i = 0; i < shapes->shapes.count; i++)
        if (shapes->shapes.items[i]->checked)
            need(state, shapes->shapes.items[i]->schema);
    for (size_t i = 0; i < state->schemas.count; i++) {
        need_children(state, state->schemas.items[i]);
        PUT(state->out, "static const plw_schema $name$;\n", "name",
            address_of(state->schemas.items[i]) + 1);
    }
    for (size_t i = 0; i < state->schemas.count; i++)
        emit_schema(state, state->schemas.items[i]);
}
