#include "diff/rules/protocol.h"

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

static void compare_discovery(comparison *both, bool same_binding) {
    static const char *const ways[] = {"port_env", "default_port"};
    const protocol *old = &both->old->protocol;
    const protocol *new = &both->new->protocol;
    bool had_a_way = member(old->discovery, ways[0]) || member(old->discovery, ways[1]);
    for (size_t i = 0; i < COUNT_OF(ways); i++) {
        change made = {format("discovery.%s", ways[i]), member(old->discovery, ways[i]),
                       member(new->discovery, ways[i])};
        /* A further way to find the host takes none away. */
        add_change(both, !made.old && had_a_way ? "setting-changed" : "discovery-changed", made);
    }
    if (same_binding || path_of(old).stated || path_of(new).stated)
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

/* An old peer waits for the greeting of a new one that no longer has to send it. */
static void compare_handshake(comparison *both) {
    setting name = both->old->protocol.handshake_message;
    const entry *old = name.stated ? source_entry(both->old, name.text) : NULL;
    bool is_dropped = old && !plw_str_equal(name.text, both->new->protocol.handshake_message.text);
    add_change(both, is_dropped ? "handshake-dropped" : "setting-changed",
               (change){"handshake", member(&both->old->main->root, "handshake"),
                        member(&both->new->main->root, "handshake")});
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

void compare_settings(comparison *both) {
    const protocol *old = &both->old->protocol;
    const protocol *new = &both->new->protocol;
    /* Defaults that change with the binding are not worth findings of their own. */
    bool same_binding = plw_str_equal(old->binding.text, new->binding.text);
    compare_setting(both, "binding-changed", "binding", old->binding, new->binding);
    if (same_binding || old->tag.stated || new->tag.stated)
        compare_setting(both, "tag-changed", "tag", old->tag, new->tag);
    if (same_binding || old->id.stated || new->id.stated)
        compare_setting(both, "id-changed", "id", old->id, new->id);
    compare_discovery(both, same_binding);

    compare_setting(both, "setting-changed", "name", old->name, new->name);
    compare_setting(both, "setting-changed", "upgrade", old->upgrade, new->upgrade);
    compare_unknown_messages(both);
    compare_handshake(both);
    compare_constants(both);
}
