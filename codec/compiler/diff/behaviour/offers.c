#include "diff/behaviour/offers.h"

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
                part->pattern_property_count)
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

static bool is_needed_in(const source *input, const plw_value *need) {
    for (size_t i = 0; i < input->entries.count; i++) {
        const plw_value *own = member(input->entries.items[i].declaration, "needs");
        if (own && plw_str_equal(own->text, need->text))
            return true;
    }
    return false;
}

bool waits_for_capability(const source *old, const source *new, const entry *message, role sender) {
    const plw_value *need = member(message->declaration, "needs");
    if (!need)
        return false;
    plw_str pointer;
    plw_str name = split_place(need->text, &pointer);
    role receiver = other_role(sender);
    return providers(new, name, receiver).count && !is_needed_in(old, need) &&
           !may_declare(providers(old, name, receiver), pointer);
}

bool is_held_back(const source *old, const source *new, const entry *message, role sender) {
    setting handshake = new->protocol.handshake_message;
    bool waits_for_version =
        message->since && handshake.stated && !plw_str_equal(handshake.text, message->name) &&
        !declared_message(old, message->name) &&
        version_order(plw_str_from(message->since), old->protocol.version.text, 3) > 0;
    return waits_for_version || waits_for_capability(old, new, message, sender);
}
