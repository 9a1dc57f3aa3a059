/* The static data of each shape: its rule, keys, values or tag. */
#include "emit/emit.h"

#include <inttypes.h>

typedef LIST(const char *) text_list;

const char *emit_array(tables *state, const char *type, const char *const *items, size_t count) {
    if (count == 0)
        return "NULL";
    const char *name = format("table_%zu", ++state->arrays);
    PUT(state->out, "static const $type$ $name$[] = {\n", "type", type, "name", name);
    code_list(state->out, items, count);
    PUT(state->out, "};\n");
    return name;
}

const char *count_rule(plw_count_rule rule) {
    return format("{%" PRIu64 "u, %s, %" PRIu64 "u}", rule.min, rule.has_max ? "true" : "false",
                  rule.max);
}

const char *number_rule(const plw_number_rule *rule) {
    const char *names[] = {"minimum", "exclusive_minimum", "maximum", "exclusive_maximum"};
    plw_str bounds[] = {rule->minimum, rule->exclusive_minimum, rule->maximum,
                        rule->exclusive_maximum};
    buffer members = {0};
    for (size_t i = 0; i < COUNT_OF(bounds); i++)
        if (bounds[i].size)
            buffer_join(&members, ", ", format(".%s = %s", names[i], c_str_init(bounds[i])));
    return members.size ? format("{%s}", members.data) : NULL;
}

static const char *emit_pattern(tables *state, const plw_pattern *pattern) {
    const char *name = plw_map_get(state->emitted, PLW_KEY_OF(pattern));
    if (name)
        return name;
    text_list starts = {0};
    text_list next = {0};
    text_list accepting = {0};
    for (size_t i = 0; i < pattern->class_count; i++)
        PUSH(starts, format("%" PRIu32, pattern->class_starts[i]));
    for (size_t i = 0; i < pattern->state_count * pattern->class_count; i++)
        PUSH(next, format("%d", pattern->next[i]));
    for (size_t i = 0; i < pattern->state_count; i++)
        PUSH(accepting, pattern->accepting[i] ? "1" : "0");
    const char *starts_name = emit_array(state, "uint32_t", starts.items, starts.count);
    const char *next_name = emit_array(state, "uint16_t", next.items, next.count);
    const char *accepting_name = emit_array(state, "uint8_t", accepting.items, accepting.count);
    const char *whole = format("{%s, %zu, %s, %s, %zu}", starts_name, starts.count, next_name,
                               accepting_name, accepting.count);
    name = emit_array(state, "plw_pattern", &whole, 1);
    pool_map_put(state->emitted, PLW_KEY_OF(pattern), name);
    return name;
}

const char *string_rule(tables *state, const plw_string_rule *rule) {
    return format("{%s, %s}", count_rule(rule->length),
                  rule->pattern ? emit_pattern(state, rule->pattern) : "NULL");
}

static bool has_rule(const shape *target) {
    const plw_schema *schema = target->schema;
    switch (target->kind) {
    case SHAPE_INT:
    case SHAPE_UINT:
    case SHAPE_DOUBLE:
        return number_rule(&schema->number) != NULL;
    case SHAPE_STRING:
        return has_bounds(schema->string.length) || schema->string.pattern;
    case SHAPE_ARRAY:
    case SHAPE_TUPLE:
        return has_bounds(schema->item_count);
    default:
        return false;
    }
}

const char *rule_of(const shape *target) {
    if (target->checked)
        return format("&schema_%zu", node_of(target->schema)->index);
    return has_rule(target) ? format("&rule_%s", target->id) : "NULL";
}

static void emit_rule(tables *state, const shape *target) {
    const plw_schema *schema = target->schema;
    bool is_string = target->kind == SHAPE_STRING;
    bool is_number = target->kind < SHAPE_STRING;
    const char *value = is_string   ? string_rule(state, &schema->string)
                        : is_number ? number_rule(&schema->number)
                                    : count_rule(schema->item_count);
    PUT(state->out, "static const plw_$kind$_rule rule_$id$ = $value$;\n\n", "kind",
        is_string   ? "string"
        : is_number ? "number"
                    : "count",
        "id", target->id, "value", value);
}

static const char *missing_reason(plw_str name) {
    return c_string(plw_str_from(format("the required member %s is missing", quoted(name))));
}

/* As the writer would spell it, since that is what the reader predicts. */
static plw_str json_string(plw_str text) {
    return plw_str_from(compact(&(plw_value){.kind = PLW_STRING, .text = text}));
}

static void emit_layout(code *out, const shape *object) {
    size_t count = object->fields.count;
    if (count)
        PUT(out, "static const plw_key keys_$id$[] = {\n", "id", object->id);
    for (size_t i = 0; i < count; i++) {
        const field *inner = &object->fields.items[i];
        plw_str key = plw_str_from(format("%s:", json_string(inner->label).data));
        PUT(out, "{$name$, $key$,\n    $missing$},\n", "name", c_str_init(inner->label), "key",
            c_str_init(key), "missing", inner->required ? missing_reason(inner->label) : "NULL");
    }
    if (count)
        PUT(out, "};\n");
    PUT(out, "static const plw_layout layout_$id$ = {$keys$, $count$, $closed$, $rule$};\n\n", "id",
        object->id, "keys", count ? format("keys_%s", object->id) : "NULL", "count",
        format("%zu", count), "closed", object->closed ? "true" : "false", "rule",
        count_rule(object->schema->member_count));
}

static void emit_values(code *out, const shape *target) {
    PUT(out, "static const plw_str values_$id$[] = {\n", "id", target->id);
    for (size_t i = 0; i < target->fields.count; i++)
        PUT(out, "$value$,\n", "value", c_str_init(target->fields.items[i].label));
    PUT(out, "};\n\n");
}

static void emit_tag(tables *state, const char *name, const plw_str *path, size_t path_count,
                     text_list values, const char *missing) {
    text_list steps = {0};
    for (size_t i = 0; i < path_count; i++)
        PUSH(steps, c_str_init(path[i]));
    const char *steps_name = emit_array(state, "plw_str", steps.items, steps.count);
    const char *values_name = emit_array(state, "plw_raw", values.items, values.count);
    PUT(state->out, "static const plw_tag $name$ = {\n$arrays$, $missing$,\n};\n\n", "name", name,
        "arrays", format("%s, %zu, %s, %zu", steps_name, steps.count, values_name, values.count),
        "missing", missing);
}

static void emit_union_tag(tables *state, const shape *target) {
    text_list values = {0};
    for (size_t i = 0; i < target->fields.count; i++)
        PUSH(values, c_str_init(plw_str_from(compact(target->fields.items[i].tag))));
    emit_tag(state, format("tag_%s", target->id), &target->tag, 1, values,
             missing_reason(target->tag));
}

static void emit_message_tag(tables *state, const source *input) {
    text_list values = {0};
    for (size_t i = 0; i < input->entries.count; i++)
        if (input->entries.items[i].kind == ENTRY_MESSAGE)
            PUSH(values, c_str_init(json_string(input->entries.items[i].name)));
    if (values.count)
        emit_tag(state, "message_tag", input->tag_path.items, input->tag_path.count, values,
                 c_string(plw_str_from(input->tag_missing)));
}

size_t message_index(const source *input, plw_str name) {
    size_t index = 0;
    for (const entry *other = input->entries.items; !plw_str_equal(other->name, name); other++)
        index += other->kind == ENTRY_MESSAGE;
    return index;
}

void emit_tables(code *out, const model *shapes) {
    tables state = {.out = out, .emitted = pool_map()};
    emit_schema_tables(&state, shapes);
    emit_message_tag(&state, shapes->input);
    for (size_t i = 0; i < shapes->shapes.count; i++) {
        const shape *target = shapes->shapes.items[i];
        if (has_rule(target))
            emit_rule(&state, target);
        else if (target->kind == SHAPE_OBJECT)
            emit_layout(out, target);
        else if (target->kind == SHAPE_ENUM)
            emit_values(out, target);
        else if (target->kind == SHAPE_TAG_UNION)
            emit_union_tag(&state, target);
    }
}
