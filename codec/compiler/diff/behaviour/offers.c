#include "diff/behaviour/offers.h"

#include "diff/behaviour/values.h"
#include "diff/logic/solver.h"
#include "diff/meaning/meaning.h"
#include "diff/rules/protocol.h"

#include <string.h>

/* With all that they may apply to the same value. */
static schema_list widened(schema_list schemas) {
    plw_map *seen = pool_map();
    schema_list all = {0};
    for (size_t i = 0; i < schemas.count; i++) {
        if (!pool_map_add(seen, PLW_KEY_OF(schemas.items[i])))
            continue;
        PUSH(all, schemas.items[i]);
        schema_list more = applied_in_place(schemas.items[i]);
        for (size_t k = 0; k < more.count; k++)
            PUSH(schemas, more.items[k]);
    }
    return all;
}

/* Its names are left to its sender. */
static bool is_a_map(const plw_schema *schema) {
    const plw_schema *rest =
        schema->additional ? schema->additional : schema->unevaluated_properties;
    return rest && possible_types(rest) && !asserts_nothing(rest, 0);
}

/* A peer offers only what its own version has a name for. In doubt, it has one. */
static bool may_declare(schema_list schemas, plw_str pointer) {
    while (schemas.count && pointer.size) {
        plw_str name = take_pointer_step(&pointer);
        const char *digits = printable(name);
        bool is_index = name.size && strspn(digits, "0123456789") == name.size;
        schema_list parts = widened(schemas);
        bool is_asked_for = false;
        schemas = (schema_list){0};
        for (size_t i = 0; i < parts.count; i++) {
            const plw_schema *part = parts.items[i];
            size_t index = 0;
            while (is_index && index < part->prefix_count && !is_word(name, format("%zu", index)))
                index++;
            const plw_schema *inner = is_index && item_schema(part, index)
                                          ? item_schema(part, index)
                                          : property_schema(part, name);
            if (part->constant || part->allowed || part->property_names ||
                part->pattern_property_count || (!inner && is_a_map(part)))
                return true;
            if (inner)
                PUSH(schemas, inner);
            is_asked_for |= is_required(part, name);
        }
        if (is_asked_for && !pointer.size)
            return true;
    }
    return schemas.count > 0;
}

/* The messages and replies that `name` stands for in a `needs`, as far as `sender` sends them. */
static schema_list providers(const source *input, plw_str name, role sender) {
    schema_list found = {0};
    const entry *own = source_entry(input, name);
    plw_str asked = request_of_outcome(name);
    const entry *request = asked.data ? source_entry(input, asked) : NULL;
    if (own && own->sent_by[sender])
        PUSH(found, own->schema);
    if (!request || !request->sent_by[other_role(sender)])
        return found;
    if (request->reply)
        PUSH(found, request->reply->schema);
    for (size_t i = 0; i < request->answered_by.count; i++)
        PUSH(found, request->answered_by.items[i]->schema);
    return found;
}

/* Whether some message or member needs that value, or one inside it. */
static bool is_needed_in(const source *input, const plw_value *need) {
    for (size_t i = 0; i < input->entries.count; i++) {
        value_list own = needs_of(&input->entries.items[i]);
        for (size_t k = 0; k < own.count; k++) {
            plw_str rest = own.items[k]->text;
            if (plw_str_equal(rest, need->text) ||
                take_prefix(&rest, format("%.*s/", SPAN(need->text))))
                return true;
        }
    }
    return false;
}

/* What the sender can provide itself does not wait for its peer. */
static bool is_never_offered(const source *old, const source *new, const plw_value *need,
                             role sender) {
    plw_str pointer;
    plw_str name = split_place(need->text, &pointer);
    role receiver = other_role(sender);
    return providers(new, name, receiver).count && !providers(new, name, sender).count &&
           !is_needed_in(old, need) && !may_declare(providers(old, name, receiver), pointer);
}

static bool is_ruled_out(const source *old, const plw_value *need, role provider) {
    plw_str pointer;
    schema_list schemas = providers(old, split_place(need->text, &pointer), provider);
    for (size_t i = 0; i < schemas.count; i++)
        if (!is_impossible(solve(f_and(meaning_of(schemas.items[i]), granting(need)))))
            return false;
    return true;
}

bool waits_for_capability(const source *old, const source *new, const entry *message, role sender) {
    return need_of(message) && is_never_offered(old, new, need_of(message), sender);
}

const formula *without_held_members(const source *old, const source *new, const entry *message,
                                    role sender, bool is_strict) {
    const formula *without = f_true();
    value_list needs = needs_of(message);
    for (size_t i = 0; i < needs.count; i++) {
        const plw_value *need = needs.items[i];
        if (member_behind(need).size && is_never_offered(old, new, need, sender) &&
            (!is_strict || is_ruled_out(old, need, other_role(sender))))
            without = f_unless(without, using_need(need));
    }
    return without;
}

bool is_held_back(const source *old, const source *new, const entry *message, role sender) {
    setting handshake = new->protocol.handshake_message;
    bool waits_for_version =
        message->since && handshake.stated && !plw_str_equal(handshake.text, message->name) &&
        !declared_message(old, message->name) &&
        version_order(plw_str_from(message->since), old->protocol.version.text, 3) > 0;
    return waits_for_version || waits_for_capability(old, new, message, sender);
}
