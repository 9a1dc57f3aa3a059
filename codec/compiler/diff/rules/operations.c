/* The operations of two documents. Backward, an old client meets a new server: it sends what it
 * did, and must take what the server sends now. */
#include "diff/rules/flow.h"
#include "diff/rules/protocol.h"

static void compare_positions(comparison *both, const entry *old, const entry *new) {
    for (size_t i = 0; i < old->positions.count; i++) {
        for (size_t k = 0; k < new->positions.count; k++) {
            if (i == k || !plw_str_equal(old->positions.items[i], new->positions.items[k]))
                continue;
            finding *found =
                add_finding(both, "order-changed", new->name,
                            format("the parameter %s was number %zu, and is now number %zu",
                                   quoted(old->positions.items[i]), i + 1, k + 1));
            found->old_value = format("%zu", i + 1);
            found->new_value = format("%zu", k + 1);
            found->old_place = location_in(old->schema, NULL);
            found->new_place = location_in(new->schema, NULL);
            return;
        }
    }
}

static void compare_exchange(comparison *both, const entry *old, const entry *new) {
    bool is_the_clients = old->sent_by[ROLE_PLUGIN];
    unsigned roles = 1U << (is_the_clients ? ROLE_PLUGIN : ROLE_HOST);
    both->compared++;
    if (both->settings.orders & (is_the_clients ? BACKWARD : FORWARD))
        judge_flow((flow){both, old, new, true, roles});
    if (both->settings.orders & (is_the_clients ? FORWARD : BACKWARD))
        judge_flow((flow){both, new, old, false, roles});
    compare_positions(both, old, new);
}

static void judge_removal(comparison *both, const entry *old) {
    flow way = {both, old, NULL, true, 1U << ROLE_PLUGIN};
    if (old->deprecated)
        add_flow_finding(way, "deprecated-removed", "it was deprecated, and is removed");
    else if (old->sent_by[ROLE_PLUGIN])
        add_with_any_witness(way, "message-removed", "the server no longer takes it");
    else
        add_with_any_witness(way, "answer-missing", "the server no longer sends it");
}

/* What comes or goes with the part around it is not told of again. */
static bool has_part(const source *input, plw_str key) {
    return key.size == 0 || source_entry_for(input, key);
}

static plw_str key_of_part(const unread_part *part) {
    return plw_str_from(format("%s\n%s", part->owner.data, part->label));
}

static void note_unread(comparison *both, const unread_part *old, const unread_part *new) {
    const unread_part *either = new ? new : old;
    if (!has_part(both->old, either->owner) || !has_part(both->new, either->owner) ||
        (old && new &&plw_value_equal(old->value, new->value)))
        return;
    const entry *owner = source_entry_for(both->new, either->owner);
    bool is_payload = either->is_payload && (old || owner);
    finding *found = add_finding(
        both, is_payload ? "undecided" : "not-compared", owner ? owner->name : PLW_STR("#"),
        format("\"%s\" %s, and %s", either->label,
               !old   ? "is new"
               : !new ? "is gone"
                      : "has changed",
               is_payload ? "is not a JSON Schema" : "the gate does not compare it"));
    found->detail = new ? "" : NULL;
    found->old_place = old ? (location){old->file, old->value->offset} : (location){0};
    found->new_place = new ? (location){new->file, new->value->offset} : (location){0};
}

static plw_map *unread_by_key(const source *input) {
    plw_map *parts = pool_map();
    for (size_t i = 0; i < input->unread.count; i++)
        map_put(parts, key_of_part(&input->unread.items[i]), &input->unread.items[i]);
    return parts;
}

static void compare_unread(comparison *both) {
    plw_map *old = unread_by_key(both->old);
    plw_map *new = unread_by_key(both->new);
    for (size_t i = 0; i < both->new->unread.count; i++) {
        plw_str key = key_of_part(&both->new->unread.items[i]);
        note_unread(both, plw_map_get(old, key), plw_map_get(new, key));
    }
    for (size_t i = 0; i < both->old->unread.count; i++)
        if (!plw_map_get(new, key_of_part(&both->old->unread.items[i])))
            note_unread(both, &both->old->unread.items[i], NULL);
}

void compare_operations(comparison *both) {
    for (size_t i = 0; i < both->old->entries.count; i++) {
        const entry *old = &both->old->entries.items[i];
        const entry *new = counterpart(both->new, old);
        if (!old->is_exchanged || !is_chosen(both, old))
            continue;
        if (new)
            compare_exchange(both, old, new);
        else if (old->is_promised && has_part(both->new, old->outer))
            judge_removal(both, old);
    }
    for (size_t i = 0; i < both->new->entries.count; i++) {
        const entry *new = &both->new->entries.items[i];
        if (new->is_exchanged &&new->sent_by[ROLE_HOST] && new->outer.size &&
            is_chosen(both, new) && !counterpart(both->old, new) && has_part(both->old, new->outer))
            add_flow_finding((flow){both, new, NULL, false, 1U << ROLE_HOST}, "answer-uncertain",
                             "it is new, so an old client may not expect it");
    }
    if (!both->settings.only)
        compare_unread(both);
}
