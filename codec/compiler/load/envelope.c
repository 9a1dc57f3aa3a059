#include "load/envelope.h"

#include <string.h>

#define ID "{\"type\":[\"string\",\"integer\"]}"
#define INTEGER "{\"type\":\"integer\"}"
#define STRING "{\"type\":\"string\"}"

const char *carried_envelopes(plw_str binding) {
    return is_word(binding, "websocket")     ? "tagged jsonrpc"
           : is_word(binding, "socketio")    ? "socketio"
           : is_word(binding, "longpoll")    ? "tagged"
           : is_word(binding, "stdio")       ? "jsonrpc dap tagged"
           : is_word(binding, "stdio-lines") ? "jsonrpc tagged"
                                             : "jsonrpc";
}

static void default_to(setting *own, plw_str usual) {
    own->text = own->stated ? own->text : usual;
}

static void settle_name(source *input) {
    plw_str pointer = input->protocol.tag.text;
    if (has_envelope(input, "dap")) {
        input->tag_missing =
            "the message is neither a request with a command nor an event with a name";
        PUSH(input->tag_types, PLW_STR("request"));
        PUSH(input->tag_types, PLW_STR("event"));
        pointer = PLW_STR("/command/event");
    } else {
        input->tag_missing = format("the message's name is missing at %s", printable(pointer));
    }
    while (pointer.size) {
        plw_str step = take_pointer_step(&pointer);
        PUSH(input->tag_path, step);
    }
}

void settle_envelope(source *input) {
    protocol *own = &input->protocol;
    const char *carried = carried_envelopes(own->binding.text);
    default_to(&own->envelope, (plw_str){carried, strcspn(carried, " ")});
    const char *tag = "/type";
    const char *id = "/request_id";
    if (has_envelope(input, "jsonrpc") || is_word(own->binding.text, "longpoll")) {
        tag = "/method";
        id = "/id";
    } else if (has_envelope(input, "socketio")) {
        tag = "/0";
        id = "";
    } else if (has_envelope(input, "dap")) {
        tag = "/command";
        id = "/seq";
    }
    default_to(&own->tag, plw_str_from(tag));
    default_to(&own->id, plw_str_from(id));
    default_to(&own->answer_id, own->id.text);
    settle_name(input);
}

bool find_name(const source *input, const plw_value *message, const plw_value **found,
               plw_str *pointer) {
    name_list path = {input->tag_path.items, input->tag_path.count};
    const plw_value *type = member(message, "type");
    buffer steps = {0};
    *found = message;
    *pointer = PLW_STR("");
    if (input->tag_types.count) {
        path.count = 0;
        for (size_t i = 0; type && type->kind == PLW_STRING && i < input->tag_types.count; i++)
            if (plw_str_equal(type->text, input->tag_types.items[i]))
                path = (name_list){&input->tag_path.items[i], 1};
    }
    for (size_t i = 0; i < path.count; i++) {
        const plw_value *next = child(*found, path.items[i]);
        if (!next)
            return false;
        *found = next;
        buffer_pointer_step(&steps, path.items[i]);
        *pointer = buffer_str(&steps);
    }
    return path.count > 0;
}

/* The schema of an object, as it is being written. */
typedef struct record {
    plw_map *names;
    buffer properties;
    buffer required;
} record;

/* `place` is a pointer of one step. Of two members in one place, the first counts. */
static void add_at(record *out, plw_str place, const char *schema, bool is_needed) {
    const char *name = quoted(take_pointer_step(&place));
    if (!pool_map_add(out->names, plw_str_from(name)))
        return;
    buffer_join(&out->properties, ",", format("%s:%s", name, schema));
    if (is_needed)
        buffer_join(&out->required, ",", name);
}

static void require(record *out, const char *place, const char *schema) {
    add_at(out, plw_str_from(place), schema, true);
}

static const char *keywords_of(const record *in) {
    return format("\"type\":\"object\",\"properties\":{%s},\"required\":[%s]",
                  buffer_text(&in->properties), buffer_text(&in->required));
}

static const char *array_keywords(const char *items, int fewest) {
    return format("\"type\":\"array\",\"prefixItems\":[%s],\"minItems\":%d", items, fewest);
}

static const char *exactly(plw_str text) {
    return format("{\"const\":%s}", quoted(text));
}

static record dap_head(const char *type) {
    record head = {.names = pool_map()};
    require(&head, "/seq", INTEGER);
    require(&head, "/type", exactly(plw_str_from(type)));
    return head;
}

static record dap_response(const char *command, const char *success) {
    record head = dap_head("response");
    require(&head, "/request_seq", INTEGER);
    require(&head, "/success", success);
    require(&head, "/command", command);
    return head;
}

static record jsonrpc_head(const char *id) {
    record head = {.names = pool_map()};
    require(&head, "/jsonrpc", exactly(PLW_STR("2.0")));
    if (id)
        require(&head, "/id", id);
    return head;
}

static void move_to(plw_value *value, size_t offset) {
    value->offset = value->name_offset = offset;
    for (size_t i = 0; i < value->count; i++)
        move_to((plw_value *)&value->items[i], offset);
}

/* Whatever is said of the schema points to `place`. */
static const node *implied(const source *input, const plw_value *place, const char *written) {
    plw_value *schema = NEW(plw_value);
    plw_error err;
    if (decode_json(schema, plw_str_from(format("{%s}", written)), pool_arena(), &err) != PLW_OK) {
        error_at(input->main, place->offset, "%s", err.reason);
        return NULL;
    }
    move_to(schema, place->offset);
    return graph_implied(input->schemas, input->main, schema);
}

/* The schema that a `payload` or a `result` names. NULL after an error. */
static const char *schema_of_part(const source *input, const plw_value *part) {
    if (part->kind == PLW_BOOLEAN)
        return "true";
    return graph_resolve(input->schemas, input->main, part)
               ? format("{\"$ref\":%s}", quoted(part->text))
               : NULL;
}

static const char *message_keywords(const source *input, const plw_value *declaration,
                                    const char *payload, bool is_needed) {
    const char *name = exactly(declaration->name);
    bool is_request = member(declaration, "reply") || member(declaration, "result");
    record whole = {.names = pool_map()};
    if (has_envelope(input, "socketio"))
        return array_keywords(format("%s,%s", name, payload), is_needed ? 2 : 1);
    if (has_envelope(input, "jsonrpc")) {
        whole = jsonrpc_head(is_request ? ID : NULL);
        require(&whole, "/method", name);
        add_at(&whole, PLW_STR("/params"), payload, is_needed);
    } else if (has_envelope(input, "dap")) {
        whole = dap_head(is_request ? "request" : "event");
        require(&whole, is_request ? "/command" : "/event", name);
        add_at(&whole, plw_str_from(is_request ? "/arguments" : "/body"), payload, is_needed);
    } else {
        add_at(&whole, input->protocol.tag.text, name, true);
        add_at(&whole, input->protocol.id.text, ID, is_request);
        add_at(&whole, PLW_STR("/payload"), payload, is_needed);
    }
    return keywords_of(&whole);
}

const node *whole_message(const source *input, const plw_value *declaration) {
    const plw_value *part = member(declaration, "payload");
    const plw_value *optional = member(declaration, "payload_optional");
    const plw_value *description = member(declaration, "description");
    const char *payload = schema_of_part(input, part);
    if (!payload)
        return NULL;
    bool is_needed = part->kind == PLW_STRING && !(optional && optional->boolean);
    const char *written = message_keywords(input, declaration, payload, is_needed);
    return implied(input, part,
                   description ? format("%s,\"description\":%s", written, compact(description))
                               : written);
}

const node *whole_reply(const source *input, const plw_value *declaration) {
    const plw_value *part = member(declaration, "result");
    const char *result = schema_of_part(input, part);
    bool is_needed = part->kind == PLW_STRING;
    record whole = {.names = pool_map()};
    if (!result)
        return NULL;
    if (has_envelope(input, "socketio"))
        return implied(input, part, array_keywords(result, is_needed));
    if (has_envelope(input, "jsonrpc")) {
        whole = jsonrpc_head(ID);
        require(&whole, "/result", result);
    } else if (has_envelope(input, "dap")) {
        whole = dap_response(exactly(declaration->name), "{\"const\":true}");
        add_at(&whole, PLW_STR("/body"), result, is_needed);
    } else {
        add_at(&whole, input->protocol.answer_id.text, ID, true);
        add_at(&whole, PLW_STR("/payload"), result, is_needed);
    }
    return implied(input, part, keywords_of(&whole));
}

const node *whole_failure(const source *input) {
    record whole;
    if (has_envelope(input, "jsonrpc")) {
        record error = {.names = pool_map()};
        require(&error, "/code", INTEGER);
        require(&error, "/message", STRING);
        whole = jsonrpc_head("{\"type\":[\"string\",\"integer\",\"null\"]}");
        require(&whole, "/error", format("{%s}", keywords_of(&error)));
        add_at(&whole, PLW_STR("/result"), "false", false);
    } else if (has_envelope(input, "dap")) {
        whole = dap_response(STRING, "{\"const\":false}");
    } else {
        return NULL;
    }
    return implied(input, member(input->protocol.members, "messages"), keywords_of(&whole));
}
