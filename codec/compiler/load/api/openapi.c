/* OpenAPI 2.0 and 3. An operation has its parameters, and below it a body for each media type and
 * a response for each status. A response has its headers, and below it its bodies. */
#include "load/api/api.h"

#include <ctype.h>
#include <string.h>

#define METHODS "get put post delete options head patch trace query"
/* The members of a parameter or header that are not its schema's. */
#define OF_A_PARAMETER "name in required deprecated schema content"
#define OF_ITS_SPELLING "collectionFormat allowEmptyValue"
#define MOST_NESTED_CALLBACKS 4

typedef struct operation {
    source *input;
    piece path_item;
    piece at;
    const char *path;
    role caller;
    entry own;
} operation;

static bool is_swagger(const source *input) {
    return is_word(input->api->name, "swagger");
}

static bool is_extension(piece at) {
    plw_str name = at.value->name;
    return take_prefix(&name, "x-");
}

/* In 2.0 the keywords stand among the parameter's own members. */
static piece keywords_in(piece parameter) {
    LIST(plw_value) kept = {0};
    for (size_t i = 0; i < parameter.value->count; i++)
        if (!is_among(parameter.value->items[i].name, OF_A_PARAMETER " " OF_ITS_SPELLING))
            PUSH(kept, parameter.value->items[i]);
    plw_value *schema = NEW(plw_value);
    *schema = (plw_value){.kind = PLW_OBJECT,
                          .items = kept.items,
                          .count = kept.count,
                          .offset = parameter.value->offset};
    return (piece){parameter.file, schema};
}

static void add_parameter(source *input, api_object *object, const char *name, piece at) {
    piece content = api_member(at, "content");
    piece schema = is_swagger(input)                ? keywords_in(at)
                   : api_count(content, PLW_OBJECT) ? api_member(api_item(content, 0), "schema")
                                                    : api_member(at, "schema");
    api_add_member(input, object, name, at, api_schema(input, schema, at));
}

static void skip_spelling(source *input, const entry *owner, const char *name, piece at) {
    buffer known = {0};
    piece schema = is_swagger(input) ? keywords_in(at) : (piece){0};
    buffer_puts(&known, OF_A_PARAMETER);
    for (size_t i = 0; schema.value && i < api_count(schema, PLW_OBJECT); i++)
        buffer_join(&known, " ", printable(schema.value->items[i].name));
    api_skip_rest(input, owner, name, at, buffer_text(&known));
}

/* A path's parameters go by their positions, since their names are not on the wire. */
static const char *name_of(const operation *call, piece parameter) {
    const char *place = api_text(parameter, "in", "");
    const char *name = api_text(parameter, "name", "");
    const char *own = strcmp(place, "path") == 0 ? strstr(call->path, format("{%s}", name)) : NULL;
    size_t index = 1;
    for (const char *at = call->path; own && at < own; at++)
        index += *at == '{';
    return own ? format("path.%zu", index)
               : format("%s.%s", place, strcmp(place, "header") == 0 ? api_lower(name) : name);
}

static void add_bodies(source *input, const entry *outer, const char *step, piece content,
                       role sender) {
    for (size_t i = 0; i < api_count(content, PLW_OBJECT); i++) {
        piece media = api_item(content, i);
        const plw_schema *schema = api_schema(input, api_member(media, "schema"), media);
        entry body = api_exchange(
            input, api_inner(outer, format("%s%s", step, printable(media.value->name)), schema),
            sender);
        api_skip_rest(input, &body, "", media, "schema");
    }
}

/* In 2.0, one schema serves all the media types of `consumes` or `produces`. */
static void add_for_each_type(const operation *call, const entry *outer, const char *list,
                              const plw_schema *schema, role sender) {
    piece types = api_member(member(call->at.value, list) ? call->at : api_root(call->input), list);
    const char *step = sender == call->caller ? "request " : "";
    size_t count = api_count(types, PLW_ARRAY);
    for (size_t i = 0; i < count || i == 0; i++) {
        const char *type = count ? printable(types.value->items[i].text) : "application/json";
        api_exchange(call->input, api_inner(outer, format("%s%s", step, type), schema), sender);
    }
}

static void add_response(const operation *call, piece declared) {
    source *input = call->input;
    piece at = api_followed(input, declared);
    piece headers = api_member(at, "headers");
    api_object object = {0};
    entry own = api_inner(&call->own, printable(declared.value->name), NULL);
    for (size_t i = 0; i < api_count(headers, PLW_OBJECT); i++) {
        piece header = api_followed(input, api_item(headers, i));
        const char *name = format("header.%s", api_lower(printable(headers.value->items[i].name)));
        if (header.value) {
            add_parameter(input, &object, name, header);
            skip_spelling(input, &own, name, header);
        }
    }
    own.schema = api_object_schema(input, object, declared);
    own.is_promised = declared.value->name.data[0] == '2';
    own = api_exchange(input, own, !call->caller);
    add_bodies(input, &own, "", api_member(at, "content"), !call->caller);
    if (member(at.value, "schema"))
        add_for_each_type(call, &own, "produces", api_schema(input, api_member(at, "schema"), at),
                          !call->caller);
    api_skip_rest(input, &own, "", at, "headers content schema");
}

static void add_request(operation *call) {
    source *input = call->input;
    piece body = api_followed(input, api_member(call->at, "requestBody"));
    const piece lists[] = {api_member(call->path_item, "parameters"),
                           api_member(call->at, "parameters")};
    api_object object = {0};
    api_object fields = {0};
    for (size_t list = 0; list < COUNT_OF(lists); list++) {
        for (size_t i = 0; i < api_count(lists[list], PLW_ARRAY); i++) {
            piece each = api_followed(input, api_item(lists[list], i));
            const char *place = api_text(each, "in", "");
            if (strcmp(place, "body") == 0)
                body = each;
            else if (strcmp(place, "formData") == 0)
                add_parameter(input, &fields, api_text(each, "name", ""), each);
            else if (each.value)
                add_parameter(input, &object, name_of(call, each), each);
            if (each.value && strcmp(place, "body") != 0)
                skip_spelling(input, &call->own, name_of(call, each), each);
        }
    }
    if (body.value)
        api_add_member(input, &object, "body", body, api_schema(input, (piece){0}, body));
    if (fields.required.count)
        PUSH(object.required, PLW_STR("body"));
    call->own.schema = api_object_schema(input, object, call->at);
    call->own = api_exchange(input, call->own, call->caller);
    add_bodies(input, &call->own, "request ", api_member(body, "content"), call->caller);
    if (member(body.value, "schema") || fields.members.count)
        add_for_each_type(call, &call->own, "consumes",
                          body.value ? api_schema(input, api_member(body, "schema"), body)
                                     : api_object_schema(input, fields, call->at),
                          call->caller);
}

static void add_paths(source *input, piece paths, const entry *outer, role caller, unsigned depth);

static void add_operation(operation call, unsigned depth) {
    piece responses = api_member(call.at, "responses");
    piece callbacks = api_member(call.at, "callbacks");
    add_request(&call);
    for (size_t i = 0; i < api_count(responses, PLW_OBJECT); i++)
        if (!is_extension(api_item(responses, i)))
            add_response(&call, api_item(responses, i));
    for (size_t i = 0; depth < MOST_NESTED_CALLBACKS && i < api_count(callbacks, PLW_OBJECT); i++)
        add_paths(call.input, api_followed(call.input, api_item(callbacks, i)), &call.own,
                  !call.caller, depth + 1);
    api_skip_rest(call.input, &call.own, "", call.at,
                  format("parameters requestBody responses deprecated consumes produces%s",
                         depth < MOST_NESTED_CALLBACKS ? " callbacks" : ""));
    api_skip_rest(call.input, &call.own, "path", call.path_item, METHODS " parameters");
}

static void add_paths(source *input, piece paths, const entry *outer, role caller, unsigned depth) {
    for (size_t i = 0; i < api_count(paths, PLW_OBJECT); i++) {
        piece item =
            is_extension(api_item(paths, i)) ? (piece){0} : api_followed(input, api_item(paths, i));
        const char *path = printable(paths.value->items[i].name);
        for (size_t k = 0; k < api_count(item, PLW_OBJECT); k++) {
            piece at = api_item(item, k);
            char *method = (char *)printable(at.value->name);
            if (!is_among(at.value->name, METHODS))
                continue;
            for (char *letter = method; *letter; letter++)
                *letter = (char)toupper((unsigned char)*letter);
            const char *name = format("%s %s", method, path);
            entry own = outer ? api_inner(outer, name, NULL)
                              : (entry){.name = plw_str_from(name),
                                        .key = plw_str_from(api_without_names(name)),
                                        .is_promised = true};
            own.deprecated |= api_flag(at, "deprecated");
            add_operation((operation){input, item, at, path, caller, own}, depth);
        }
    }
}

void read_openapi(source *input) {
    piece root = api_root(input);
    piece components = api_member(root, "components");
    piece schemas = api_member(components, "schemas");
    for (size_t i = 0; i < api_count(schemas, PLW_OBJECT); i++)
        api_define(input, printable(schemas.value->items[i].name), api_item(schemas, i));
    add_paths(input, api_member(root, "paths"), NULL, ROLE_PLUGIN, 0);
    add_paths(input, api_member(root, "webhooks"), NULL, ROLE_HOST, 0);
    api_skip_rest(input, NULL, "", root,
                  "openapi swagger paths webhooks components definitions parameters responses "
                  "consumes produces");
    api_skip_rest(input, NULL, "components", components,
                  "schemas parameters requestBodies responses headers callbacks pathItems");
}
