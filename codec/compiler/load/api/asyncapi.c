/* AsyncAPI 2 and 3. All that the application sends on one channel is one type, and so is all that
 * it receives there, so a message may change its name. */
#include "load/api/api.h"

#include <string.h>

typedef LIST(piece) piece_list;

/* The messages of one channel and direction. */
typedef struct traffic {
    entry own;
    role sender;
    piece_list messages;
    const char *address;
} traffic;

typedef struct reading {
    source *input;
    LIST(traffic *) all;
    plw_map *by_name;
} reading;

/* Version 2 names the format in the message, and version 3 around the schema. */
static piece unwrapped(source *input, piece schema, const char *type, bool *is_foreign) {
    bool may_lead_to_one = member(schema.value, "$ref") && input->api->text.data[0] != '2';
    piece target = may_lead_to_one ? api_followed(input, schema) : schema;
    type = api_text(target, "schemaFormat", type);
    *is_foreign = type[0] && !strstr(type, "asyncapi") && !strstr(type, "application/schema+");
    return member(target.value, "schemaFormat") ? api_member(target, "schema") : schema;
}

static void define(source *input, const char *name, piece schema, const char *type) {
    bool is_foreign;
    schema = unwrapped(input, schema, type, &is_foreign);
    if (is_foreign && schema.value)
        PUSH(input->unread, ((unread_part){PLW_STR(""), name, schema.file, schema.value, true}));
    else
        api_define(input, name, schema);
}

/* What any of the messages may have in that part. */
static const plw_schema *any_of(source *input, const traffic *flow, const char *part) {
    schema_list branches = {0};
    for (size_t i = 0; i < flow->messages.count; i++) {
        bool is_foreign;
        piece message = flow->messages.items[i];
        const char *type =
            strcmp(part, "payload") == 0 ? api_text(message, "schemaFormat", "") : "";
        piece schema = unwrapped(input, api_member(message, part), type, &is_foreign);
        if (is_foreign && schema.value)
            PUSH(input->unread, ((unread_part){flow->own.key, format("message %zu %s", i + 1, part),
                                               schema.file, schema.value, true}));
        /* Headers that are not described are any object. */
        if (!schema.value && strcmp(part, "headers") == 0)
            PUSH(branches, api_object_schema(input, (api_object){0}, message));
        else if (!is_foreign || flow->messages.count == 1)
            PUSH(branches, api_schema(input, is_foreign ? (piece){0} : schema, message));
        if (strcmp(part, "payload") == 0)
            PUSH(input->messages,
                 ((api_message){message.file, message.value, flow->sender, flow->address,
                                .schema = is_foreign ? NULL : branches.items[branches.count - 1]}));
    }
    if (branches.count == 0)
        return api_schema(input, (piece){0}, api_root(input));
    return branches.count == 1
               ? branches.items[0]
               : &graph_any_of(input->schemas, branches.items, branches.count)->schema;
}

static void add_traffic(source *input, traffic *flow) {
    flow->own.schema = any_of(input, flow, "payload");
    entry own = api_exchange(input, flow->own, flow->sender);
    api_exchange(input, api_inner(&own, "headers", any_of(input, flow, "headers")), flow->sender);
    for (size_t i = 0; i < flow->messages.count; i++)
        api_skip_rest(input, &own, format("message %zu", i + 1), flow->messages.items[i],
                      "name payload headers schemaFormat deprecated");
}

static traffic *traffic_on(reading *in, const char *address, role sender) {
    plw_str name = plw_str_from(format("%s %s", sender == ROLE_HOST ? "send" : "receive", address));
    traffic *flow = plw_map_get(in->by_name, name);
    if (!flow) {
        flow = NEW(traffic);
        *flow = (traffic){
            {.name = name, .key = plw_str_from(api_without_names(name.data)), .is_promised = true},
            sender,
            {0},
            address};
        map_put(in->by_name, name, flow);
        PUSH(in->all, flow);
    }
    return flow;
}

static void add_messages(source *input, traffic *flow, piece all, plw_kind kind) {
    for (size_t i = 0; i < api_count(all, kind); i++) {
        piece message = api_followed(input, api_item(all, i));
        if (message.value)
            PUSH(flow->messages, message);
    }
}

/* `publish` is what others may send to the application. */
static void read_channel(reading *in, const char *address, piece channel) {
    static const char *const words[] = {[ROLE_HOST] = "subscribe", [ROLE_PLUGIN] = "publish"};
    for (role sender = 0; sender < ROLE_COUNT; sender++) {
        piece operation = api_member(channel, words[sender]);
        piece message = api_followed(in->input, api_member(operation, "message"));
        if (!operation.value)
            continue;
        traffic *flow = traffic_on(in, address, sender);
        if (member(message.value, "oneOf"))
            add_messages(in->input, flow, api_member(message, "oneOf"), PLW_ARRAY);
        else if (message.value)
            PUSH(flow->messages, message);
        api_skip_rest(in->input, &flow->own, "", operation, "message");
        api_skip_rest(in->input, &flow->own, "channel", channel, "publish subscribe");
    }
}

/* An operation of version 3, or its reply. Without a list it has all its channel's messages.
 * Returns those that it has. */
static piece_list read_operation(reading *in, piece at, piece usual_channel, role sender) {
    piece channel = member(at.value, "channel") ? api_followed(in->input, api_member(at, "channel"))
                                                : usual_channel;
    if (!at.value || !channel.value)
        return (piece_list){0};
    traffic *flow =
        traffic_on(in, api_text(channel, "address", printable(channel.value->name)), sender);
    size_t first = flow->messages.count;
    if (member(at.value, "messages"))
        add_messages(in->input, flow, api_member(at, "messages"), PLW_ARRAY);
    else
        add_messages(in->input, flow, api_member(channel, "messages"), PLW_OBJECT);
    api_skip_rest(in->input, &flow->own, "", at, "action channel messages reply");
    api_skip_rest(in->input, &flow->own, "channel", channel, "address messages");
    piece_list own = {flow->messages.items + first, flow->messages.count - first};
    piece_list answers = {0};
    if (!usual_channel.value)
        answers =
            read_operation(in, api_followed(in->input, api_member(at, "reply")), channel, !sender);
    for (size_t i = 0; i < own.count; i++)
        for (size_t k = 0; k < answers.count; k++)
            PUSH(in->input->answers, ((api_answer){own.items[i].value, answers.items[k].value}));
    return own;
}

static void define_messages(source *input, const char *where, piece messages) {
    for (size_t i = 0; i < api_count(messages, PLW_OBJECT); i++)
        if (!member(&messages.value->items[i], "$ref"))
            define(input, format("%s.%s", where, printable(messages.value->items[i].name)),
                   api_member(api_item(messages, i), "payload"),
                   api_text(api_item(messages, i), "schemaFormat", ""));
}

void read_asyncapi(source *input) {
    reading in = {input, .by_name = pool_map()};
    piece root = api_root(input);
    piece components = api_member(root, "components");
    piece schemas = api_member(components, "schemas");
    piece channels = api_member(root, "channels");
    piece operations = api_member(root, "operations");
    for (size_t i = 0; i < api_count(schemas, PLW_OBJECT); i++)
        define(input, printable(schemas.value->items[i].name), api_item(schemas, i), "");
    define_messages(input, "messages", api_member(components, "messages"));
    for (size_t i = 0; i < api_count(channels, PLW_OBJECT); i++) {
        const char *name = printable(channels.value->items[i].name);
        piece channel = api_followed(input, api_item(channels, i));
        define_messages(input, format("channels.%s", name), api_member(channel, "messages"));
        read_channel(&in, name, channel);
    }
    for (size_t i = 0; i < api_count(operations, PLW_OBJECT); i++) {
        piece at = api_followed(input, api_item(operations, i));
        read_operation(&in, at, (piece){0},
                       strcmp(api_text(at, "action", ""), "send") == 0 ? ROLE_HOST : ROLE_PLUGIN);
    }
    for (size_t i = 0; i < in.all.count; i++)
        add_traffic(input, in.all.items[i]);
    api_skip_rest(input, NULL, "", root, "asyncapi id channels operations components");
    api_skip_rest(input, NULL, "components", components,
                  "schemas messages channels operations replies");
}
