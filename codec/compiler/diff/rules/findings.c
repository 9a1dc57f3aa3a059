#include "diff/rules/findings.h"

#include <assert.h>
#include <string.h>

const char *const kind_names[KIND_NOTE + 1] = {"refused", "lost",      "behaviour",
                                               "setup",   "undecided", "note"};

static const char new_major[] = "keep the old setting, or start a new major version";

static const rule rules[] = {
    {"member-required", KIND_REFUSED, "make the member optional, and give its absence a meaning",
     "keep sending the member for as long as old receivers require it"},
    {"member-refused", KIND_REFUSED, "keep accepting the member, and mark it deprecated",
     "old receivers take no such member here; send it in a new message"},
    {"item-refused", KIND_REFUSED, "keep accepting the item",
     "old receivers take no such item here; put the value into an object"},
    {"type-refused", KIND_REFUSED, "keep accepting the old type beside the new one",
     "send the new type in a new member"},
    {"value-refused", KIND_REFUSED, "keep accepting the old values",
     "old receivers know only the old values; send the new one in a new member"},
    {"variant-refused", KIND_REFUSED, "keep accepting the old alternative",
     "old receivers know only the old alternatives; send the new one as a new message"},
    {"bound-refused", KIND_REFUSED, "keep the old bound, and answer with an error beyond the new",
     "stay within the bound that old receivers check"},
    {"pattern-refused", KIND_REFUSED, "keep accepting all that the old pattern or format did",
     "send only texts that the old pattern or format takes"},
    {"constraint-refused", KIND_REFUSED, "keep accepting values like the witness",
     "do not allow values like the witness, which old receivers refuse"},
    {"message-unknown", KIND_REFUSED, "keep the message, or ignore unknown ones",
     "give the message a \"since\" above the old version, and the protocol a \"handshake\"; "
     "or let it need a new capability"},
    {"message-turned", KIND_REFUSED, "keep the old direction too, with \"from\": \"both\"",
     "give the message a new name for its new direction"},
    {"message-removed", KIND_LOST, "mark the message deprecated for a release before it goes",
     NULL},
    {"member-removed", KIND_LOST, "mark the member deprecated for a release before it goes", NULL},
    {"definition-lost", KIND_LOST, "keep the old name, and mark it deprecated for a release", NULL},
    {"answer-missing", KIND_LOST, "keep answering as old senders expect",
     "old receivers do not answer so; ask by a new message"},
    {"transition-removed", KIND_BEHAVIOUR, "keep allowing the message in that state", NULL},
    {"transition-added", KIND_BEHAVIOUR,
     "old peers do not expect the message there; send a new one, behind a capability", NULL},
    {"capability-needed", KIND_BEHAVIOUR,
     "old senders do not look for the capability, so keep taking the message without it", NULL},
    {"capability-dropped", KIND_BEHAVIOUR, "keep asking for it, since old peers may lack it", NULL},
    {"timer-shortened", KIND_BEHAVIOUR, "keep granting old peers the old time", NULL},
    {"timer-lengthened", KIND_BEHAVIOUR, "old peers wait no longer, so keep to the old time", NULL},
    {"envelope-changed", KIND_SETUP, new_major, NULL},
    {"cancel-changed", KIND_SETUP, new_major, NULL},
    {"scheme-changed", KIND_SETUP,
     "keep the old scheme; in a list, keep the old version and let both sides negotiate", NULL},
    {"binding-changed", KIND_SETUP, new_major, NULL},
    {"discovery-changed", KIND_SETUP, new_major, NULL},
    {"tag-changed", KIND_SETUP, new_major, NULL},
    {"id-changed", KIND_SETUP, new_major, NULL},
    {"handshake-dropped", KIND_SETUP,
     "old peers wait for the handshake, so keep sending it, or start a new major version", NULL},
    {"order-changed", KIND_SETUP,
     "keep each parameter in its position, and add new ones at the end", NULL},
    {"arity-changed", KIND_SETUP,
     "the ack callback comes after the arguments, so keep their number; add a new event", NULL},
    {"source-removed", KIND_SETUP, "keep it for as long as peers speak it", NULL},
    {"undecided", KIND_UNDECIDED,
     "try a larger --budget, or judge the change yourself and record that with --accept", NULL},
    {"sender-unknown", KIND_UNDECIDED,
     "use the type in a message, or judge the change yourself and record that with --accept", NULL},
    {"constant-changed", KIND_NOTE, "check that old peers can live with the new value", NULL},
    {"default-changed", KIND_NOTE, "check what happens to those who leave the value out", NULL},
    {"not-compared", KIND_NOTE, "judge this change yourself", NULL},
    {"setting-changed", KIND_NOTE, "check that this is meant", NULL},
    {"deprecated-removed", KIND_NOTE, "old senders that still use it are ignored", NULL},
    {"definition-removed", KIND_NOTE, "programs that use its generated names must change", NULL},
    {"answer-uncertain", KIND_NOTE, "let the sender cope with getting no answer that it knows",
     NULL},
    {"version-not-raised", KIND_NOTE, "raise the minor version with each addition", NULL},
    {"exception-unused", KIND_NOTE, "remove the exception, or correct it", NULL},
};

const rule *rule_named(plw_str id) {
    for (size_t i = 0; i < COUNT_OF(rules); i++)
        if (is_word(id, rules[i].id))
            return &rules[i];
    return NULL;
}

const char *order_name(unsigned orders) {
    return orders == HOST_FIRST ? "host-first" : orders == PLUGIN_FIRST ? "plugin-first" : "any";
}

static unsigned bits_named(plw_str name, const char *(*name_of)(unsigned)) {
    unsigned bits = ANY_ORDER;
    while (bits && !is_word(name, name_of(bits)))
        bits--;
    return bits;
}

unsigned order_named(plw_str name) {
    return bits_named(name, order_name);
}

const char *direction_name(unsigned directions) {
    return directions == BACKWARD ? "backward" : directions == FORWARD ? "forward" : "both";
}

unsigned direction_named(plw_str name) {
    return bits_named(name, direction_name);
}

location location_in(const plw_schema *schema, const char *word) {
    const node *own = node_of(schema);
    const plw_value *written = word ? member(own->value, word) : NULL;
    return (location){own->document, written ? written->name_offset : own->value->offset};
}

location location_of(const source *input, const plw_value *value) {
    return (location){input->main, (value ? value : &input->main->root)->offset};
}

finding *add_finding(comparison *both, const char *rule_id, plw_str subject, const char *reason) {
    const rule *broken = rule_named(plw_str_from(rule_id));
    assert(broken);
    PUSH(both->findings,
         ((finding){broken, subject, PLW_STR(""), reason, .orders = ANY_ORDER, .owner = both}));
    return &both->findings.items[both->findings.count - 1];
}

const char *hint_of(const finding *found) {
    bool differs = found->sender && !found->old_sends && found->rule->hint_for_new_sender;
    return differs ? found->rule->hint_for_new_sender : found->rule->hint;
}

bool stands(const finding *found) {
    return found->rule->kind != KIND_NOTE && !found->leader->excuse && !found->owner->major_raised;
}

/* Empty for one that stands alone. Schema files may share a file, and so a change in it. */
static plw_str key_of(const finding *found) {
    const document *file = found->new_place.file;
    if (!found->detail || !file || file->built_in)
        return PLW_STR("");
    const void *scope = found->owner->new->is_protocol ? found->owner : NULL;
    unsigned direction = scope ? 0 : found->orders;
    return plw_str_from(format("%p %s %d %u %zu %s\n%s", scope, found->rule->id, found->old_sends,
                               direction, found->new_place.offset, found->detail,
                               file->status.real_path));
}

bool is_same_fault(const finding *a, const finding *b) {
    return a->rule == b->rule && a->old_sends == b->old_sends && a->detail && b->detail &&
           a->new_place.file == b->new_place.file && a->new_place.offset == b->new_place.offset &&
           strcmp(a->detail, b->detail) == 0;
}

static void join(finding *leader, finding *found) {
    leader->excuse = found->excuse = leader->excuse ? leader->excuse : found->excuse;
    leader->is_listed = found->is_listed = leader->is_listed || found->is_listed;
    leader->safe_order = found->safe_order = leader->safe_order & found->safe_order;
    leader->orders = found->orders = leader->orders | found->orders;
    if (leader->sender && strcmp(leader->sender, found->sender) != 0) {
        leader->sender = found->sender = found->old_sends ? "old peer" : "new peer";
        leader->receiver = found->receiver = found->old_sends ? "new peer" : "old peer";
    }
    if (!found->witness || !leader->witness || strlen(found->witness) >= strlen(leader->witness)) {
        found->leader = leader;
        PUSH(leader->ways, found);
        return;
    }
    for (size_t i = 0; i < leader->ways.count; i++) {
        leader->ways.items[i]->leader = found;
        PUSH(found->ways, leader->ways.items[i]);
    }
}

void join_findings(comparison_list all) {
    plw_map *changes = pool_map();
    for (comparison *both = all.items; both < all.items + all.count; both++) {
        for (size_t i = 0; i < both->findings.count; i++) {
            finding *found = &both->findings.items[i];
            found->leader = found;
            PUSH(found->ways, found);
            plw_str key = key_of(found);
            finding *earlier = key.size ? plw_map_get(changes, key) : NULL;
            if (earlier)
                join(earlier->leader, found);
            else
                map_put(changes, key, found);
        }
    }
}
