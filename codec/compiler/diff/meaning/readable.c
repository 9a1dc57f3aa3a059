#include "diff/meaning/readable.h"

#include "diff/meaning/places.h"
#include "pattern/pattern.h"

#include <string.h>

#define MOST_TRIES 50

/* The way from a value back to the root. */
typedef struct way_in {
    const struct way_in *outer;
    size_t index;
} way_in;

typedef struct filling {
    const plw_value *witness;
    const formula *kept;
    size_t tries;
} filling;

static const plw_value *value_at(const plw_value *root, const way_in *way) {
    return way ? &value_at(root, way->outer)->items[way->index] : root;
}

static const plw_value *replaced(const plw_value *root, const way_in *way, const plw_value *value) {
    if (!way)
        return value;
    plw_value *container = NEW(plw_value);
    *container = *value_at(root, way->outer);
    plw_value *items = NEW_ARRAY(plw_value, container->count);
    memcpy(items, container->items, container->count * sizeof *items);
    items[way->index] = *value;
    items[way->index].name = container->items[way->index].name;
    container->items = items;
    return replaced(root, way->outer, container);
}

static const plw_value *example_of(const plw_schema *schema) {
    const plw_value *examples = member(node_of(schema)->value, "examples");
    const plw_value *name = member(node_of(schema)->value, "format");
    if (examples && examples->kind == PLW_ARRAY && examples->count &&
        examples->items[0].kind == PLW_STRING)
        return &examples->items[0];
    const plw_format *known = name && name->kind == PLW_STRING ? format_named(name->text) : NULL;
    return known ? name_value(plw_str_from(format_example(known))) : NULL;
}

static void fill_string(filling *state, const way_in *way, const plw_schema *schema) {
    application_list applying = applications_of(NULL, schema);
    for (size_t i = 0; i < applying.count && state->tries < MOST_TRIES; i++) {
        const plw_value *example = example_of(applying.items[i].schema);
        const plw_value *tried = example ? replaced(state->witness, way, example) : NULL;
        state->tries += tried != NULL;
        if (tried && holds(state->kept, tried)) {
            state->witness = tried;
            return;
        }
    }
}

static void fill_inside(filling *state, const way_in *way, const plw_value *value,
                        const place *at) {
    for (size_t i = 0; i < value->count && i < MOST_TRIES; i++) {
        const plw_value *inner = &value->items[i];
        const way_in onward = {way, i};
        bool is_empty = inner->kind == PLW_STRING && inner->text.size == 0;
        schema_list own = is_empty ? senders_inside(at, value, i) : (schema_list){0};
        for (size_t k = 0; k < own.count; k++)
            fill_string(state, &onward, own.items[k]);
        if (inner->count)
            fill_inside(state, &onward, inner, place_inside(at, value, i));
    }
}

static plw_value in_declared_order(const plw_value *value, const place *at);

static plw_value ordered_inside(const plw_value *container, size_t index, const place *at) {
    const plw_value *inner = &container->items[index];
    return inner->count ? in_declared_order(inner, place_inside(at, container, index)) : *inner;
}

/* Declared members first, as the schema has them. */
static plw_value in_declared_order(const plw_value *value, const place *at) {
    plw_value ordered = *value;
    plw_value *items = NEW_ARRAY(plw_value, value->count);
    size_t count = 0;
    for (size_t i = 0; value->kind == PLW_OBJECT && i < at->names.count; i++) {
        const plw_value *own = plw_value_member(value, at->names.items[i]->text);
        if (own)
            items[count++] = ordered_inside(value, (size_t)(own - value->items), at);
    }
    for (size_t i = 0; i < value->count; i++)
        if (value->kind == PLW_ARRAY || !declaration_at(at, value->items[i].name))
            items[count++] = ordered_inside(value, i, at);
    ordered.items = items;
    return ordered;
}

const plw_value *made_readable(const plw_value *witness, const plw_schema *sender,
                               const formula *kept) {
    const place *root = place_at_root(sender, NULL);
    plw_value *ordered = NEW(plw_value);
    *ordered = in_declared_order(witness, root);
    filling state = {ordered, kept, 0};
    fill_inside(&state, NULL, ordered, root);
    return state.witness;
}
