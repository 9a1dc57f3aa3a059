#include "emit/emit.h"

#include "model/names.h"

static void describe(code *out, const plw_schema *schema, const plw_value *declaration) {
    buffer text = {0};
    const plw_value *description = annotation(schema, "description");
    const plw_value *since =
        declaration ? member(declaration, "since") : annotation(schema, "since");
    const plw_value *deprecated =
        declaration ? member(declaration, "deprecated") : annotation(schema, "deprecated");
    if (description)
        buffer_add(&text, description->text);
    if (since)
        buffer_puts(&text, format(" Since %s.", printable(since->text)));
    if (deprecated && deprecated->boolean)
        buffer_puts(&text, " Deprecated.");
    code_comment(out, buffer_str(&text));
}

static bool is_stored(const field *inner) {
    return inner->shape && inner->shape->kind != SHAPE_CONST;
}

static void emit_member(code *out, const field *inner) {
    PUT(out, inner->boxed ? "const $type$ *$name$;\n" : "$type$ $name$;\n", "type",
        inner->shape->type, "name", inner->name);
}

static void emit_enum(code *out, const shape *target, const char *type) {
    PUT(out, "typedef enum $type$ {\n", "type", type);
    for (size_t i = 0; i < target->fields.count; i++) {
        const field *value = &target->fields.items[i];
        if (value->shape || target->kind == SHAPE_ENUM)
            PUT(out, "$constant$,\n", "constant", value->constant);
    }
    PUT(out, "} $type$;\n\n", "type", type);
}

static void emit_list(code *out, const char *type, const char *name) {
    PUT(out,
        "struct {\n"
        "const $type$ *items;\n"
        "size_t count;\n"
        "} $name$;\n",
        "type", type, "name", name);
}

static void emit_record(code *out, const shape *record) {
    for (size_t i = 0; i < record->fields.count; i++) {
        const field *inner = &record->fields.items[i];
        if (is_stored(inner) || !inner->required)
            describe(out, inner->schema, NULL);
        if (!inner->required)
            PUT(out, "bool has_$name$;\n", "name", inner->name);
        if (is_stored(inner))
            emit_member(out, inner);
    }
    if (record->element && record->kind == SHAPE_TUPLE)
        emit_list(out, record->element->type, "rest");
    else if (record->element)
        emit_list(out, record->companion, "extra");
    else if (!record->closed)
        PUT(out, "plw_members extra;\n");
}

static void emit_union(code *out, const shape *target) {
    bool opened = false;
    PUT(out, "$type$ kind;\n", "type", target->companion);
    for (size_t i = 0; i < target->fields.count; i++) {
        if (!is_stored(&target->fields.items[i]))
            continue;
        if (!opened)
            PUT(out, "union {\n");
        opened = true;
        emit_member(out, &target->fields.items[i]);
    }
    if (opened)
        PUT(out, "} as;\n");
}

static void emit_struct(code *out, const source *input, const shape *target) {
    bool is_union = target->kind >= SHAPE_TYPE_UNION;
    if (is_union)
        emit_enum(out, target, target->companion);
    if (target->kind == SHAPE_MESSAGES)
        PUT(out, "/* Anything that the $role$ sends. */\n", "role", role_names[target->sender]);
    describe(out, target->schema, NULL);
    PUT(out, "struct $type$ {\n", "type", target->type);
    if (is_union)
        emit_union(out, target);
    else if (target->kind == SHAPE_ARRAY)
        PUT(out, "const $type$ *items;\nsize_t count;\n", "type", target->element->type);
    else if (stores_nothing(input, target))
        PUT(out, "char unused; /* C has no empty struct. */\n");
    else
        emit_record(out, target);
    PUT(out, "};\n\n");
}

static bool is_map(const shape *target) {
    return target->kind == SHAPE_OBJECT && target->element;
}

static void emit_types(code *out, const model *shapes) {
    static const char forward[] = "typedef struct $type$ $type$;\n";
    shape *const *all = shapes->definition_order.items;
    size_t count = shapes->definition_order.count;
    for (size_t i = 0; i < count; i++) {
        if (all[i]->kind > SHAPE_ENUM)
            PUT(out, forward, "type", all[i]->type);
        if (is_map(all[i]))
            PUT(out, forward, "type", all[i]->companion);
    }
    PUT(out, "\n");
    for (size_t i = 0; i < count; i++) {
        if (all[i]->kind == SHAPE_ENUM) {
            describe(out, all[i]->schema, NULL);
            emit_enum(out, all[i], all[i]->type);
        }
    }
    for (size_t i = 0; i < count; i++)
        if (all[i]->kind > SHAPE_ENUM)
            emit_struct(out, shapes->input, all[i]);
    for (size_t i = 0; i < count; i++)
        if (is_map(all[i]))
            PUT(out, "struct $type$ {\nplw_str name;\n$value$ value;\n};\n\n", "type",
                all[i]->companion, "value", all[i]->element->type);
}

static void emit_functions(code *out, const product *made) {
    if (made->entry && made->entry->declaration)
        describe(out, NULL, made->entry->declaration);
    if (made->name != made->shape->type) {
        describe(out, made->shape->schema, NULL);
        PUT(out, "typedef $type$ $name$;\n", "type", made->shape->type, "name", made->name);
    }
    PUT(out,
        "PLW_NODISCARD plw_status $name$_decode(\n"
        "    $name$ *out, plw_str json, plw_arena *arena, plw_error *err);\n"
        "PLW_NODISCARD plw_status $name$_encode(\n"
        "    plw_str *json, const $name$ *in, plw_arena *arena, plw_error *err);\n\n",
        "name", made->name);
}

void emit_banner(code *out, const model *shapes) {
    const document *main = shapes->input->main;
    const char *origin = shapes->input->is_protocol
                             ? format("the protocol %s %s", member(&main->root, "name")->text.data,
                                      member(&main->root, "version")->text.data)
                             : format("the schema %.*s", SPAN(document_stem(main)));
    code_comment(
        out, plw_str_from(format("Generated by plugwirec from %s. Edit the schemas, not this file.",
                                 origin)));
}

plw_str emit_header(const model *shapes, const char *name) {
    code out = {0};
    emit_banner(&out, shapes);
    PUT(&out,
        "#ifndef PLW_GENERATED_$guard$_H\n"
        "#define PLW_GENERATED_$guard$_H\n\n"
        "#include \"plugwire/arena.h\"\n\n"
        "#if PLW_RUNTIME_VERSION != $version$\n"
        "#error \"This file was generated for another version of the Plugwire runtime.\"\n"
        "#endif\n\n"
        "#ifdef __cplusplus\n"
        "extern \"C\" {\n",
        "guard", upper_case(name), "version", format("%d", PLW_RUNTIME_VERSION));
    out.depth = 0;
    PUT(&out, "#endif\n\n");
    emit_constants(&out, shapes);
    emit_types(&out, shapes);
    code_comment(&out,
                 PLW_STR("After a decode, *out borrows only from the arena; on failure it is "
                         "zeroed. An encode refuses any value that decoding would refuse, and "
                         "*json lives in the arena. *err, if given, says why a call failed."));
    PUT(&out, "\n");
    for (size_t i = 0; i < shapes->products.count; i++)
        emit_functions(&out, &shapes->products.items[i]);
    PUT(&out, "#ifdef __cplusplus\n}\n#endif\n#endif\n");
    return buffer_str(&out.text);
}
