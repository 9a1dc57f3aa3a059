/* Two versions of a schema file: its root, and the definitions that somebody else may use. */
#include "diff/meaning/twins.h"
#include "diff/rules/flow.h"
#include "diff/rules/protocol.h"

static bool is_library(const source *input) {
    return input->entries.count > 1 &&
           asserts_nothing(dereference(input->entries.items[0].schema), EXCEPT_TYPE);
}

/* The definitions that are still there, under any name, and all that they are made of. */
static plw_map *parts_of_survivors(const comparison *both) {
    plw_map *twins = pool_map();
    schema_list roots = {0};
    for (size_t i = 1; i < both->new->entries.count; i++) {
        const plw_schema *twin = first_twin(both->new->entries.items[i].schema);
        if (!counterpart(both->old, &both->new->entries.items[i]))
            pool_map_add(twins, PLW_KEY_OF(twin));
    }
    for (size_t i = 0; i < both->old->entries.count; i++) {
        const entry *old = &both->old->entries.items[i];
        const plw_schema *twin = first_twin(old->schema);
        if (counterpart(both->new, old) || plw_map_get(twins, PLW_KEY_OF(twin)))
            PUSH(roots, old->schema);
    }
    return parts_of(roots);
}

static void judge_removal(comparison *both, const entry *old, const plw_map *survivors) {
    if (is_part(survivors, old) || is_deprecated(old->schema))
        note_removal(both, old);
    else
        add_with_any_witness((flow){both, old, NULL, true, 0}, "definition-lost",
                             "it is no longer there, and no new definition is the same");
}

void compare_files(comparison *both) {
    const source *input = both->old;
    bool holds_definitions = is_library(input);
    bool by_roots = both->settings.strict && !(holds_definitions && is_library(both->new));
    schema_list roots = {0};
    for (size_t i = 0; i < input->entries.count; i++)
        if (input->entries.items[i].kind != ENTRY_DEFINITION)
            PUSH(roots, input->entries.items[i].schema);
    plw_map *in_root = parts_of(roots);
    plw_map *survivors = NULL;
    both->settings.orders = both->settings.directions;
    for (const entry *old = input->entries.items; old < input->entries.items + input->entries.count;
         old++) {
        const entry *new = counterpart(both->new, old);
        bool is_own = holds_definitions || node_of(old->schema)->document == input->main;
        bool stands_alone =
            old->kind == ENTRY_ROOT || (is_own && !by_roots && !is_part(in_root, old));
        if (old->is_exchanged || (input->api && old->kind == ENTRY_ROOT) ||
            (both->settings.only ? !is_chosen(both, old) : !stands_alone))
            continue;
        if (new) {
            compare_schemas(both, old, new);
        } else if (roots.count > 1) {
            note_removal(both, old);
        } else if (holds_definitions) {
            survivors = survivors ? survivors : parts_of_survivors(both);
            judge_removal(both, old, survivors);
        }
    }
}
