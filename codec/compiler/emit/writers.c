/* One function for each shape that writes it, refusing what its reader would refuse. */
#include "emit/emit.h"

#include <string.h>

/* Any other is read back, since it counts against the limit of depth. */
static bool is_scalar_constant(const shape *target) {
    return target->kind == SHAPE_CONST && target->constant[0] != '[' && target->constant[0] != '{';
}

const char *write_call(const shape *target, const char *place) {
    return is_wrapped(target)
               ? format("plw_own_guarded_write_%s(writer, %s)", target->id, address(place))
               : bare_write_call(target, place);
}

const char *bare_write_call(const shape *target, const char *place) {
    if (has_own_type(target))
        return format("plw_own_write_%s(writer, %s)", target->id, address(place));
    if (target->kind == SHAPE_CONST)
        return format(is_scalar_constant(target) ? "plw_write_text(writer, PLW_STR(%s))"
                                                 : "plw_write_raw(writer, PLW_STR(%s), NULL)",
                      c_text(target->constant));
    if (target->kind == SHAPE_BOOL)
        return format("plw_write_bool(writer, %s)", place);
    return format("plw_write_%s(writer, %s, %s)", scalar_word(target), place, rule_of(target));
}

/* `lead` writes the key or the comma, and a scalar constant too if it is `complete`. */
static void write_field(code *out, const field *inner, const char *lead, bool complete) {
    const char *place = format("%sin->%s", inner->boxed ? "*" : "", inner->name);
    if (!inner->required)
        PUT(out, "if (in->has_$name$) {\n", "name", inner->name);
    PUT(out, "PLW_TRY($lead$);\n", "lead", lead);
    if (inner->boxed)
        PUT(out, "PLW_TRY(plw_write_needs(writer, in->$name$));\n", "name", inner->name);
    if (!complete)
        PUT(out, "PLW_TRY($write$);\n", "write", write_call(inner->shape, place));
    if (!inner->required)
        PUT(out, "}\n");
}

/* Declares `count`: the members or items that will be written. */
static void count_elements(code *out, const shape *record, const char *others) {
    size_t required = 0;
    for (size_t i = 0; i < record->fields.count; i++)
        required += record->fields.items[i].required;
    PUT(out, "size_t count = $required$$others$;\n", "required", format("%zu", required), "others",
        record->closed ? "" : format(" + in->%s.count", others));
    for (size_t i = 0; i < record->fields.count; i++)
        if (!record->fields.items[i].required)
            PUT(out, "count += in->has_$name$;\n", "name", record->fields.items[i].name);
}

static void write_items(code *out, const shape *element, const char *list) {
    PUT(out,
        "PLW_TRY($list$count == 0 || plw_write_needs(writer, $list$items));\n"
        "for (size_t i = 0; i < $list$count; i++)\n"
        "    PLW_TRY(plw_write_item(writer) && $write$);\n",
        "list", list, "write", write_call(element, format("%sitems[i]", list)));
}

static void write_array(code *out, const shape *array) {
    PUT(out, "PLW_TRY(plw_write_array(writer, in->count, $rule$));\n", "rule", rule_of(array));
    write_items(out, array->element.shape, "in->");
    PUT(out, "return plw_write_array_end(writer);\n");
}

static void write_tuple(code *out, const shape *tuple) {
    count_elements(out, tuple, "rest");
    for (size_t i = 0; i < tuple->fields.count; i++)
        if (!tuple->fields.items[i].required)
            PUT(out,
                "if (!in->has_$name$ && count > $index$)\n"
                "    return plw_write_fail(writer, PLW_ERR_MISSING, "
                "\"an item follows one that is absent\");\n",
                "name", tuple->fields.items[i].name, "index", format("%zu", i));
    PUT(out, "PLW_TRY(plw_write_array(writer, count, $rule$));\n", "rule", rule_of(tuple));
    for (size_t i = 0; i < tuple->fields.count; i++)
        write_field(out, &tuple->fields.items[i], "plw_write_item(writer)", false);
    if (tuple->element.shape)
        write_items(out, tuple->element.shape, "in->rest.");
    PUT(out, "return plw_write_array_end(writer);\n");
}

static const char *write_text_call(const char *function, const char *text) {
    return format("plw_write_%s(writer, PLW_STR(%s))", function, c_text(text));
}

/* Whether a comma is due is mostly known here, and then it is one text with the key. */
static void write_members(code *out, const shape *object) {
    bool counted = has_bounds(object->rules.member_count);
    bool opens_with_key = !counted && object->fields.count && object->fields.items[0].required;
    if (counted) {
        count_elements(out, object, "extra");
        PUT(out, "PLW_TRY(plw_write_object(writer, count, &plw_own_layout_$id$));\n", "id",
            object->id);
    } else if (!opens_with_key) {
        PUT(out, "PLW_TRY($open$);\n", "open", write_text_call("open", "{"));
    }
    bool may_be_first = true;
    for (size_t i = 0; i < object->fields.count; i++) {
        const field *inner = &object->fields.items[i];
        bool opens = i == 0 && opens_with_key;
        bool complete = is_scalar_constant(inner->shape);
        const char *key = key_text(opens ? "{" : may_be_first ? "" : ",", inner->label);
        const char *lead = write_text_call(
            opens ? "open" : "text", format("%s%s", key, complete ? inner->shape->constant : ""));
        if (i > 0 && may_be_first)
            lead = format("plw_write_item(writer) && %s", lead);
        write_field(out, inner, lead, complete);
        may_be_first &= !inner->required;
    }
}

static void write_object(code *out, const shape *object) {
    write_members(out, object);
    if (object->element.shape)
        PUT(out,
            "PLW_TRY(plw_write_check_names(\n"
            "    writer, &plw_own_layout_$id$, in->extra.items, in->extra.count, sizeof "
            "*in->extra.items));\n"
            "for (size_t i = 0; i < in->extra.count; i++)\n"
            "    PLW_TRY(plw_write_name(writer, in->extra.items[i].name) && $write$);\n",
            "id", object->id, "write",
            write_call(object->element.shape, "in->extra.items[i].value"));
    else if (!object->closed)
        PUT(out,
            "PLW_TRY(in->extra.count == 0 || plw_write_extra(writer, &plw_own_layout_$id$, "
            "in->extra));\n",
            "id", object->id);
    PUT(out, "return plw_write_object_end(writer);\n");
}

static const char *write_branch(code *out, const field *branch) {
    PUT(out, "case $constant$:\n", "constant", branch->constant);
    return write_call(branch->shape, format("in->as.%s", branch->name));
}

static void refuse_other_kinds(code *out) {
    PUT(out, "default:\n"
             "return plw_write_fail(writer, PLW_ERR_VALUE, \"the union's kind is not valid\");\n"
             "}\n");
}

static void write_union(code *out, const shape *target) {
    PUT(out, "switch (in->kind) {\n");
    for (size_t i = 0; i < target->fields.count; i++)
        PUT(out, "return $write$;\n", "write", write_branch(out, &target->fields.items[i]));
    refuse_other_kinds(out);
}

/* A schema need not pin its tag, and raw text can hold any, so the tag is read back. */
static void write_message(code *out, const field *branch, const char *expected) {
    const char *write = write_branch(out, branch);
    PUT(out,
        "PLW_TRY($write$);\n"
        "tag = plw_write_tag_written(writer, &plw_own_message_tag);\n"
        "return $expected$ ||\n"
        "    plw_write_fail(writer, PLW_ERR_VALUE, \"the message's name does not fit its "
        "kind\");\n",
        "write", write, "expected", expected);
}

/* Whether the message's writer itself writes its name in the place of the tag. */
static bool pins_tag(const source *input, const field *message) {
    const shape *own = message->shape;
    if (input->tag_path.count != 1 || (own->kind != SHAPE_OBJECT && own->kind != SHAPE_TUPLE))
        return false;
    for (size_t i = 0; i < own->fields.count; i++) {
        const field *inner = &own->fields.items[i];
        plw_str step = own->kind == SHAPE_OBJECT ? inner->label : plw_str_from(format("%zu", i));
        if (plw_str_equal(step, input->tag_path.items[0]))
            return inner->required && inner->shape->kind == SHAPE_CONST &&
                   strcmp(inner->shape->constant, json_string(message->label).data) == 0;
    }
    return false;
}

static void write_messages(code *out, const source *input, const shape *messages) {
    const field *reply = reply_field(messages);
    bool reads_back = reply->shape || !input->rejects_unknown_from[messages->sender];
    for (const field *message = messages->fields.items; message != reply; message++)
        reads_back |= !pins_tag(input, message);
    if (reads_back)
        PUT(out, "int tag;\n");
    PUT(out, "switch (in->kind) {\n");
    for (const field *message = messages->fields.items; message != reply; message++) {
        if (pins_tag(input, message))
            PUT(out, "return $write$;\n", "write", write_branch(out, message));
        else
            write_message(out, message, format("tag == %zu", message_index(input, message->label)));
    }
    if (reply->shape)
        write_message(out, reply, "tag == PLW_TAG_ABSENT || tag == PLW_TAG_OTHER");
    if (!input->rejects_unknown_from[messages->sender])
        write_message(out, unknown_field(messages),
                      reply->shape ? "tag == PLW_TAG_OTHER_STRING"
                                   : "tag == PLW_TAG_OTHER_STRING || tag == PLW_TAG_OTHER");
    refuse_other_kinds(out);
}

void emit_writer(code *out, const model *shapes, const shape *target) {
    PUT(out, "static bool plw_own_write_$id$(plw_writer *writer, const $type$ *in) {\n", "id",
        target->id, "type", target->type);
    if (stores_nothing(shapes->input, target))
        PUT(out, "(void)in;\n");
    if (target->kind == SHAPE_ENUM)
        PUT(out, "return plw_write_enum(writer, (int)*in, plw_own_values_$id$, $count$);\n", "id",
            target->id, "count", format("%zu", target->fields.count));
    else if (target->kind == SHAPE_ARRAY)
        write_array(out, target);
    else if (target->kind == SHAPE_TUPLE)
        write_tuple(out, target);
    else if (target->kind == SHAPE_OBJECT)
        write_object(out, target);
    else if (target->kind == SHAPE_MESSAGES)
        write_messages(out, shapes->input, target);
    else
        write_union(out, target);
    PUT(out, "}\n\n");
}
