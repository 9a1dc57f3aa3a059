#include "emit/emit.h"

const char *address(const char *place) {
    return place[0] == '*' ? place + 1 : format("&%s", place);
}

const char *scalar_word(const shape *target) {
    static const char *const words[] = {[SHAPE_RAW] = "raw",
                                        [SHAPE_INT] = "int",
                                        [SHAPE_UINT] = "uint",
                                        [SHAPE_DOUBLE] = "double",
                                        [SHAPE_STRING] = "str"};
    return words[target->kind];
}

bool stores_nothing(const source *input, const shape *target) {
    if (target->kind == SHAPE_MESSAGES)
        return input->rejects_unknown_from[target->sender] && target->fields.count == 2 &&
               !reply_field(target)->shape;
    for (size_t i = 0; target->closed && i < target->fields.count; i++)
        if (!target->fields.items[i].required || target->fields.items[i].shape->kind != SHAPE_CONST)
            return false;
    return target->closed && !target->element.shape;
}

bool is_wrapped(const shape *target) {
    return target->guard && target->kind != SHAPE_RAW;
}

static void emit_guards(code *out, const shape *target) {
    PUT(out,
        "static bool plw_own_guarded_read_$id$(plw_reader *reader, $type$ *out) {\n"
        "return plw_read_guard(reader, $schema$) && $read$ &&\n"
        "    plw_read_guard_end(reader);\n"
        "}\n\n"
        "static bool plw_own_guarded_write_$id$(plw_writer *writer, const $type$ *in) {\n"
        "size_t start = plw_write_guard(writer);\n"
        "return $write$ && plw_write_guard_end(writer, start, $schema$);\n"
        "}\n\n",
        "id", target->id, "type", target->type, "schema", schema_address(target->guard), "read",
        bare_read_call(target, "*out"), "write", bare_write_call(target, "*in"));
}

static void emit_prototypes(code *out, const shape *target) {
    PUT(out,
        "static bool plw_own_read_$id$(plw_reader *reader, $type$ *out);\n"
        "static bool plw_own_write_$id$(plw_writer *writer, const $type$ *in);\n",
        "id", target->id, "type", target->type);
    if (target->is_boxed_somewhere)
        PUT(out, "static bool plw_own_box_$id$(plw_reader *reader, const $type$ **out);\n", "id",
            target->id, "type", target->type);
}

static void emit_public_functions(code *out, const product *made) {
    PUT(out,
        "plw_status $name$_decode(\n"
        "    $name$ *out, plw_str json, plw_arena *arena, plw_error *err)\n"
        "{\n"
        "plw_reader reader[1];\n"
        "plw_zero(out, sizeof *out);\n"
        "if (plw_read_begin(reader, json, arena))\n"
        "    $read$;\n"
        "return plw_read_result(reader, json, out, sizeof *out, err);\n"
        "}\n\n"
        "plw_status $name$_encode(\n"
        "    plw_str *json, const $name$ *in, plw_arena *arena, plw_error *err)\n"
        "{\n"
        "plw_writer writer[1];\n"
        "plw_write_begin(writer, arena);\n"
        "if (plw_write_needs(writer, in))\n"
        "    $write$;\n"
        "return plw_write_finish(writer, json, err);\n"
        "}\n\n",
        "name", made->name, "read", read_call(made->shape, "*out"), "write",
        write_call(made->shape, "*in"));
}

void emit_preamble(code *out, const model *shapes, const char *name, const char *internal) {
    emit_banner(out, shapes);
    PUT(out,
        "#include \"$name$.h\"\n\n"
        "#include \"plugwire/internal/$internal$.h\"\n\n"
        "#include <string.h>\n\n"
        "/* A schema's strings may be longer than the 4095 bytes that ISO C promises. */\n"
        "#ifdef __GNUC__\n"
        "#pragma GCC diagnostic ignored \"-Woverlength-strings\"\n"
        "#endif\n\n",
        "name", name, "internal", internal);
}

plw_str emit_source(const model *shapes, const char *name) {
    code out = {0};
    emit_preamble(&out, shapes, name, "generated");
    emit_tables(&out, shapes);
    for (size_t i = 0; i < shapes->shapes.count; i++)
        if (has_own_type(shapes->shapes.items[i]))
            emit_prototypes(&out, shapes->shapes.items[i]);
    PUT(&out, "\n");
    for (size_t i = 0; i < shapes->shapes.count; i++)
        if (is_wrapped(shapes->shapes.items[i]))
            emit_guards(&out, shapes->shapes.items[i]);
    for (size_t i = 0; i < shapes->shapes.count; i++) {
        if (has_own_type(shapes->shapes.items[i])) {
            emit_reader(&out, shapes, shapes->shapes.items[i]);
            emit_writer(&out, shapes, shapes->shapes.items[i]);
        }
    }
    for (size_t i = 0; i < shapes->products.count; i++)
        emit_public_functions(&out, &shapes->products.items[i]);
    return buffer_str(&out.text);
}
