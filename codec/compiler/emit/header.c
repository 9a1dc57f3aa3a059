#include "emit/emit.h"

#include "model/names.h"

#include <string.h>

static void add_remarks(buffer *text, const plw_value *since, bool deprecated) {
    if (since && since->kind == PLW_STRING)
        buffer_puts(text, format(" Since %s.", printable(since->text)));
    if (deprecated)
        buffer_puts(text, " Deprecated.");
}

static void describe(code *out, schema_list schemas) {
    buffer text = {0};
    const plw_value *description = last_annotation(schemas, "description");
    bool deprecated = false;
    for (size_t i = 0; i < schemas.count; i++)
        deprecated |= is_deprecated(schemas.items[i]);
    if (description && description->kind == PLW_STRING)
        buffer_add(&text, description->text);
    add_remarks(&text, last_annotation(schemas, "since"), deprecated);
    code_comment(out, buffer_str(&text));
}

/* An entry may have its description beside the allOf that gives it its parts. */
static schema_list written_as(const shape *target) {
    const entry *named = target->origin.entry;
    schema_list parts = target->view.parts;
    if (named && annotation(named->schema, "description"))
        return (schema_list){(const plw_schema **)&named->schema, 1};
    return parts.count ? (schema_list){parts.items + parts.count - 1, 1} : parts;
}

static bool is_stored(const field *inner) {
    return inner->shape && inner->shape->kind != SHAPE_CONST;
}

/* In C++ a member hides a type of its name, unless that is written with its keyword. */
static bool hides_types(const model *shapes, const shape *owner) {
    for (size_t i = 0; i < owner->fields.count; i++)
        if (strncmp(owner->fields.items[i].name, shapes->prefix, strlen(shapes->prefix)) == 0)
            return true;
    return false;
}

static const char *spelt(const shape *target, bool hidden) {
    const char *word = target->kind == SHAPE_ENUM ? "enum" : "struct";
    return hidden && has_own_type(target) ? format("%s %s", word, target->type) : target->type;
}

static void emit_member(code *out, const field *inner, bool hidden) {
    PUT(out, inner->boxed ? "const $type$ *$name$;\n" : "$type$ $name$;\n", "type",
        spelt(inner->shape, hidden), "name", inner->name);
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

static void emit_record(code *out, const shape *record, bool hidden) {
    for (size_t i = 0; i < record->fields.count; i++) {
        const field *inner = &record->fields.items[i];
        if (is_stored(inner) || !inner->required)
            describe(out, inner->schemas);
        if (!inner->required)
            PUT(out, "bool has_$name$;\n", "name", inner->name);
        if (is_stored(inner))
            emit_member(out, inner, hidden);
    }
    if (record->element.shape && record->kind == SHAPE_TUPLE)
        emit_list(out, spelt(record->element.shape, hidden), "rest");
    else if (record->element.shape)
        emit_list(out, format(hidden ? "struct %s" : "%s", record->companion), "extra");
    else if (!record->closed)
        PUT(out, "plw_members extra;\n");
}

static void emit_union(code *out, const shape *target, bool hidden) {
    bool opened = false;
    PUT(out, "$type$ kind;\n", "type", target->companion);
    for (size_t i = 0; i < target->fields.count; i++) {
        if (!is_stored(&target->fields.items[i]))
            continue;
        if (!opened)
            PUT(out, "union {\n");
        opened = true;
        emit_member(out, &target->fields.items[i], hidden);
    }
    if (opened)
        PUT(out, "} as;\n");
}

/* As in a closed object of constants. */
static bool stores_nothing(const shape *record) {
    for (size_t i = 0; i < record->fields.count; i++)
        if (!record->fields.items[i].required || is_stored(&record->fields.items[i]))
            return false;
    return record->closed && !record->element.shape;
}

static void emit_struct(code *out, const model *shapes, const shape *target) {
    bool hidden = hides_types(shapes, target);
    if (is_union(target))
        emit_enum(out, target, target->companion);
    if (target->kind == SHAPE_MESSAGES)
        PUT(out, "/* Anything that the $role$ sends. */\n", "role", role_names[target->sender]);
    describe(out, written_as(target));
    PUT(out, "struct $type$ {\n", "type", target->type);
    if (is_union(target))
        emit_union(out, target, hidden);
    else if (target->kind == SHAPE_ARRAY)
        PUT(out, "const $type$ *items;\nsize_t count;\n", "type", target->element.shape->type);
    else if (stores_nothing(target))
        PUT(out, "char unused; /* C has no empty struct. */\n");
    else
        emit_record(out, target, hidden);
    PUT(out, "};\n\n");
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
            describe(out, written_as(all[i]));
            emit_enum(out, all[i], all[i]->type);
        }
    }
    for (size_t i = 0; i < count; i++)
        if (all[i]->kind > SHAPE_ENUM)
            emit_struct(out, shapes, all[i]);
    for (size_t i = 0; i < count; i++)
        if (is_map(all[i]))
            PUT(out, "struct $type$ {\nplw_str name;\n$value$ value;\n};\n\n", "type",
                all[i]->companion, "value", all[i]->element.shape->type);
}

static void emit_functions(code *out, const product *made) {
    const entry *named = made->entry;
    buffer remarks = {0};
    if (named)
        add_remarks(&remarks, member(named->declaration, "since"), named->deprecated);
    code_comment(out, buffer_str(&remarks));
    if (named && made->name != made->shape->type) {
        describe(out, (schema_list){(const plw_schema **)&named->schema, 1});
        PUT(out, "typedef $type$ $name$;\n", "type", made->shape->type, "name", made->name);
    }
    PUT(out,
        "PLW_NODISCARD plw_status $name$_decode(\n"
        "    $name$ *out, plw_str json, plw_arena *arena, plw_error *err);\n"
        "PLW_NODISCARD plw_status $name$_encode(\n"
        "    plw_str *json, const $name$ *in, plw_arena *arena, plw_error *err);\n\n",
        "name", made->name);
}

product_list named_types(const model *shapes) {
    product_list types = {0};
    for (size_t i = 0; i < shapes->definition_order.count; i++) {
        shape *own = shapes->definition_order.items[i];
        if (has_own_type(own))
            PUSH(types, ((product){.name = own->type, .shape = own}));
    }
    for (size_t i = 0; i < shapes->products.count; i++)
        if (shapes->products.items[i].name != shapes->products.items[i].shape->type)
            PUSH(types, shapes->products.items[i]);
    return types;
}

static void emit_plan_names(code *out, const model *shapes, const char *name) {
    product_list types = named_types(shapes);
    PUT(out,
        "/* For the macros of plugwire/types.h. */\n"
        "extern const struct plw_plan *const plw_plans_of_$name$[];\n",
        "name", name);
    for (size_t i = 0; i < types.count; i++)
        PUT(out, "#define plw_plan_of_$type$ plw_plans_of_$name$[$index$]\n", "type",
            types.items[i].name, "name", name, "index", format("%zu", i));
    PUT(out, "\n");
}

void emit_banner(code *out, const model *shapes) {
    const source *input = shapes->input;
    const char *subject = input->is_protocol
                              ? format("the protocol %s %s", input->protocol.name.text.data,
                                       input->protocol.version.text.data)
                              : format("the schema %s", document_name(input->main));
    code_comment(
        out, plw_str_from(format(CODE_BANNER " %s. Edit the schemas, not this file.", subject)));
}

plw_str emit_header(const model *shapes, const char *name) {
    code out = {0};
    emit_banner(&out, shapes);
    PUT(&out,
        "#ifndef PLW_GENERATED_$guard$_H\n"
        "#define PLW_GENERATED_$guard$_H\n\n"
        "#include \"plugwire/raw.h\"\n"
        "#include \"plugwire/types.h\"\n\n"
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
    emit_plan_names(&out, shapes, name);
    PUT(&out, "#ifdef __cplusplus\n}\n#endif\n#endif\n");
    return buffer_str(&out.text);
}
