/* Field tables in Markdown: one for each named type, with a row for each place in it. */
#include "commands/commands.h"

#include "model/model.h"

#include <stdio.h>
#include <string.h>

typedef struct table {
    const char **entry_names; /* By shape. */
    plw_map *shown;           /* By shape: the pointer under which this table has its rows. */
    unsigned depth;
} table;

typedef struct row {
    const char *pointer;
    const char *presence;
    const char *condition;
    schema_list schemas;
} row;

/* References to places that are not definitions can nest types without end. */
#define DEEPEST_ROW 200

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

static const char *prose(schema_list schemas) {
    static const char *const rules[] = {
        "minimum",       "exclusiveMinimum", "maximum",           "exclusiveMaximum",
        "multipleOf",    "minLength",        "maxLength",         "pattern",
        "format",        "minItems",         "maxItems",          "uniqueItems",
        "minProperties", "maxProperties",    "dependentRequired", "default",
        "since",         "deprecated"};
    schema_list all = conjuncts(schemas.items, schemas.count);
    const plw_value *description = last_annotation(schemas, "description");
    bool has_more = false;
    buffer text = {0};
    description = description ? description : last_annotation(all, "description");
    if (description && description->kind == PLW_STRING)
        buffer_add(&text, description->text);
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        const plw_value *value = last_annotation(all, rules[i]);
        if (value)
            buffer_join(&text, " ", span(format("%s: %s", rules[i], compact(value))));
    }
    for (size_t i = 0; i < all.count; i++) {
        const plw_schema *part = all.items[i];
        has_more |= part->negated || part->condition || part->contains || part->property_names ||
                    part->pattern_property_count || member(node_of(part)->value, "dependencies") ||
                    member(node_of(part)->value, "dependentSchemas");
    }
    if (has_more)
        buffer_join(&text, " ", "The schema has further conditions.");
    return cell(buffer_str(&text));
}

static const char *type_of(const shape *target) {
    buffer values = {0};
    if (target->kind == SHAPE_CONST)
        return span(compact(target->values.items[0]));
    for (size_t i = 0; target->kind == SHAPE_ENUM && i < target->fields.count; i++)
        buffer_join(&values, ", ", span(quoted(target->fields.items[i].label)));
    const plw_value *listed =
        target->guard && !has_own_type(target) ? listed_values(target->guard) : NULL;
    valid_values valid = listed ? view_values(target->view, listed) : (valid_values){0};
    for (size_t i = 0; i < valid.count; i++)
        buffer_join(&values, ", ", span(compact(valid.items[i])));
    if (values.size)
        return values.data;
    unsigned types = target->view.types;
    if (target->kind != SHAPE_TYPE_UNION || types == PLW_TYPE_ANY)
        return types == PLW_TYPE_ANY ? "any" : types ? type_names(types) : "nothing";
    for (size_t i = 0; i < target->fields.count; i++) {
        const field *branch = &target->fields.items[i];
        if (branch->shape->kind == SHAPE_ENUM ||
            (branch->shape->kind == SHAPE_CONST && branch->types != PLW_TYPE_NULL)) {
            buffer_join(&values, " or ", type_of(branch->shape));
            types &= ~branch->types;
        }
    }
    if (types)
        buffer_join(&values, " or ", type_names(types));
    return buffer_text(&values);
}

static void print_inside(table *state, const shape *target, row place);

/* Where the rows of the shape are to be found, if not below this one. */
static const char *elsewhere(const table *state, const shape *target) {
    const char *named = state->entry_names[target->index];
    const char *pointer = plw_map_get(state->shown, PLW_KEY_OF(target));
    return named || !pointer ? named : pointer[0] ? pointer : "the whole";
}

static void print_row(table *state, const shape *target, row place) {
    const char *other = elsewhere(state, target);
    printf("| %s | %s | %s%s | %s |\n",
           cell(plw_str_from(span(place.pointer[0] ? place.pointer : "#"))),
           cell(plw_str_from(other ? format("%s, see %s", type_of(target), span(other))
                                   : type_of(target))),
           place.presence, cell(plw_str_from(place.condition)), prose(place.schemas));
    if (!other)
        print_inside(state, target, place);
}

static void print_branch(table *state, const shape *owner, const field *branch, row place) {
    buffer tags = {0};
    for (size_t i = 0; branch->tags && i < branch->tags->count; i++)
        buffer_join(&tags, " or ", span(compact(&branch->tags->items[i])));
    if (branch->tags)
        place.condition = format("%s, when %s is %s", place.condition,
                                 span(printable(owner->choice->tag)), buffer_text(&tags));
    else if (owner->kind == SHAPE_MATCH_UNION)
        place.condition = format("%s, as %s", place.condition, span(printable(branch->label)));
    if (branch->shape->kind > SHAPE_ENUM && elsewhere(state, branch->shape))
        print_row(state, branch->shape,
                  (row){place.pointer, "one alternative", place.condition, {0}});
    else
        print_inside(state, branch->shape, place);
}

static void print_field(table *state, const shape *owner, size_t index, row place) {
    const field *inner = &owner->fields.items[index];
    buffer step = {0};
    buffer_pointer_step(&step, owner->kind == SHAPE_TUPLE ? plw_str_from(format("%zu", index))
                                                          : inner->label);
    print_row(state, inner->shape,
              (row){format("%s%s", place.pointer, printable(buffer_str(&step))),
                    inner->required ? "required" : "optional", place.condition, inner->schemas});
}

static void print_inside(table *state, const shape *target, row place) {
    if (target->kind <= SHAPE_ENUM || state->depth == DEEPEST_ROW)
        return;
    pool_map_put(state->shown, PLW_KEY_OF(target), place.pointer);
    state->depth++;
    for (size_t i = 0; i < target->fields.count; i++) {
        if (is_union(target))
            print_branch(state, target, &target->fields.items[i], place);
        else
            print_field(state, target, i, place);
    }
    if (target->element.shape && target->element.schemas.count)
        print_row(state, target->element.shape,
                  (row){format("%s/*", place.pointer), "any number", place.condition,
                        target->element.schemas});
    state->depth--;
}

static void print_entry(table *state, const product *made) {
    const entry *named = made->entry;
    bool host = named->sent_by[ROLE_HOST];
    bool plugin = named->sent_by[ROLE_PLUGIN];
    printf("#### %s\n\nType: %s.", span(printable(named->name)), type_of(made->shape));
    if (host || plugin)
        printf(" Sent by %s.", host && plugin ? "both sides" : host ? "the host" : "the plugin");
    if (named->since)
        printf(" Since %s.", named->since);
    if (named->deprecated)
        printf(" Deprecated.");
    const char *description = prose((schema_list){(const plw_schema **)&named->schema, 1});
    printf("%s%s\n\n", description[0] ? " " : "", description);
    if (made->shape->kind > SHAPE_ENUM) {
        printf("| Place | Type | Presence | Meaning |\n|---|---|---|---|\n");
        state->shown = pool_map();
        print_inside(state, made->shape, (row){"", "", "", {0}});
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
    const model *shapes = model_build(input);
    table state = {.entry_names = NEW_ARRAY(const char *, shapes->shapes.count)};
    for (size_t i = 0; i < shapes->products.count; i++) {
        const product *made = &shapes->products.items[i];
        if (made->entry && made->shape->kind > SHAPE_ENUM &&
            made->shape->origin.entry == made->entry)
            state.entry_names[made->shape->index] = printable(made->entry->name);
    }
    for (size_t i = 0; i < shapes->products.count; i++) {
        const product *made = &shapes->products.items[i];
        if (!made->entry)
            continue;
        if (only ? made->entry == only : !only_holds_definitions(input, made->entry))
            print_entry(&state, made);
    }
    return EXIT_FINE;
}
