#include "diff/behaviour/offers.h"

#include "diff/behaviour/values.h"
#include "diff/logic/solver.h"
#include "diff/meaning/meaning.h"
#include "diff/meaning/strays.h"
#include "diff/rules/protocol.h"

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

/* A peer offers only what its own version has a name for, unless that leaves the names to it. */
static bool may_grant(const plw_schema *schema, const plw_value *need, bool is_strict) {
    const formula *sent = f_unless(meaning_of(schema), stray_formula(NULL, schema));
    if (is_strict || is_impossible(solve(sent)))
        sent = meaning_of(schema);
    return !is_impossible(solve(f_and(sent, granting(need))));
}

static bool is_never_offered(const source *old, const source *new, const plw_value *need,
                             role sender, bool is_strict) {
    plw_str pointer;
    plw_str name = split_place(need->text, &pointer);
    plw_str asked = request_of_outcome(name);
    role receiver = other_role(sender);
    /* A failure need not keep to the schema of the reply. */
    if (asked.data && is_word(name, format("%.*s.error", SPAN(asked))))
        return false;
    /* What the sender can provide itself does not wait for its peer. */
    if (!providers(new, name, receiver).count || providers(new, name, sender).count ||
        is_needed_in(old, need))
        return false;
    schema_list schemas = providers(old, name, receiver);
    for (size_t i = 0; i < schemas.count; i++)
        if (may_grant(schemas.items[i], need, is_strict))
            return false;
    return true;
}

bool waits_for_capability(const source *old, const source *new, const entry *message, role sender) {
    return need_of(message) && is_never_offered(old, new, need_of(message), sender, false);
}

const formula *without_held_members(const source *old, const source *new, const entry *message,
                                    role sender, bool is_strict) {
    const formula *without = f_true();
    value_list needs = needs_of(message);
    for (size_t i = 0; i < needs.count; i++) {
        const plw_value *need = needs.items[i];
        if (member_behind(need).size && is_never_offered(old, new, need, sender, is_strict))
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
