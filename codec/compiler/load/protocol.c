/* Reads the settings and the messages of protocol.json. */
#include "load/envelope.h"
#include "load/manifest.h"

#include <string.h>

#define FAILURE_NAME "envelope-error"

role other_role(role own) {
    return own == ROLE_HOST ? ROLE_PLUGIN : ROLE_HOST;
}

bool has_binding(const source *input, plw_str name) {
    for (size_t i = 0; i < input->protocol.bindings.count; i++)
        if (plw_str_equal(input->protocol.bindings.items[i].text, name))
            return true;
    return false;
}

bool has_envelope(const source *input, const char *name) {
    return is_word(input->protocol.envelope.text, name);
}

const plw_value *declared_message(const source *input, plw_str name) {
    return plw_value_member(member(input->protocol.members, "messages"), name);
}

bool is_from(const plw_value *declaration, role sender) {
    return !is_word(member(declaration, "from")->text, role_names[other_role(sender)]);
}

bool needs_no_declaration(const source *input, plw_str name) {
    const plw_value *cancel = member(member(input->protocol.members, "cancel"), "message");
    return (cancel && plw_str_equal(cancel->text, name)) ||
           (has_envelope(input, "jsonrpc") && take_prefix(&name, "$/"));
}

plw_str request_of_outcome(plw_str name) {
    size_t ending = strlen(".reply");
    if (name.size < ending ||
        !is_among((plw_str){name.data + name.size - ending, ending}, ".reply .error"))
        return (plw_str){0};
    return (plw_str){name.data, name.size - ending};
}

plw_str split_place(plw_str place, plw_str *pointer) {
    size_t size = 0;
    while (place.data[size] != '#' || place.data[size + 1] != '/')
        size++;
    *pointer = (plw_str){place.data + size + 1, place.size - size - 1};
    return (plw_str){place.data, size};
}

static void add_entry(source *input, entry added, const plw_value *place, const node *target) {
    if (source_entry(input, added.name)) {
        error_at(input->main, place->offset, "the name %s is taken", quoted(added.name));
    } else if (target) {
        added.schema = &target->schema;
        PUSH(input->entries, added);
    }
}

static void add_referred(source *input, entry added, const plw_value *reference) {
    add_entry(input, added, reference, graph_resolve(input->schemas, input->main, reference));
}

static void add_message(source *input, const plw_value *message) {
    bool host = is_from(message, ROLE_HOST);
    bool plugin = is_from(message, ROLE_PLUGIN);
    const plw_value *since = member(message, "since");
    const plw_value *deprecated = member(message, "deprecated");
    entry call = {.kind = ENTRY_MESSAGE,
                  .name = message->name,
                  .sent_by = {host, plugin},
                  .declaration = message,
                  .since = since ? since->text.data : NULL,
                  .deprecated = deprecated && deprecated->boolean};
    entry reply = {.kind = ENTRY_REPLY,
                   .name = plw_str_from(format("%s.reply", printable(message->name))),
                   .sent_by = {plugin, host}};
    if (member(message, "schema"))
        add_referred(input, call, member(message, "schema"));
    else
        add_entry(input, call, member(message, "payload"), whole_message(input, message));
    if (member(message, "reply"))
        add_referred(input, reply, member(message, "reply"));
    else if (member(message, "result"))
        add_entry(input, reply, member(message, "result"), whole_reply(input, message));
}

static setting setting_of(const plw_value *object, const char *name, const char *otherwise) {
    const plw_value *stated = member(object, name);
    return (setting){stated ? stated->text : plw_str_from(otherwise), stated};
}

static protocol read_settings(const plw_value *manifest) {
    const plw_value *handshake = member(manifest, "handshake");
    const plw_value *bindings = member(manifest, "binding");
    const plw_value *unknown = member(manifest, "unknown_messages");
    protocol own = {.members = manifest,
                    .name = setting_of(manifest, "name", ""),
                    .version = setting_of(manifest, "version", ""),
                    .envelope = setting_of(manifest, "envelope", ""),
                    .upgrade = setting_of(manifest, "upgrade", "any"),
                    .tag = setting_of(manifest, "tag", ""),
                    .id = setting_of(manifest, "id", ""),
                    .answer_id = setting_of(manifest, "answer_id", ""),
                    .handshake_message = setting_of(handshake, "message", ""),
                    .handshake_version = setting_of(handshake, "version", ""),
                    .discovery = member(manifest, "discovery"),
                    .constants = member(manifest, "constants")};
    for (size_t i = 0; bindings && i < bindings->count; i++)
        PUSH(own.bindings, ((setting){bindings->items[i].text, &bindings->items[i]}));
    if (own.bindings.count == 0)
        PUSH(own.bindings, setting_of(manifest, "binding", "websocket"));
    own.binding = own.bindings.items[0];
    for (role receiver = 0; receiver < ROLE_COUNT; receiver++)
        own.unknown_messages[receiver] = unknown && unknown->kind == PLW_OBJECT
                                             ? setting_of(unknown, role_names[receiver], "ignore")
                                             : setting_of(manifest, "unknown_messages", "ignore");
    return own;
}

static const plw_schema *replies_of(source *input, role sender) {
    LIST(const plw_schema *) replies = {0};
    bool has_result = false;
    for (size_t i = 0; i < input->entries.count; i++) {
        const entry *reply = &input->entries.items[i];
        if (reply->kind != ENTRY_REPLY || !reply->sent_by[sender])
            continue;
        PUSH(replies, reply->schema);
        has_result |= node_of(reply->schema)->is_implied;
    }
    const node *failure = replies.count ? whole_failure(input) : NULL;
    if (failure)
        PUSH(replies, &failure->schema);
    if (failure && has_result && !source_entry(input, PLW_STR(FAILURE_NAME)))
        input->failure =
            (entry){.kind = ENTRY_TYPE, .name = PLW_STR(FAILURE_NAME), .schema = &failure->schema};
    if (replies.count <= 1)
        return replies.count ? replies.items[0] : NULL;
    return &graph_any_of(input->schemas, replies.items, replies.count)->schema;
}

void read_protocol(source *input) {
    unsigned format_number;
    const plw_value *manifest = checked_manifest(input->main, &format_number);
    if (!manifest)
        return;
    const plw_value *messages = member(manifest, "messages");
    const plw_value *types = member(manifest, "types");
    input->protocol = read_settings(manifest);
    input->protocol.format = format_number;
    settle_envelope(input);
    check_coherence(input);
    for (size_t i = 0; i < messages->count; i++)
        add_message(input, &messages->items[i]);
    for (size_t i = 0; types && i < types->count; i++)
        add_referred(input, (entry){.kind = ENTRY_TYPE, .name = types->items[i].name},
                     &types->items[i]);
    for (role sender = 0; sender < ROLE_COUNT; sender++) {
        input->replies[sender] = replies_of(input, sender);
        input->rejects_unknown_from[sender] =
            is_word(input->protocol.unknown_messages[other_role(sender)].text, "reject");
    }
}

void link_messages(source *input) {
    for (size_t i = 0; i < input->entries.count; i++) {
        entry *message = &input->entries.items[i];
        const plw_value *answers = member(message->declaration, "answered_by");
        if (member(message->declaration, "reply") || member(message->declaration, "result"))
            message->reply = message + 1;
        for (size_t k = 0; answers && k < answers->count; k++) {
            /* The message that cancels may be listed without being declared. */
            const entry *answer = source_entry(input, answers->items[k].text);
            if (answer)
                PUSH(message->answered_by, answer);
        }
    }
}
