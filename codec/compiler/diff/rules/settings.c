#include "diff/rules/protocol.h"
#include "model/names.h"

#include <string.h>

/* One setting in both versions. A value is NULL if there is none. */
typedef struct change {
    const char *name;
    const plw_value *old;
    const plw_value *new;
} change;

static void add_change(comparison *both, const char *rule_id, change made) {
    if (made.old && made.new ? plw_value_equal(made.old, made.new) : made.old == made.new)
        return;
    const char *old = made.old ? compact(made.old) : NULL;
    const char *new = made.new ? compact(made.new) : NULL;
    finding *found = add_finding(
        both, rule_id, plw_str_from(made.name),
        format("it was %s, and is now %s", old ? old : "not set", new ? new : "not set"));
    found->old_value = old ? old : "null";
    found->new_value = new ? new : "null";
    found->old_place = location_of(both->old, made.old);
    found->new_place = location_of(both->new, made.new);
}

/* A default stands at the start of the file. */
static const plw_value *value_of(setting own) {
    if (own.stated || own.text.size == 0)
        return own.stated;
    plw_value *implied = NEW(plw_value);
    *implied = (plw_value){.kind = PLW_STRING, .text = own.text};
    return implied;
}

static void compare_setting(comparison *both, const char *rule_id, const char *name, setting old,
                            setting new) {
    add_change(both, rule_id, (change){name, value_of(old), value_of(new)});
}

static setting path_of(const protocol *own) {
    const char *usual = is_word(own->binding.text, "socketio") ? "/socket.io/" : "/";
    return (setting){plw_str_from(usual), member(own->discovery, "path")};
}

static bool listens(const source *input) {
    for (size_t i = 0; i < input->protocol.bindings.count; i++)
        if (!is_among(input->protocol.bindings.items[i].text, "stdio stdio-lines"))
            return true;
    return false;
}

static void compare_discovery(comparison *both, bool same_binding) {
    static const char *const ways[] = {"port_env", "default_port"};
    const protocol *old = &both->old->protocol;
    const protocol *new = &both->new->protocol;
    bool had_a_way = member(old->discovery, ways[0]) || member(old->discovery, ways[1]);
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        change made = {format("discovery.%s", ways[i]), member(old->discovery, ways[i]),
                       member(new->discovery, ways[i])};
        /* A further way to find the host takes none away. */
        add_change(both,
                   !made.old && (had_a_way || !listens(both->old)) ? "setting-changed"
                                                                   : "discovery-changed",
                   made);
    }
    if (listens(both->old) && (same_binding || path_of(old).stated || path_of(new).stated))
        compare_setting(both, "discovery-changed", "discovery.path", path_of(old), path_of(new));
}

static void compare_constants(comparison *both) {
    const plw_value *old = both->old->protocol.constants;
    for (size_t i = 0; old && i < old->count; i++) {
        plw_str name = old->items[i].name;
        add_change(both, "constant-changed",
                   (change){format("constants.%s", printable(name)), &old->items[i],
                            plw_value_member(both->new->protocol.constants, name)});
    }
}

static change change_of(const comparison *both, const char *name) {
    return (change){name, member(both->old->protocol.members, name),
                    member(both->new->protocol.members, name)};
}

static plw_str text_or(const plw_value *object, const char *name, const char *usual) {
    return member(object, name) ? member(object, name)->text : plw_str_from(usual);
}

/* Whether the two handshakes can agree on a version. Of a list, a peer's own is the first. */
static bool versions_fit(change handshake) {
    const plw_value *old = member(handshake.old, "scheme");
    const plw_value *new = member(handshake.new, "scheme");
    if (!handshake.old || !handshake.new)
        return true;
    if (!old || !new || old->kind != PLW_ARRAY || new->kind != PLW_ARRAY)
        return plw_str_equal(text_or(handshake.old, "scheme", "major.minor"),
                             text_or(handshake.new, "scheme", "major.minor"));
    bool negotiates = is_word(text_or(handshake.old, "mismatch", ""), "negotiate") &&
                      is_word(text_or(handshake.new, "mismatch", ""), "negotiate");
    for (size_t i = 0; i < (negotiates ? new->count : 1); i++)
        if (plw_value_equal(old->items, &new->items[i]))
            return true;
    return false;
}

static bool is_answered(const plw_value *cancel) {
    return !member(cancel, "answered") || member(cancel, "answered")->boolean;
}

static void compare_cancel(comparison *both) {
    change made = change_of(both, "cancel");
    if (!made.old && made.new) {
        plw_str name = member(made.new, "message")->text;
        const bool *rejects = both->old->rejects_unknown_from;
        /* One that is declared is judged as a message. */
        bool is_refused = (rejects[ROLE_HOST] || rejects[ROLE_PLUGIN]) &&
                          !needs_no_declaration(both->old, name) &&
                          !declared_message(both->old, name) && !declared_message(both->new, name);
        add_change(both, is_refused ? "cancel-changed" : "setting-changed", made);
    } else if (made.old &&
               (!made.new || is_answered(made.old) != is_answered(made.new) ||
                !plw_value_equal(member(made.old, "message"), member(made.new, "message")) ||
                !plw_value_equal(member(made.old, "id"), member(made.new, "id")))) {
        add_change(both, "cancel-changed", made);
    }
}

/* An old peer waits for the greeting of a new one that no longer has to send it. */
static void compare_handshake(comparison *both) {
    setting name = both->old->protocol.handshake_message;
    const entry *old = name.stated ? source_entry(both->old, name.text) : NULL;
    bool is_dropped = old && !plw_str_equal(name.text, both->new->protocol.handshake_message.text);
    change made = change_of(both, "handshake");
    /* Format 1 cannot say more of it than these two. */
    if (old && !is_dropped && !compares_behaviour(both) &&
        plw_value_equal(member(made.old, "version"), member(made.new, "version")))
        return;
    if (!is_dropped && compares_behaviour(both) && !versions_fit(made))
        add_change(both, "scheme-changed", made);
    else
        add_change(both, is_dropped ? "handshake-dropped" : "setting-changed", made);
    if (is_dropped)
        both->findings.items[both->findings.count - 1].orders =
            (old->sent_by[ROLE_HOST] ? HOST_FIRST : 0) |
            (old->sent_by[ROLE_PLUGIN] ? PLUGIN_FIRST : 0);
}

static bool differs_by_role(const protocol *own) {
    return !plw_str_equal(own->unknown_messages[ROLE_HOST].text,
                          own->unknown_messages[ROLE_PLUGIN].text);
}

static void compare_unknown_messages(comparison *both) {
    const protocol *old = &both->old->protocol;
    const protocol *new = &both->new->protocol;
    bool by_role = differs_by_role(old) || differs_by_role(new);
    for (role each = 0; each < (by_role ? ROLE_COUNT : 1); each++)
        compare_setting(both, "setting-changed",
                        by_role ? format("unknown_messages.%s", role_names[each])
                                : "unknown_messages",
                        old->unknown_messages[each], new->unknown_messages[each]);
}

/* False if one is removed. */
static bool compare_bindings(comparison *both) {
    const protocol *old = &both->old->protocol;
    const protocol *new = &both->new->protocol;
    change made = change_of(both, "binding");
    bool keeps_all = true;
    for (size_t i = 0; i < old->bindings.count; i++)
        keeps_all &= has_binding(both->new, old->bindings.items[i].text);
    made.old = old->bindings.count > 1 ? made.old : value_of(old->binding);
    made.new = new->bindings.count > 1 ? made.new : value_of(new->binding);
    add_change(both, keeps_all ? "setting-changed" : "binding-changed", made);
    return keeps_all;
}

static void compare_streamable_http(comparison *both) {
    const plw_value *old = both->old->protocol.discovery;
    const plw_value *new = both->new->protocol.discovery;
    if (!has_binding(both->old, PLW_STR("streamable-http")) ||
        !has_binding(both->new, PLW_STR("streamable-http")))
        return;
    compare_setting(both, "discovery-changed", "discovery.listener",
                    (setting){PLW_STR("host"), member(old, "listener")},
                    (setting){PLW_STR("host"), member(new, "listener")});
    const plw_value *was = member(old, "session_header");
    const plw_value *is = member(new, "session_header");
    if (!was || !is || strcmp(upper_case(was->text.data), upper_case(is->text.data)) != 0)
        add_change(both, "discovery-changed", (change){"discovery.session_header", was, is});
}

void compare_settings(comparison *both) {
    const protocol *old = &both->old->protocol;
    const protocol *new = &both->new->protocol;
    /* Defaults that change with the binding or the envelope are not worth findings of their own. */
    bool same_binding = compare_bindings(both);
    bool same_defaults = same_binding;
    if (compares_behaviour(both)) {
        if (same_binding || old->envelope.stated || new->envelope.stated)
            compare_setting(both, "envelope-changed", "envelope", old->envelope, new->envelope);
        same_defaults &= plw_str_equal(old->envelope.text, new->envelope.text);
        if (old->answer_id.stated || new->answer_id.stated)
            compare_setting(both, "id-changed", "answer_id", old->answer_id, new->answer_id);
        compare_cancel(both);
        add_change(both, "setting-changed", change_of(both, "failures"));
    }
    if (same_defaults || old->tag.stated || new->tag.stated)
        compare_setting(both, "tag-changed", "tag", old->tag, new->tag);
    if (same_defaults || old->id.stated || new->id.stated)
        compare_setting(both, "id-changed", "id", old->id, new->id);
    compare_discovery(both, same_binding);
    compare_streamable_http(both);

    compare_setting(both, "setting-changed", "name", old->name, new->name);
    compare_setting(both, "setting-changed", "upgrade", old->upgrade, new->upgrade);
    compare_unknown_messages(both);
    compare_handshake(both);
    compare_constants(both);
}
