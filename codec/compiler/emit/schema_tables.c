/* The validator's tables, for what the C shapes do not check. */
#include "emit/emit.h"

const char *schema_address(const plw_schema *schema) {
    return schema ? format("&plw_own_schema_%zu", node_of(schema)->index) : "NULL";
}

static void need(tables *state, const plw_schema *schema) {
    if (schema && pool_map_add(state->emitted, PLW_KEY_OF(schema)))
        PUSH(state->schemas, schema);
}

static void need_all(tables *state, schema_list schemas) {
    for (size_t i = 0; i < schemas.count; i++)
        need(state, schemas.items[i]);
}

static const char *emit_values(tables *state, const plw_value *values, size_t count) {
    const char **items = NEW_ARRAY(const char *, count);
    for (size_t i = 0; i < count; i++) {
        const plw_value *value = &values[i];
        const char *children = emit_values(state, value->items, value->count);
        items[i] = format("{.name = %s, .kind = %s, .boolean = %d, .text = %s, .items = %s, "
                          ".count = %zu}",
                          c_str_init(value->name), kind_constant(value->kind), value->boolean,
                          c_str_init(value->text), children, value->count);
    }
    return emit_array(state, "plw_value", items, count);
}

static const char *emit_addresses(tables *state, const plw_schema *const *schemas, size_t count) {
    const char **items = NEW_ARRAY(const char *, count);
    for (size_t i = 0; i < count; i++)
        items[i] = schema_address(schemas[i]);
    return emit_array(state, "plw_schema *const", items, count);
}

static void add(text_list *members, const char *name, const char *value) {
    PUSH(*members, format(".%s = %s", name, value));
}

static void add_schema(text_list *members, const char *name, const plw_schema *schema) {
    if (schema)
        add(members, name, schema_address(schema));
}

/* Its count is the member that follows it. */
static void add_array(text_list *members, const char *name, const char *array, size_t count) {
    if (count)
        add(members, name, format("%s, %zu", array, count));
}

static void add_counts(text_list *members, const char *name, plw_count_rule rule) {
    if (has_bounds(rule))
        add(members, name, count_rule(rule));
}

static void add_choice(tables *state, text_list *members, const char *name,
                       const plw_choice *among) {
    const char *branches = emit_addresses(state, among->branches, among->count);
    const char *values =
        emit_values(state, among->tag_values, among->tag_values ? among->count : 0);
    if (among->count)
        add(members, name,
            format("{%s, %zu, %s, %s, %s}", branches, among->count, c_str_init(among->tag), values,
                   among->tag_required ? "true" : "false"));
}

static void add_array_members(tables *state, text_list *members, const plw_schema *schema) {
    add_counts(members, "item_count", schema->item_count);
    add_array(members, "prefix", emit_addresses(state, schema->prefix, schema->prefix_count),
              schema->prefix_count);
    add_schema(members, "items", schema->items);
    add_schema(members, "contains", schema->contains);
    add_counts(members, "contains_count", schema->contains_count);
    if (schema->contains_evaluates)
        add(members, "contains_evaluates", "true");
    if (schema->unique_items)
        add(members, "unique_items", "true");
    add_schema(members, "unevaluated_items", schema->unevaluated_items);
}

static void add_table(tables *state, text_list *members, const char *name, const char *type,
                      text_list rows) {
    add_array(members, name, emit_array(state, type, rows.items, rows.count), rows.count);
}

static void add_object_members(tables *state, text_list *members, const plw_schema *schema) {
    text_list named = {0};
    text_list matched = {0};
    text_list dependencies = {0};
    for (size_t i = 0; i < schema->property_count; i++)
        PUSH(named, format("{%s, %s}", c_str_init(schema->properties[i].name),
                           schema_address(schema->properties[i].schema)));
    for (size_t i = 0; i < schema->pattern_property_count; i++)
        PUSH(matched, format("{%s, %s}", emit_pattern(state, schema->pattern_properties[i].pattern),
                             schema_address(schema->pattern_properties[i].schema)));
    for (size_t i = 0; i < schema->dependency_count; i++) {
        plw_dependency each = schema->dependencies[i];
        PUSH(dependencies, format("{%s, %s, %zu, %s}", c_str_init(each.name),
                                  emit_strings(state, each.required, each.required_count),
                                  each.required_count, schema_address(each.schema)));
    }
    add_counts(members, "member_count", schema->member_count);
    add_table(state, members, "properties", "plw_property", named);
    add_table(state, members, "pattern_properties", "plw_pattern_property", matched);
    add_schema(members, "additional", schema->additional);
    add_array(members, "required", emit_strings(state, schema->required, schema->required_count),
              schema->required_count);
    add_table(state, members, "dependencies", "plw_dependency", dependencies);
    add_schema(members, "property_names", schema->property_names);
    add_schema(members, "unevaluated_properties", schema->unevaluated_properties);
}

static void emit_schema(tables *state, const plw_schema *schema) {
    text_list members = {0};
    add(&members, "refused_types", format("%u", schema->refused_types));
    if (schema->constant)
        add(&members, "constant", emit_values(state, schema->constant, 1));
    if (schema->allowed)
        add(&members, "allowed", emit_values(state, schema->allowed, 1));
    if (has_number_rule(&schema->number))
        add(&members, "number", number_rule(&schema->number));
    if (has_string_rule(&schema->string))
        add(&members, "string", string_rule(state, &schema->string));
    add_array_members(state, &members, schema);
    add_object_members(state, &members, schema);
    add_schema(&members, "ref", schema->ref);
    add_array(&members, "all_of", emit_addresses(state, schema->all_of, schema->all_of_count),
              schema->all_of_count);
    add_choice(state, &members, "any_of", &schema->any_of);
    add_choice(state, &members, "one_of", &schema->one_of);
    add_schema(&members, "negated", schema->negated);
    add_schema(&members, "condition", schema->condition);
    add_schema(&members, "then", schema->then);
    add_schema(&members, "otherwise", schema->otherwise);
    PUT(state->out, "static const plw_schema $name$ = {\n", "name", schema_address(schema) + 1);
    code_list(state->out, members.items, members.count);
    PUT(state->out, "};\n\n");
}

void emit_schemas(tables *state, schema_list roots) {
    need_all(state, roots);
    for (size_t i = 0; i < state->schemas.count; i++) {
        need_all(state, applied_in_place(state->schemas.items[i]));
        need_all(state, applied_inside(state->schemas.items[i]));
        PUT(state->out, "static const plw_schema $name$;\n", "name",
            schema_address(state->schemas.items[i]) + 1);
    }
    for (size_t i = 0; i < state->schemas.count; i++)
        emit_schema(state, state->schemas.items[i]);
}

void emit_schema_tables(tables *state, const model *shapes) {
    schema_list roots = {0};
    for (size_t i = 0; i < shapes->shapes.count; i++) {
        PUSH(roots, shapes->shapes.items[i]->guard);
        PUSH(roots, shapes->shapes.items[i]->branches);
    }
    emit_schemas(state, roots);
}
