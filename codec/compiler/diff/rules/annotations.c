/* Changes that no witness can show. Both versions are walked side by side, as far as it is plain
 * which subschema has become which. */
#include "diff/meaning/twins.h"
#include "diff/rules/protocol.h"

typedef struct pair {
    const plw_schema *old;
    const plw_schema *new;
    plw_str subject;
} pair;

typedef struct walk {
    comparison *both;
    LIST(pair) queue;
    plw_map *met; /* New schemas. */
} walk;

static const char *shown(const plw_value *value) {
    return value ? compact(value) : "not set";
}

static void note(walk *state, pair at, const char *rule_id, const plw_value *old,
                 const plw_value *new) {
    if (old && new ? plw_value_equal(old, new) : old == new)
        return;
    plw_str name = (new ? new : old)->name;
    finding *found =
        add_finding(state->both, rule_id, at.subject,
                    format("%s was %s, and is now %s%s", quoted(name), shown(old), shown(new),
                           is_word(name, "default") ? "" : "; the gate does not check it"));
    found->detail = printable(name);
    found->old_place = location_in(at.old, name.data);
    found->new_place = location_in(at.new, name.data);
}

static void note_changes(walk *state, pair at) {
    const node *old = node_of(at.old);
    const node *new = node_of(at.new);
    if (member(old->value, "default") || member(new->value, "default"))
        note(state, at, "default-changed", annotation(at.old, "default"),
             annotation(at.new, "default"));
    for (size_t i = 0; i < new->unchecked.count; i++)
        note(state, at, "not-compared", annotation(at.old, new->unchecked.items[i]->name.data),
             new->unchecked.items[i]);
    for (size_t i = 0; i < old->unchecked.count; i++)
        if (!annotation(at.new, old->unchecked.items[i]->name.data))
            note(state, at, "not-compared", old->unchecked.items[i], NULL);
}

static void meet(walk *state, pair outer, const plw_schema *old, const plw_schema *new) {
    if (old && new &&pool_map_add(state->met, PLW_KEY_OF(new)))
        PUSH(state->queue, ((pair){old, new, outer.subject}));
}

/* A branch has become its twin, wherever that stands, or else the one in its position. */
static void meet_branches(walk *state, pair outer, plw_choice old, plw_choice new) {
    plw_map before = {0};
    for (size_t i = old.count; i-- > 0;) {
        const plw_schema *twin = first_twin(old.branches[i]);
        pool_map_put(&before, PLW_KEY_OF(twin), old.branches[i]);
    }
    for (size_t i = 0; i < new.count; i++) {
        const plw_schema *twin = first_twin(new.branches[i]);
        const plw_schema *same = plw_map_get(&before, PLW_KEY_OF(twin));
        const plw_schema *there = old.count == new.count ? old.branches[i] : NULL;
        meet(state, outer, same && !(there && first_twin(there) == twin) ? same : there,
             new.branches[i]);
    }
    plw_map_free(&before);
}

static plw_choice parts_in(const plw_schema *schema) {
    return (plw_choice){.branches = schema->all_of, .count = schema->all_of_count};
}

static void meet_inside(walk *state, pair at) {
    const plw_schema *old = at.old;
    const plw_schema *new = at.new;
    if (old->ref && new->ref) {
        meet(state, at, old->ref, new->ref);
    } else {
        old = dereference(old);
        new = dereference(new);
    }
    for (size_t i = 0; i < new->property_count; i++) {
        plw_property own = new->properties[i];
        bool is_in_place =
            i < old->property_count && plw_str_equal(old->properties[i].name, own.name);
        meet(state, at, is_in_place ? old->properties[i].schema : property_schema(old, own.name),
             own.schema);
    }
    for (size_t i = 0; i < new->pattern_property_count; i++)
        for (size_t k = 0; k < old->pattern_property_count; k++)
            if (old->pattern_properties[k].pattern == new->pattern_properties[i].pattern)
                meet(state, at, old->pattern_properties[k].schema,
                     new->pattern_properties[i].schema);
    for (size_t i = 0; i <= new->prefix_count; i++)
        meet(state, at, item_schema(old, i), item_schema(new, i));
    meet(state, at, old->additional, new->additional);
    meet(state, at, old->condition, new->condition);
    meet(state, at, old->then, new->then);
    meet(state, at, old->otherwise, new->otherwise);
    meet(state, at, old->negated, new->negated);
    meet_branches(state, at, parts_in(old), parts_in(new));
    meet_branches(state, at, old->any_of, new->any_of);
    meet_branches(state, at, old->one_of, new->one_of);
}

void note_annotations(comparison *both) {
    walk state = {both, .met = pool_map()};
    for (size_t i = 0; i < both->new->entries.count; i++) {
        const entry *new = &both->new->entries.items[i];
        const entry *old = is_chosen(both, new) ? counterpart(both->old, new) : NULL;
        if (old)
            meet(&state, (pair){.subject = new->name}, old->schema, new->schema);
    }
    for (size_t i = 0; i < state.queue.count; i++) {
        note_changes(&state, state.queue.items[i]);
        meet_inside(&state, state.queue.items[i]);
    }
}
