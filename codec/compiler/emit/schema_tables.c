/* Schemas as static tables, with which the tree validator words errors and judges for a fuzzer. */
#include "emit/emit.h"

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
        items[i] = schema_address(state, schemas[i]);
    return emit_array(state, "plw_schema *const", items, count);
}

static void add_schema(tables *state, text_list *members, const char *name,
                       const plw_schema *schema) {
    designate(members, name, schema_address(state, schema));
}

/* Its count is the member that follows it. */
static void add_array(text_list *members, const char *name, const char *array, size_t count) {
    if (count)
        designate(members, name, format("%s, %zu", array, count));
}

static void add_counts(text_list *members, const char *name, plw_count_rule rule) {
    if (has_bounds(rule))
        designate(members, name, count_rule(rule));
}

static void add_choice(tables *state, text_list *members, const char *name,
                       const plw_choice *among) {
    const char *branches = emit_addresses(state, among->branches, among->count);
    const char *values =
        emit_values(state, among->tag_values, among->tag_values ? among->count : 0);
    if (among->count)
        designate(members, name,
                  format("{%s, %zu, %s, %s, %s}", branches, among->count, c_str_init(among->tag),
                         values, among->tag_required ? "true" : "false"));
}

static void add_array_members(tables *state, text_list *members, const plw_schema *schema) {
    add_counts(members, "item_count", schema->item_count);
    add_array(members, "prefix", emit_addresses(state, schema->prefix, schema->prefix_count),
              schema->prefix_count);
    add_schema(state, members, "items", schema->items);
    add_schema(state, members, "contains", schema->contains);
    add_counts(members, "contains_count", schema->contains_count);
    if (schema->contains_evaluates)
        designate(members, "contains_evaluates", "true");
    if (schema->unique_items)
        designate(members, "unique_items", "true");
    add_schema(state, members, "unevaluated_items", schema->unevaluated_items);
}

static void add_object_members(tables *state, text_list *members, const plw_schema *schema) {
    text_list named = {0};
    text_list matched = {0};
    text_list dependencies = {0};
    for (size_t i = 0; i < schema->property_count; i++)
        PUSH(named, format("{%s, %s}", c_str_init(schema->properties[i].name),
                           schema_address(state, schema->properties[i].schema)));
    for (size_t i = 0; i < schema->pattern_property_count; i++) {
        plw_pattern_property each = schema->pattern_properties[i];
        const char *pattern = emit_pattern(state, each.pattern);
        PUSH(matched, format("{%s, %s}", pattern, schema_address(state, each.schema)));
    }
    for (size_t i = 0; i < schema->dependency_count; i++) {
        plw_dependency each = schema->dependencies[i];
        const char *required = emit_strings(state, each.required, each.required_count);
        PUSH(dependencies, format("{%s, %s, %zu, %s}", c_str_init(each.name), required,
                                  each.required_count, schema_address(state, each.schema)));
    }
    add_counts(members, "member_count", schema->member_count);
    designate_table(state, members, "properties", "plw_property", named);
    designate_table(state, members, "pattern_properties", "plw_pattern_property", matched);
    add_schema(state, members, "additional", schema->additional);
    add_array(members, "required", emit_strings(state, schema->required, schema->required_count),
              schema->required_count);
    designate_table(state, members, "dependencies", "plw_dependency", dependencies);
    add_schema(state, members, "property_names", schema->property_names);
    add_schema(state, members, "unevaluated_properties", schema->unevaluated_properties);
}

static text_list describe_schema(tables *state, const void *subject) {
    const plw_schema *schema = subject;
    text_list members = {0};
    designate(&members, "refused_types", format("%u", schema->refused_types));
    if (schema->constant)
        designate(&members, "constant", emit_values(state, schema->constant, 1));
    if (schema->allowed)
        designate(&members, "allowed", emit_values(state, schema->allowed, 1));
    if (has_number_rule(&schema->number))
        designate(&members, "number", number_rule(&schema->number));
    if (has_string_rule(&schema->string))
        designate(&members, "string", string_rule(state, &schema->string));
    add_array_members(state, &members, schema);
    add_object_members(state, &members, schema);
    add_schema(state, &members, "ref", schema->ref);
    add_array(&members, "all_of", emit_addresses(state, schema->all_of, schema->all_of_count),
              schema->all_of_count);
    add_choice(state, &members, "any_of", &schema->any_of);
    add_choice(state, &members, "one_of", &schema->one_of);
    add_schema(state, &members, "negated", schema->negated);
    add_schema(state, &members, "condition", schema->condition);
    add_schema(state, &members, "then", schema->then);
    add_schema(state, &members, "otherwise", schema->otherwise);
    return members;
}

const char *schema_address(tables *state, const plw_schema *schema) {
    return schema ? emit_shared(state, (shared_table){schema, "plw_schema", NULL, describe_schema})
                  : "NULL";
}
