/* One function for each shape that reads it, checking as it goes. */
#include "emit/emit.h"

#include "plugwire/internal/layout.h"

const char *read_call(const shape *target, const char *place) {
    return is_wrapped(target)
               ? format("plw_own_guarded_read_%s(reader, %s)", target->id, address(place))
               : bare_read_call(target, place);
}

const char *bare_read_call(const shape *target, const char *place) {
    if (has_own_type(target))
        return format("plw_own_read_%s(reader, %s)", target->id, address(place));
    if (target->kind == SHAPE_CONST)
        return format("plw_read_%s(reader, PLW_STR(%s))",
                      strchr("\"tfn", target->constant[0]) ? "literal" : "const",
                      c_text(target->constant));
    if (target->kind == SHAPE_BOOL)
        return format("plw_read_bool(reader, %s)", address(place));
    return format("plw_read_%s(reader, %s, %s)", scalar_word(target), address(place),
                  rule_of(target));
}

static void read_enum(code *out, const shape *target) {
    PUT(out,
        "int index = plw_own_find_value_$id$(reader, reader->at);\n"
        "if (index >= 0)\n"
        "    reader->at += plw_own_sizes_$id$[index];\n"
        "else\n"
        "    PLW_TRY(plw_read_enum(reader, &index, plw_own_values_$id$, $count$));\n"
        "*out = ($type$)index;\n"
        "return true;\n",
        "id", target->id, "count", format("%zu", target->fields.count), "type", target->type);
}

static void read_field(code *out, const field *inner) {
    const char *place = format("out->%s", inner->name);
    if (!inner->required)
        PUT(out, "out->has_$name$ = true;\n", "name", inner->name);
    PUT(out, "PLW_TRY($read$);\n", "read",
        inner->boxed ? format("plw_own_box_%s(reader, &%s)", inner->shape->id, place)
                     : read_call(inner->shape, place));
}

static void read_case(code *out, const field *inner, size_t index) {
    PUT(out, "case $index$:\n", "index", format("%zu", index));
    read_field(out, inner);
    PUT(out, "break;\n");
}

/* `list` is how to reach the members `items` and `count`. */
static void grow_list(code *out, const char *list) {
    PUT(out,
        "items = plw_read_append(reader, items, $list$count++, sizeof *items);\n"
        "$list$items = items;\n"
        "PLW_TRY(items);\n",
        "list", list);
}

static void read_array(code *out, const shape *target) {
    bool is_tuple = target->kind == SHAPE_TUPLE;
    const char *list = is_tuple ? "out->rest." : "out->";
    PUT(out, "plw_array array;\n");
    if (target->element.shape)
        PUT(out, "$type$ *items = NULL;\n", "type", target->element.shape->type);
    PUT(out, "PLW_TRY(plw_read_array(reader, &array));\n"
             "while (plw_read_item(reader, &array)) {\n");
    if (is_tuple) {
        PUT(out, "switch (array.count - 1) {\n");
        for (size_t i = 0; i < target->fields.count; i++)
            read_case(out, &target->fields.items[i], i);
        PUT(out, "default:\n");
    }
    if (target->element.shape) {
        grow_list(out, list);
        PUT(out, "PLW_TRY($read$);\n", "read",
            read_call(target->element.shape, format("items[%scount - 1]", list)));
    } else {
        PUT(out,
            "return plw_read_refuse(reader, PLW_ERR_UNEXPECTED, \"this item is not allowed\");\n");
    }
    if (is_tuple)
        PUT(out, "}\n");
    PUT(out, "}\nreturn plw_read_array_end(reader, &array, $rule$);\n", "rule", rule_of(target));
}

static void read_other_members(code *out, const shape *object) {
    PUT(out, "case PLW_MEMBER_OTHER:\n");
    if (object->element.shape) {
        grow_list(out, "out->extra.");
        PUT(out,
            "PLW_TRY(plw_read_other_name(reader, &object, &items[out->extra.count - 1].name));\n"
            "PLW_TRY($read$);\n",
            "read", read_call(object->element.shape, "items[out->extra.count - 1].value"));
    } else {
        PUT(out, "PLW_TRY(plw_read_extra(reader, &object, &out->extra));\n");
    }
    PUT(out, "break;\n");
}

static const char *key_call(const shape *object, size_t index, const char *lead) {
    return format("plw_read_key(reader, &object, %zu, PLW_STR(%s))", index,
                  c_text(key_text(lead, object->fields.items[index].label)));
}

/* Straight code for members that come in the schema's order. The general loop jumps back in. */
static void read_in_order(code *out, const shape *object, size_t count) {
    bool may_be_first = true;
    for (size_t i = 0; i < count; i++) {
        const field *inner = &object->fields.items[i];
        const char *test = key_call(object, i, i == 0 ? "{" : ",");
        if (i > 0 && may_be_first)
            test = format("(%s || %s)", test, key_call(object, i, "{"));
        PUT(out,
            inner->required ? "if (!$test$)\n    goto any_member;\nmember_$index$:\n"
                            : "if ($test$) {\nmember_$index$:\n",
            "test", test, "index", format("%zu", i));
        read_field(out, inner);
        if (!inner->required)
            PUT(out, "}\n");
        may_be_first &= !inner->required;
    }
}

static void read_in_any_order(code *out, const shape *object, size_t count) {
    text_list spellings = {0};
    text_list conditions = {0};
    text_list actions = {0};
    for (size_t i = 0; i < count; i++) {
        const char *key = key_text("", object->fields.items[i].label);
        PUSH(spellings, key);
        PUSH(conditions,
             format("plw_read_key_at(reader, &object, at, %zu, PLW_STR(%s))", i, c_text(key)));
        PUSH(actions, format("goto member_%zu", i));
    }
    PUT(out, "at = plw_read_name_place(reader, &object);\n");
    emit_switch(out, spellings, conditions, actions);
}

static void read_object(code *out, const shape *object) {
    size_t count = object->fields.count;
    size_t early = count < PLW_EARLY_KEYS ? count : PLW_EARLY_KEYS;
    PUT(out, "plw_object object;\n");
    if (count)
        PUT(out, "const char *at;\n");
    if (count > early)
        PUT(out, "bool seen_later[$count$] = {false};\n", "count", format("%zu", count - early));
    if (object->element.shape)
        PUT(out, "$type$ *items = NULL;\n", "type", object->companion);
    PUT(out, "PLW_TRY(plw_read_struct(reader, &object, &plw_own_layout_$id$, $seen$));\n", "id",
        object->id, "seen", count > early ? "seen_later" : "NULL");
    read_in_order(out, object, early);
    PUT(out, "any_member:\n");
    if (count == early && !has_bounds(object->rules.member_count))
        PUT(out, "if (plw_read_struct_end(reader, &object, $required$))\n    return true;\n",
            "required", required_keys(object));
    if (count)
        read_in_any_order(out, object, early);
    PUT(out, "switch (plw_read_member(reader, &object)) {\n");
    for (size_t i = 0; i < early; i++)
        PUT(out, "case $index$:\ngoto member_$index$;\n", "index", format("%zu", i));
    for (size_t i = early; i < count; i++)
        read_case(out, &object->fields.items[i], i);
    if (!object->closed)
        read_other_members(out, object);
    PUT(out, "default:\nreturn plw_read_object_end(reader, &object);\n}\ngoto any_member;\n");
}

static void read_branch(code *out, const field *branch) {
    PUT(out, "out->kind = $constant$;\nreturn $read$;\n", "constant", branch->constant, "read",
        read_call(branch->shape, format("out->as.%s", branch->name)));
}

static void read_type_union(code *out, const shape *target) {
    unsigned expected = 0;
    PUT(out, "switch (plw_read_peek(reader)) {\n");
    for (size_t i = 0; i < target->fields.count; i++) {
        const field *branch = &target->fields.items[i];
        for (plw_kind kind = PLW_NULL; kind <= PLW_OBJECT; kind++)
            if (branch->types & types_of_kind(kind))
                PUT(out, "case $kind$:\n", "kind", kind_constant(kind));
        read_branch(out, branch);
        expected |= branch->types;
    }
    PUT(out, "default:\nreturn plw_read_refuse(reader, PLW_ERR_TYPE, \"expected $types$\");\n}\n",
        "types", type_names(expected));
}

/* `lead` is what precedes a tag that comes first; NULL for one that lies deeper. */
static void switch_on_tag(code *out, const char *tag, const char *lead) {
    if (lead)
        PUT(out,
            "const char *at = plw_read_tag_place(reader, PLW_STR($lead$));\n"
            "int found = plw_own_find_$tag$(reader, at);\n"
            "if (found < 0)\n"
            "    found = plw_read_tag(reader, &plw_own_$tag$, &at);\n",
            "tag", tag, "lead", c_text(lead));
    else
        PUT(out, "const char *at;\nint found = plw_read_tag(reader, &plw_own_$tag$, &at);\n", "tag",
            tag);
    PUT(out, "switch (found) {\n");
}

static const char *message_lead(const source *input) {
    if (input->tag_path.count != 1)
        return NULL;
    return is_word(input->tag_path.items[0], "0") ? "[" : key_text("{", input->tag_path.items[0]);
}

static void refuse_other_tags(code *out, const char *tag) {
    PUT(out, "default:\nreturn plw_read_bad_tag(reader, &plw_own_$tag$, found, at);\n}\n", "tag",
        tag);
}

static void read_tag_union(code *out, const shape *target) {
    const char *tag = format("tag_%s", target->id);
    PUT(out, "if (*reader->at != '{' && plw_read_peek(reader) != PLW_OBJECT)\n"
             "    return plw_read_refuse(reader, PLW_ERR_TYPE, \"expected an object\");\n");
    switch_on_tag(out, tag, key_text("{", target->choice->tag));
    for (size_t i = 0, index = 0; i < target->fields.count; i++) {
        for (size_t k = 0; k < target->fields.items[i].tags->count; k++)
            PUT(out, "case $index$:\n", "index", format("%zu", index++));
        read_branch(out, &target->fields.items[i]);
    }
    refuse_other_tags(out, tag);
}

static void read_match_union(code *out, const shape *target) {
    PUT(out, "switch (plw_read_branch(reader, $branches$)) {\n", "branches",
        schema_address(target->branches));
    for (size_t i = 0; i < target->fields.count; i++) {
        PUT(out, "case $index$:\n", "index", format("%zu", i));
        read_branch(out, &target->fields.items[i]);
    }
    PUT(out, "default:\nreturn false;\n}\n");
}

static void refuse_wrong_sender(code *out, const source *input, role sender) {
    bool any = false;
    for (size_t i = 0; i < input->entries.count; i++) {
        const entry *message = &input->entries.items[i];
        if (message->kind == ENTRY_MESSAGE && !message->sent_by[sender]) {
            PUT(out, "case $index$:\n", "index",
                format("%zu", message_index(input, message->name)));
            any = true;
        }
    }
    if (any)
        PUT(out, "return plw_read_fail(reader, at, PLW_ERR_VALUE, plw_reason_not_from_$role$);\n",
            "role", role_names[sender]);
}

static void read_messages(code *out, const source *input, const shape *messages) {
    const field *reply = reply_field(messages);
    switch_on_tag(out, "message_tag", message_lead(input));
    for (const field *message = messages->fields.items; message != reply; message++) {
        PUT(out, "case $index$:\n", "index", format("%zu", message_index(input, message->label)));
        read_branch(out, message);
    }
    refuse_wrong_sender(out, input, messages->sender);
    PUT(out, "case PLW_TAG_OTHER:\n");
    if (reply->shape) {
        PUT(out, "case PLW_TAG_ABSENT:\n");
        read_branch(out, reply);
    }
    PUT(out, "case PLW_TAG_OTHER_STRING:\n");
    if (input->rejects_unknown_from[messages->sender])
        PUT(out, "return plw_read_fail(reader, at, PLW_ERR_UNKNOWN, \"an unknown message\");\n");
    else
        read_branch(out, unknown_field(messages));
    refuse_other_tags(out, "message_tag");
}

void emit_reader(code *out, const model *shapes, const shape *target) {
    PUT(out, "static bool plw_own_read_$id$(plw_reader *reader, $type$ *out) {\n", "id", target->id,
        "type", target->type);
    if (stores_nothing(shapes->input, target))
        PUT(out, "(void)out;\n");
    if (target->kind == SHAPE_ENUM)
        read_enum(out, target);
    else if (target->kind == SHAPE_OBJECT)
        read_object(out, target);
    else if (target->kind == SHAPE_TYPE_UNION)
        read_type_union(out, target);
    else if (target->kind == SHAPE_TAG_UNION)
        read_tag_union(out, target);
    else if (target->kind == SHAPE_MATCH_UNION)
        read_match_union(out, target);
    else if (target->kind == SHAPE_MESSAGES)
        read_messages(out, shapes->input, target);
    else
        read_array(out, target);
    PUT(out, "}\n\n");
    if (target->is_boxed_somewhere)
        PUT(out,
            "static bool plw_own_box_$id$(plw_reader *reader, const $type$ **out) {\n"
            "$type$ *value = plw_read_box(reader, sizeof *value);\n"
            "*out = value;\n"
            "return value && $read$;\n"
            "}\n\n",
            "id", target->id, "type", target->type, "read", read_call(target, "*value"));
}
