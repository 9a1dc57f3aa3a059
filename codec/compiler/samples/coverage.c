/* Measures what the valid samples reach. It trusts nothing that the search meant to reach. */
#include "samples/samples.h"

typedef struct walk {
    plw_map *reached; /* By written value, since a schema has a node for each dynamic scope. */
    plw_map visited;  /* By schema and value, or shared references would multiply at each level. */
    plw_arena keys;
    plw_memo verdicts; /* Each level asks again about all that lies below it. */
} walk;

static bool is_first_visit(walk *state, const plw_schema *schema, const plw_value *value) {
    const void **pair = plw_arena_alloc(&state->keys, 2 * sizeof *pair);
    if (!pair)
        out_of_memory();
    pair[0] = schema;
    pair[1] = value;
    plw_str key = {(const char *)pair, 2 * sizeof *pair};
    if (plw_map_get(&state->visited, key))
        return false;
    map_put(&state->visited, key, state);
    return true;
}

static bool is_reached(const plw_map *reached, const plw_schema *schema) {
    return plw_map_get(reached, PLW_KEY_OF(node_of(schema)->value)) != NULL;
}

static void visit(walk *state, const plw_schema *schema, const plw_value *value);

static bool takes(walk *state, const plw_schema *schema, const plw_value *value) {
    return validate_part(&state->keys, &state->verdicts, schema, value);
}

static void visit_if_valid(walk *state, const plw_schema *schema, const plw_value *value) {
    if (schema && takes(state, schema, value))
        visit(state, schema, value);
}

static void visit_choice(walk *state, const plw_choice *choice, const plw_value *value) {
    const plw_value *tag = choice->tag_values && value->kind == PLW_OBJECT
                               ? plw_value_member(value, choice->tag)
                               : NULL;
    for (size_t i = 0; i < choice->count; i++)
        if (!tag || may_have_tag(choice, i, tag))
            visit_if_valid(state, choice->branches[i], value);
}

static void visit_members(walk *state, const plw_schema *schema, const plw_value *object) {
    schema_list inner = {0};
    for (size_t i = 0; i < schema->dependency_count; i++)
        if (plw_value_member(object, schema->dependencies[i].name))
            visit(state, schema->dependencies[i].schema, object);
    for (size_t i = 0; i < object->count; i++) {
        inner.count = 0;
        add_member_schemas(&inner, schema, object->items[i].name);
        for (size_t k = 0; k < inner.count; k++)
            visit(state, inner.items[k], &object->items[i]);
    }
}

/* `schema` is NULL, or takes the value. */
static void visit(walk *state, const plw_schema *schema, const plw_value *value) {
    if (!schema || !is_first_visit(state, schema, value))
        return;
    pool_map_add(state->reached, PLW_KEY_OF(node_of(schema)->value));
    visit(state, schema->ref, value);
    for (size_t i = 0; i < schema->all_of_count; i++)
        visit(state, schema->all_of[i], value);
    visit_choice(state, &schema->any_of, value);
    visit_choice(state, &schema->one_of, value);
    if (schema->condition) {
        bool holds = takes(state, schema->condition, value);
        visit(state, holds ? schema->then : schema->otherwise, value);
    }
    if (value->kind == PLW_OBJECT)
        visit_members(state, schema, value);
    for (size_t i = 0; value->kind == PLW_ARRAY && i < value->count; i++)
        visit(state, item_schema(schema, i), &value->items[i]);
}

void note_reached(plw_map *reached, const plw_schema *schema, const plw_value *value) {
    walk state = {.reached = reached};
    plw_arena_init(&state.keys);
    visit(&state, schema, value);
    plw_arena_free(&state.keys);
    plw_map_free(&state.visited);
}

static void expect(const plw_map *reached, const plw_schema *schema, const char *what) {
    if (!schema || is_reached(reached, schema) || !possible_types(schema))
        return;
    const node *place = node_of(schema);
    if (!place->document->built_in)
        warning_at(place->document, place->value->offset,
                   "no valid sample reaches this %s; if a value can, \"examples\" can supply it",
                   what);
}

static void expect_parts(const plw_map *reached, const plw_schema *schema) {
    for (size_t i = 0; i < schema->property_count; i++)
        expect(reached, schema->properties[i].schema, "member");
    for (size_t i = 0; i < schema->pattern_property_count; i++)
        expect(reached, schema->pattern_properties[i].schema, "member");
    for (size_t i = 0; i < schema->prefix_count; i++)
        expect(reached, schema->prefix[i], "item");
    for (size_t i = 0; i < schema->any_of.count; i++)
        expect(reached, schema->any_of.branches[i], "branch");
    for (size_t i = 0; i < schema->one_of.count; i++)
        expect(reached, schema->one_of.branches[i], "branch");
    for (size_t i = 0; i < schema->dependency_count; i++)
        expect(reached, schema->dependencies[i].schema, "branch");
    expect(reached, schema->then, "branch");
    expect(reached, schema->otherwise, "branch");
    /* Those that say nothing are often there for show, and may have no room beside a tuple. */
    if (schema->additional && !asserts_nothing(schema->additional, 0))
        expect(reached, schema->additional, "member");
    if (schema->items && !asserts_nothing(schema->items, 0))
        expect(reached, schema->items, "item");
}

void warn_of_unreached(const plw_map *reached, const graph *schemas) {
    for (size_t i = 0; i < schemas->nodes.count; i++)
        if (is_reached(reached, &schemas->nodes.items[i]->schema))
            expect_parts(reached, &schemas->nodes.items[i]->schema);
}
