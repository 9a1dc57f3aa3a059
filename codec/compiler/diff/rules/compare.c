/* Two versions of a source, and what is particular to a protocol folder. */
#include "diff/meaning/twins.h"
#include "diff/rules/flow.h"
#include "diff/rules/protocol.h"

const entry *counterpart(const source *input, const entry *other) {
    const entry *found = source_entry_for(input, key_of_entry(other));
    return found && found->kind == other->kind ? found : NULL;
}

bool is_chosen(const comparison *both, const entry *each) {
    const char *only = both->settings.only;
    return !only || is_word(each->name, only);
}

void note_removal(comparison *both, const entry *old) {
    finding *found = add_finding(both, "definition-removed", old->name, "it is no longer there");
    found->old_place = location_in(old->schema, NULL);
    found->new_place = location_of(both->new, NULL);
}

void compare_schemas(comparison *both, const entry *old, const entry *new) {
    unsigned wanted = both->new->is_protocol ? ANY_ORDER : both->settings.orders;
    both->compared++;
    if (wanted & BACKWARD)
        judge_flow((flow){both, old, new, true, 0});
    if (wanted & FORWARD)
        judge_flow((flow){both, new, old, false, 0});
}

plw_map *parts_of(schema_list roots) {
    plw_map *reached = pool_map();
    for (size_t i = 0; i < roots.count; i++) {
        if (!pool_map_add(reached, PLW_KEY_OF(roots.items[i])))
            continue;
        const schema_list lists[] = {applied_in_place(roots.items[i]),
                                     applied_inside(roots.items[i])};
        for (size_t list = 0; list < COUNT_OF(lists); list++)
            for (size_t k = 0; k < lists[list].count; k++)
                PUSH(roots, lists[list].items[k]);
    }
    return reached;
}

bool is_part(const plw_map *parts, const entry *type) {
    const plw_schema *target = dereference(type->schema);
    return plw_map_get(parts, PLW_KEY_OF(target));
}

/* The schemas that messages and replies are made of. */
static plw_map *parts_of_messages(const source *input) {
    schema_list roots = {0};
    for (size_t i = 0; i < input->entries.count; i++)
        if (input->entries.items[i].kind == ENTRY_MESSAGE ||
            input->entries.items[i].kind == ENTRY_REPLY)
            PUSH(roots, input->entries.items[i].schema);
    return parts_of(roots);
}

/* With any order both directions happen, whoever sends the type. With one order only one does. */
static void compare_type(comparison *both, const entry *old, const entry *new) {
    size_t first = both->findings.count;
    bool breaks[2] = {false, false};
    compare_schemas(both, old, new);
    for (size_t i = first; i < both->findings.count; i++)
        breaks[both->findings.items[i].old_sends] |= both->findings.items[i].witness != NULL;
    if (both->settings.orders == ANY_ORDER || (breaks[0] && breaks[1]))
        return;
    for (size_t i = first; i < both->findings.count; i++) {
        finding *found = &both->findings.items[i];
        if (found->witness) {
            found->rule = rule_named(PLW_STR("sender-unknown"));
            found->reason =
                format("%s; but whether that happens depends on who sends the type", found->reason);
        }
    }
}

static void compare_types(comparison *both) {
    plw_map *old_parts = parts_of_messages(both->old);
    plw_map *new_parts = parts_of_messages(both->new);
    for (size_t i = 0; i < both->old->entries.count; i++) {
        const entry *old = &both->old->entries.items[i];
        const entry *new = counterpart(both->new, old);
        /* A type that leaves the messages is no longer judged with them. */
        bool in_messages = is_part(old_parts, old) && (!new || is_part(new_parts, new));
        bool is_judged = both->settings.only ? old->kind >= ENTRY_TYPE && is_chosen(both, old)
                                             : old->kind == ENTRY_TYPE && !in_messages;
        if (is_judged && new)
            compare_type(both, old, new);
        else if (is_judged)
            note_removal(both, old);
    }
}

/* The orders in which something breaks, or may, among the findings from `first` on. */
static unsigned unsafe_orders(const comparison *both, size_t first) {
    unsigned orders = 0;
    for (size_t i = first; i < both->findings.count; i++)
        if (both->findings.items[i].rule->kind != KIND_NOTE)
            orders |= both->findings.items[i].orders;
    return orders;
}

static void compare_with_orders(comparison *both, const entry *old, const entry *new) {
    size_t first = both->findings.count;
    both->compared++;
    compare_message(both, old, new);
    unsigned safe = ANY_ORDER & ~unsafe_orders(both, first);
    for (size_t i = first; i < both->findings.count; i++)
        if (both->findings.items[i].rule->kind != KIND_NOTE)
            both->findings.items[i].safe_order = safe;
}

static bool is_chosen_message(const comparison *both, const entry *each) {
    return each->kind == ENTRY_MESSAGE &&
           (is_chosen(both, each) || (each->reply && is_chosen(both, each->reply)));
}

static void compare_protocols(comparison *both) {
    const source *old = both->old;
    const source *new = both->new;
    if (!both->settings.orders)
        both->settings.orders = order_named(new->protocol.upgrade.text);
    both->major_raised =
        version_order(new->protocol.version.text, old->protocol.version.text, 1) > 0;
    if (!both->settings.only)
        compare_settings(both);
    for (size_t i = 0; i < old->entries.count; i++)
        if (is_chosen_message(both, &old->entries.items[i]))
            compare_with_orders(both, &old->entries.items[i],
                                counterpart(new, &old->entries.items[i]));
    for (size_t i = 0; i < new->entries.count; i++)
        if (is_chosen_message(both, &new->entries.items[i]) &&
            !counterpart(old, &new->entries.items[i]))
            compare_with_orders(both, NULL, &new->entries.items[i]);
    compare_types(both);
    if (!both->settings.only) {
        compare_behaviour(both);
        check_version(both);
    }
}

static void keep_what_happens(comparison *both) {
    unsigned unsafe = unsafe_orders(both, 0);
    /* Of files, only the chosen direction was looked at. */
    if (both->new->is_protocol || both->settings.orders == ANY_ORDER)
        both->safe_order = unsafe & both->settings.orders ? ANY_ORDER & ~unsafe : 0;
    finding_list happening = {0};
    for (size_t i = 0; i < both->findings.count; i++)
        if (both->findings.items[i].orders & both->settings.orders)
            PUSH(happening, both->findings.items[i]);
    both->findings = happening;
}

static void report_deletion(comparison *both) {
    const source *old = both->old;
    plw_str name = old->is_protocol ? old->protocol.name.text : PLW_STR("#");
    finding *found =
        add_finding(both, "source-removed", name,
                    old->is_protocol ? "the protocol is deleted" : "the file is deleted");
    found->old_place = location_of(old, NULL);
    found->old_value = quoted(plw_str_from(both->label));
    found->new_value = "null";
}

void compare_sources(comparison *both) {
    if (both->old && !both->new)
        report_deletion(both);
    if (!both->old || !both->new)
        return;
    find_twins(both->old->schemas, both->new->schemas);
    if (both->new->is_protocol)
        compare_protocols(both);
    else
        compare_files(both);
    if (both->new->api)
        compare_operations(both);
    if (!both->settings.strict)
        note_annotations(both);
    keep_what_happens(both);
}
