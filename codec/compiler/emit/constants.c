/* The header's macros: what protocol.json states, the schemas' defaults, and titled integers. */
#include "emit/emit.h"

#include "plugwire/internal/number.h"

#include <inttypes.h>
#include <string.h>

/* NULL for a number that C cannot hold. */
static const char *c_number(plw_str number) {
    int64_t whole;
    uint64_t large;
    double real;
    if (plw_number_to_int(number, &whole))
        return whole == INT64_MIN ? "INT64_MIN"
                                  : format(whole < 0 ? "(%" PRId64 ")" : "%" PRId64, whole);
    if (plw_number_to_uint(number, &large))
        return format("UINT64_C(%" PRIu64 ")", large);
    if (!plw_number_to_double(number, &real))
        return NULL;
    const char *text = format("%.*s", SPAN(number));
    return format("(%s%s)", text, strpbrk(text, ".eE") ? "" : ".0");
}

/* Containers and null are given as their JSON text. */
static const char *c_literal(const plw_value *value) {
    const char *number = value->kind == PLW_NUMBER ? c_number(value->text) : NULL;
    if (number)
        return number;
    if (value->kind == PLW_BOOLEAN)
        return value->boolean ? "true" : "false";
    return c_string(value->kind == PLW_STRING ? value->text : plw_str_from(compact(value)));
}

static void define(code *out, const char *name, const char *literal) {
    PUT(out, "#define $name$ $literal$\n", "name", name, "literal", literal);
}

static void define_members(code *out, const model *shapes, const plw_value *object) {
    for (size_t i = 0; object && i < object->count; i++) {
        const node place = {.document = shapes->input->main, .value = &object->items[i]};
        define(out, model_constant(shapes, shapes->prefix, place.value->name, &place),
               c_literal(place.value));
    }
}

static const char *default_literal(const shape *target, const plw_value *value) {
    for (size_t i = 0; target->kind == SHAPE_ENUM && i < target->fields.count; i++)
        if (value->kind == PLW_STRING && plw_str_equal(target->fields.items[i].label, value->text))
            return target->fields.items[i].constant;
    return target->kind == SHAPE_RAW ? c_text(compact(value)) : c_literal(value);
}

static void define_defaults(code *out, const model *shapes, const shape *object) {
    for (size_t i = 0; i < object->fields.count; i++) {
        const field *inner = &object->fields.items[i];
        const plw_value *value = last_annotation(inner->schemas, "default");
        if (value)
            define(out,
                   model_constant(shapes, format("%s_", object->type),
                                  plw_str_from(format("%s_default", inner->name)),
                                  node_of(inner->schemas.items[0])),
                   default_literal(inner->shape, value));
    }
}

/* A union of integer constants has no C type, so each title gives a macro. */
static void define_titled(code *out, const model *shapes, const shape *integer) {
    choice_list open = view_open_choices(integer->view);
    for (size_t i = 0; integer->values.count && i < open.count; i++) {
        for (size_t k = 0; k < open.items[i]->count; k++) {
            const plw_schema *branch = open.items[i]->branches[k];
            const plw_value *title = annotation(branch, "title");
            const plw_value *listed = listed_values(branch);
            if (!title || title->kind != PLW_STRING || !listed || listed->count != 1 ||
                plw_type_of(listed->items) != PLW_TYPE_INTEGER)
                continue;
            const char *owner = format("%s%s_", shapes->prefix, stem_of(integer));
            define(out, model_constant(shapes, owner, title->text, node_of(branch)),
                   c_literal(listed->items));
        }
    }
}

/* What is left out still takes its names, so that the others do not depend on that. */
void emit_constants(code *out, const model *shapes) {
    const protocol *settings = &shapes->input->protocol;
    if (shapes->input->is_protocol) {
        define(out, model_constant(shapes, shapes->prefix, PLW_STR("version"), NULL),
               c_string(settings->version.text));
        define_members(out, shapes, settings->discovery);
        define_members(out, shapes, settings->constants);
    }
    code unused = {0};
    shape *const *all = shapes->shapes.items;
    for (size_t i = 0; i < shapes->shapes.count; i++)
        if (all[i]->kind == SHAPE_OBJECT)
            define_defaults(all[i]->is_left_out ? &unused : out, shapes, all[i]);
    for (size_t i = 0; i < shapes->shapes.count; i++)
        if (all[i]->kind == SHAPE_INT || all[i]->kind == SHAPE_UINT)
            define_titled(all[i]->is_left_out ? &unused : out, shapes, all[i]);
    PUT(out, "\n");
}
