/* The static data of each shape: its rule, keys, values or tag. */
#include "emit/emit.h"

#include "plugwire/internal/layout.h"

#include <inttypes.h>

static bool has_rule(const shape *target) {
    const plw_schema *schema = &target->rules;
    switch (target->kind) {
    case SHAPE_INT:
    case SHAPE_UINT:
    case SHAPE_DOUBLE:
        return has_number_rule(&schema->number);
    case SHAPE_STRING:
        return has_string_rule(&schema->string);
    case SHAPE_ARRAY:
    case SHAPE_TUPLE:
        return has_bounds(schema->item_count);
    default:
        return false;
    }
}

const char *rule_of(const shape *target) {
    if (target->kind == SHAPE_RAW)
        return schema_address(target->guard);
    return has_rule(target) ? format("&plw_own_rule_%s", target->id) : "NULL";
}

static void emit_rule(tables *state, const shape *target) {
    const plw_schema *schema = &target->rules;
    bool is_string = target->kind == SHAPE_STRING;
    bool is_number = target->kind < SHAPE_STRING;
    const char *value = is_string   ? string_rule(state, &schema->string)
                        : is_number ? number_bounds(&schema->number)
                                    : count_rule(schema->item_count);
    PUT(state->out, "static const plw_$type$ plw_own_rule_$id$ = $value$;\n\n", "type",
        is_string   ? "string_rule"
        : is_number ? "bounds"
                    : "count_rule",
        "id", target->id, "value", value);
}

static const char *missing_reason(plw_str name) {
    return c_text(format("the required member %s is missing", quoted(name)));
}

plw_str json_string(plw_str text) {
    return plw_str_from(compact(&(plw_value){.kind = PLW_STRING, .text = text}));
}

const char *key_text(const char *lead, plw_str name) {
    return format("%s%s:", lead, json_string(name).data);
}

const char *required_keys(const shape *object) {
    uint64_t mask = 0;
    for (size_t i = 0; i < object->fields.count && i < PLW_EARLY_KEYS; i++)
        mask |= (uint64_t)object->fields.items[i].required << i;
    return format("0x%" PRIX64 "u", mask);
}

static void emit_layout(code *out, const shape *object) {
    size_t count = object->fields.count;
    if (count)
        PUT(out, "static const plw_key plw_own_keys_$id$[] = {\n", "id", object->id);
    for (size_t i = 0; i < count; i++) {
        const field *inner = &object->fields.items[i];
        PUT(out, "{$name$, $missing$},\n", "name", c_str_init(inner->label), "missing",
            inner->required ? missing_reason(inner->label) : "NULL");
    }
    if (count)
        PUT(out, "};\n");
    PUT(out,
        "static const plw_layout plw_own_layout_$id$ = {$keys$, $count$, $closed$, $rule$, "
        "$required$};\n\n",
        "id", object->id, "keys", count ? format("plw_own_keys_%s", object->id) : "NULL", "count",
        format("%zu", count), "closed", object->closed ? "true" : "false", "rule",
        count_rule(object->rules.member_count), "required", required_keys(object));
}

static void emit_values(code *out, const shape *target) {
    PUT(out, "static const plw_str plw_own_values_$id$[] = {\n", "id", target->id);
    for (size_t i = 0; i < target->fields.count; i++)
        PUT(out, "$value$,\n", "value", c_str_init(target->fields.items[i].label));
    PUT(out, "};\n\n");
    text_list spellings = {0};
    text_list sizes = {0};
    for (size_t i = 0; i < target->fields.count; i++) {
        plw_str spelling = json_string(target->fields.items[i].label);
        PUSH(spellings, spelling.data);
        PUSH(sizes, format("%zu", spelling.size));
    }
    PUT(out, "static const size_t plw_own_sizes_$id$[] = {\n", "id", target->id);
    code_list(out, sizes.items, sizes.count);
    PUT(out, "};\n\n");
    emit_finder(out, format("plw_own_find_value_%s", target->id), spellings);
}

/* `spellings` are the values as JSON. A selector has no `missing`, and needs no finder. */
static void emit_tag(tables *state, const char *name, const plw_str *path, size_t path_count,
                     text_list spellings, const char *missing, const char *selector) {
    text_list values = {0};
    for (size_t i = 0; i < spellings.count; i++)
        PUSH(values, c_str_init(plw_str_from(spellings.items[i])));
    if (path_count == 1 && missing)
        emit_finder(state->out, format("plw_own_find_%s", name), spellings);
    const char *steps_name = emit_strings(state, path, path_count);
    const char *values_name = emit_array(state, "plw_raw", values.items, values.count);
    PUT(state->out,
        "static const plw_tag plw_own_$name$ = {\n$arrays$, $missing$, $selector$,\n};\n\n", "name",
        name, "arrays",
        format("%s, %zu, %s, %zu", steps_name, path_count, values_name, values.count), "missing",
        missing ? missing : "NULL", "selector", selector);
}

static void emit_union_tag(tables *state, const shape *target) {
    text_list values = {0};
    for (size_t i = 0; i < target->fields.count; i++) {
        const plw_value *tags = target->fields.items[i].tags;
        for (size_t k = 0; k < tags->count; k++)
            PUSH(values, compact(&tags->items[k]));
    }
    emit_tag(state, format("tag_%s", target->id), &target->choice->tag, 1, values,
             missing_reason(target->choice->tag), "NULL");
}

static void emit_message_tag(tables *state, const source *input) {
    text_list values = {0};
    for (size_t i = 0; i < input->entries.count; i++)
        if (input->entries.items[i].kind == ENTRY_MESSAGE)
            PUSH(values, json_string(input->entries.items[i].name).data);
    text_list types = {0};
    for (size_t i = 0; i < input->tag_types.count; i++)
        PUSH(types, quoted(input->tag_types.items[i]));
    plw_str type = PLW_STR("type");
    if (values.count && types.count)
        emit_tag(state, "message_type", &type, 1, types, NULL, "NULL");
    if (values.count)
        emit_tag(state, "message_tag", input->tag_path.items, input->tag_path.count, values,
                 c_text(input->tag_missing), types.count ? "&plw_own_message_type" : "NULL");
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
