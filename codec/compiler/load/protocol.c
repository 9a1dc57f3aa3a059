/* Reads protocol.json, after checking it against its own schema. */
#include "load/explain.h"
#include "load/source.h"

#include <string.h>

/* The bytes of schemas/protocol.schema.json, which the build embeds. */
static const unsigned char manifest_schema[] = {
#include "protocol_schema.inc"
};

static bool report_violation(void *user, const plw_violation *violation) {
    const document *manifest = user;
    if (strcmp(violation->fault->keyword, "additionalProperties") == 0)
        warning_at(manifest, violation->offset, "%s means nothing here",
                   quoted(violation->place->value->name));
    else
        error_at(manifest, violation->offset, "%s", violation_reason(violation));
    return true;
}

static bool check_manifest(const document *manifest) {
    plw_str text = {(const char *)manifest_schema, sizeof manifest_schema};
    const node *root = graph_built_in(PLW_STR("urn:plugwire:protocol"), text);
    validate_value(&root->schema, &manifest->root, report_violation, (void *)manifest);
    return manifest->library->errors == 0;
}

static void add_entry(source *input, entry added, const plw_value *reference) {
    const node *target = graph_resolve(input->schemas, input->main, reference);
    if (source_entry(input, added.name)) {
        error_at(input->main, reference->offset, "the name %s is taken", quoted(added.name));
    } else if (target) {
        added.schema = &target->schema;
        PUSH(input->entries, added);
    }
}

static void check_answers(const source *input, const plw_value *message) {
    const plw_value *answers = member(message, "answered_by");
    plw_str sender = member(message, "from")->text;
    for (size_t i = 0; answers && i < answers->count; i++) {
        const plw_value *name = &answers->items[i];
        const plw_value *answer =
            plw_value_member(member(&input->main->root, "messages"), name->text);
        if (!answer)
            error_at(input->main, name->offset, "there is no message %s", quoted(name->text));
        else if (!is_word(sender, "both") && plw_str_equal(member(answer, "from")->text, sender))
            error_at(input->main, name->offset,
                     "an answer travels the other way, but %s is from the %s too",
                     quoted(name->text), sender.data);
    }
}

static void add_message(source *input, const plw_value *message) {
    plw_str from = member(message, "from")->text;
    bool host = !is_word(from, "plugin");
    bool plugin = !is_word(from, "host");
    const plw_value *since = member(message, "since");
    const plw_value *deprecated = member(message, "deprecated");
    add_entry(input,
              (entry){.kind = ENTRY_MESSAGE,
                      .name = message->name,
                      .sent_by = {host, plugin},
                      .declaration = message,
                      .since = since ? since->text.data : NULL,
                      .deprecated = deprecated && deprecated->boolean},
              member(message, "schema"));
    if (member(message, "reply")) {
        plw_str name = plw_str_from(format("%s.reply", printable(message->name)));
        add_entry(input, (entry){.kind = ENTRY_REPLY, .name = name, .sent_by = {plugin, host}},
                  member(message, "reply"));
    }
    check_answers(input, message);
}

static setting setting_of(const plw_value *object, const char *name, const char *otherwise) {
    const plw_value *stated = member(object, name);
    return (setting){stated ? stated->text : plw_str_from(otherwise), stated};
}

static protocol read_settings(const plw_value *manifest) {
    const plw_value *handshake = member(manifest, "handshake");
    setting binding = setting_of(manifest, "binding", "websocket");
    bool websocket = is_word(binding.text, "websocket");
    bool socketio = is_word(binding.text, "socketio");
    return (protocol){.name = setting_of(manifest, "name", ""),
                      .version = setting_of(manifest, "version", ""),
                      .binding = binding,
                      .upgrade = setting_of(manifest, "upgrade", "any"),
                      .tag = setting_of(manifest, "tag",
                                        websocket  ? "/type"
                                        : socketio ? "/0"
                                                   : "/method"),
                      .id = setting_of(manifest, "id",
                                       websocket  ? "/request_id"
                                       : socketio ? ""
                                                  : "/id"),
                      .unknown_messages = setting_of(manifest, "unknown_messages", "ignore"),
                      .handshake_message = setting_of(handshake, "message", ""),
                      .handshake_version = setting_of(handshake, "version", ""),
                      .discovery = member(manifest, "discovery"),
                      .constants = member(manifest, "constants")};
}

static void read_tag(source *input) {
    plw_str pointer = input->protocol.tag.text;
    input->tag_missing = format("the message's name is missing at %s", printable(pointer));
    while (pointer.size) {
        plw_str step = take_pointer_step(&pointer);
        PUSH(input->tag_path, step);
    }
}

static const plw_schema *replies_of(source *input, role sender) {
    LIST(const plw_schema *) replies = {0};
    for (size_t i = 0; i < input->entries.count; i++) {
        const entry *reply = &input->entries.items[i];
        if (reply->kind == ENTRY_REPLY && reply->sent_by[sender])
            PUSH(replies, reply->schema);
    }
    if (replies.count <= 1)
        return replies.count ? replies.items[0] : NULL;
    return &graph_any_of(input->schemas, replies.items, replies.count)->schema;
}

void read_protocol(source *input) {
    const plw_value *manifest = &input->main->root;
    if (!check_manifest(input->main))
        return;
    const plw_value *messages = member(manifest, "messages");
    const plw_value *types = member(manifest, "types");
    input->protocol = read_settings(manifest);
    const plw_value *greeting = input->protocol.handshake_message.stated;
    for (size_t i = 0; i < messages->count; i++)
        add_message(input, &messages->items[i]);
    for (size_t i = 0; types && i < types->count; i++)
        add_entry(input, (entry){.kind = ENTRY_TYPE, .name = types->items[i].name},
                  &types->items[i]);
    if (greeting && !plw_value_member(messages, greeting->text))
        error_at(input->main, greeting->offset, "there is no message %s", quoted(greeting->text));
    read_tag(input);
    input->rejects_unknown = is_word(input->protocol.unknown_messages.text, "reject");
    for (role sender = 0; sender < ROLE_COUNT; sender++)
        input->replies[sender] = replies_of(input, sender);
}

void link_messages(source *input) {
    for (size_t i = 0; i < input->entries.count; i++) {
        entry *message = &input->entries.items[i];
        const plw_value *answers = member(message->declaration, "answered_by");
        if (member(message->declaration, "reply"))
            message->reply = message + 1;
        for (size_t k = 0; answers && k < answers->count; k++)
            PUSH(message->answered_by, source_entry(input, answers->items[k].text));
    }
}
