/* Field tables in Markdown: one for each named type, with a row for each place in it. */
#include "commands/commands.h"

#include "model/model.h"

#include <stdio.h>
#include <string.h>

typedef struct table {
    const char **entry_names; /* By shape. */
    bool *open;               /* By shape: whether the current row lies inside it. */
} table;

typedef struct row {
    const char *pointer;
    const char *presence;
    const char *condition;
    const plw_schema *schema;
} row;

/* One line that cannot leave its cell, and holds no HTML outside code spans. */
static const char *cell(plw_str text) {
    buffer out = {0};
    bool in_code = false;
    for (size_t i = 0; i < text.size; i++) {
        char character = text.data[i];
        if (character == '`')
            in_code = !in_code && memchr(text.data + i + 1, '`', text.size - i - 1);
        if (character == '|' || (character == '<' && !in_code))
            buffer_char(&out, '\\');
        buffer_char(&out, (char)((unsigned char)character < ' ' ? ' ' : character));
    }
    return buffer_text(&out);
}

static const char *span(const char *text) {
    buffer out = {0};
    for (; *text; text++)
        buffer_add(&out, *text == '`' ? PLW_STR("\\u0060") : (plw_str){text, 1});
    return format("`%s`", buffer_text(&out));
}

static const char *prose(const plw_schema *schema) {
    static const char *const rules[] = {
        "minimum",       "exclusiveMinimum", "maximum",  "exclusiveMaximum", "minLength",
        "maxLength",     "pattern",          "minItems", "maxItems",         "minProperties",
        "maxProperties", "default",          "since",    "deprecated"};
    const plw_value *description = annotation(schema, "description");
    buffer text = {0};
    if (description)
        buffer_add(&text, description->text);
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (annotation(schema, rules[i]))
            buffer_join(&text, " ",
                        span(format("%s: %s", rules[i], compact(annotation(schema, rules[i])))));
    return cell(buffer_str(&text));
}

static const char *type_of(const shape *target) {
    buffer values = {0};
    if (target->kind == SHAPE_CONST)
        return span(target->constant);
    for (size_t i = 0; target->kind == SHAPE_ENUM && i < target->fields.count; i++)
        buffer_join(&values, ", ", span(quoted(target->fields.items[i].label)));
    if (values.size)
        return values.data;
    unsigned types = target->schema ? possible_types(target->schema) & target->types : PLW_TYPE_ANY;
    return types == PLW_TYPE_ANY ? "any" : types ? type_names(types) : "nothing";
}

static void print_inside(const table *state, const shape *target, row place);

static void print_row(const table *state, const shape *target, row place) {
    const char *named = state->entry_names[target->index];
    printf("| %s | %s | %s%s | %s |\n", cell(plw_str_from(span(place.pointer))),
           cell(plw_str_from(named ? format("%s, see %s", type_of(target), span(named))
                                   : type_of(target))),
           place.presence, cell(plw_str_from(place.condition)), prose(place.schema));
    if (!named)
        print_inside(state, target, place);
}

static void print_field(const table *state, const shape *owner, size_t index, row place) {
    const field *inner = &owner->fields.items[index];
    buffer step = {0};
    if (owner->kind == SHAPE_TAG_UNION)
        place.condition = format("%s, when %s is %s", place.condition, span(printable(owner->tag)),
                                 span(compact(inner->tag)));
    if (owner->kind == SHAPE_TAG_UNION || owner->kind == SHAPE_TYPE_UNION) {
        print_inside(state, inner->shape, place);
        return;
    }
    buffer_pointer_step(&step, owner->kind == SHAPE_TUPLE ? plw_str_from(format("%zu", index))
                                                          : inner->label);
    print_row(state, inner->shape,
              (row){format("%s%s", place.pointer, printable(buffer_str(&step))),
                    inner->required ? "required" : "optional", place.condition, inner->schema});
}

static void print_inside(const table *state, const shape *target, row place) {
    if (target->kind <= SHAPE_ENUM || state->open[target->index])
        return;
    state->open[target->index] = true;
    for (size_t i = 0; i < target->fields.count; i++)
        print_field(state, target, i, place);
    if (target->element && target->element->schema)
        print_row(state, target->element,
                  (row){format("%s/*", place.pointer), "any number", place.condition,
                        target->element->schema});
    state->open[target->index] = false;
}

static void print_entry(const table *state, const product *made) {
    const entry *named = made->entry;
    bool host = named->sent_by[ROLE_HOST];
    bool plugin = named->sent_by[ROLE_PLUGIN];
    const plw_value *since = member(named->declaration, "since");
    const plw_value *deprecated = member(named->declaration, "deprecated");
    printf("#### %s\n\nType: %s.", span(printable(named->name)), type_of(made->shape));
    if (host || plugin)
        printf(" Sent by %s.", host && plugin ? "both sides" : host ? "the host" : "the plugin");
    if (since)
        printf(" Since %s.", since->text.data);
    if (deprecated && deprecated->boolean)
        printf(" Deprecated.");
    const char *description = prose(named->schema);
    printf("%s%s\n\n", description[0] ? " " : "", description);
    if (made->shape->kind > SHAPE_ENUM) {
        printf("| Place | Type | Presence | Meaning |\n|---|---|---|---|\n");
        print_inside(state, made->shape, (row){"", "", "", NULL});
        printf("\n");
    }
}

exit_code run_docs(const options *given) {
    const source *input = given_source(given, false);
    if (!input)
        return EXIT_USAGE;
    const entry *only = given->type ? chosen_entry(input, given->type) : NULL;
    if (given->type && !only)
        return EXIT_USAGE;
    const model *shapes = model_build(input, "");
    table state = {NEW_ARRAY(const char *, shapes->shapes.count),
                   NEW_ARRAY(bool, shapes->shapes.count)};
    for (size_t i = 0; i < shapes->products.count; i++) {
        const product *made = &shapes->products.items[i];
        if (made->entry && made->shape->kind > SHAPE_ENUM && !state.entry_names[made->shape->index])
            state.entry_names[made->shape->index] = printable(made->entry->name);
    }
    for (size_t i = 0; i < shapes->products.count; i++) {
        const product *made = &shapes->products.items[i];
        if (!made->entry)
            continue;
        bool only_holds_definitions = made->entry->kind == ENTRY_ROOT && input->entries.count > 1 &&
                                      asserts_nothing(made->entry->schema, 0);
        if (only ? made->entry == only : !only_holds_definitions)
            print_entry(&state, made);
    }
    return EXIT_FINE;
}
