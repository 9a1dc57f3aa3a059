/* Decides what a bundle has in its `$defs`, and under which names. */
#include "bundle/bundle.h"

#include "commands/commands.h"
#include "load/api/api.h"
#include "model/names.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

/* Generators make a type of each name, and many cannot follow an escaped one. */
static const char *type_name(plw_str text) {
    if (is_identifier(text))
        return printable(text);
    buffer name = {0};
    const char *words = snake_case(text);
    for (const char *at = words; *at; at++)
        if (*at != '_')
            buffer_char(&name, (char)(at == words || at[-1] == '_' ? toupper(*at) : *at));
    const char *joined = buffer_text(&name);
    return format("%s%s", isalpha((unsigned char)joined[0]) ? "" : "Type", joined);
}

static void define(bundle *out, const plw_schema *schema, const char *wanted) {
    if (out->names[node_of(schema)->index])
        return;
    const char *name = wanted;
    /* Generators change the case of a name, so two must differ in more than that. */
    for (size_t number = 2; !pool_map_add(out->taken, plw_str_from(upper_case(name))); number++)
        name = format("%s%zu", wanted, number);
    out->names[node_of(schema)->index] = name;
    PUSH(out->defined, schema);
}

static const char *entry_name(const entry *named) {
    if (named->kind != ENTRY_MESSAGE && named->kind != ENTRY_REPLY)
        return type_name(named->name);
    return type_name(plw_str_from(
        format("%s %s", printable(named->name), named->kind == ENTRY_MESSAGE ? "message" : "")));
}

static const char *place_name(const node *place) {
    bool is_root = place->value == &place->document->root;
    return type_name(is_root ? document_stem(place->document) : place->value->name);
}

/* Gives each node its number of users, as far as it is reached from `wanted`. One that a written
 * reference leads to counts as having several. */
static size_t *count_users(const graph *schemas, schema_list wanted) {
    size_t *users = NEW_ARRAY(size_t, schemas->nodes.count);
    schema_list waiting = {0};
    for (size_t i = 0; i < wanted.count; i++)
        if (users[node_of(wanted.items[i])->index]++ == 0)
            PUSH(waiting, wanted.items[i]);
    for (size_t i = 0; i < waiting.count; i++) {
        const plw_schema *user = waiting.items[i];
        schema_list parts[] = {applied_in_place(user), applied_inside(user)};
        for (size_t k = 0; k < parts[0].count + parts[1].count; k++) {
            const plw_schema *used =
                k < parts[0].count ? parts[0].items[k] : parts[1].items[k - parts[0].count];
            if (users[node_of(used)->index]++ == 0)
                PUSH(waiting, used);
            users[node_of(used)->index] += used == user->ref && !is_wrapper(user);
        }
    }
    return users;
}

/* A file is there for all of its definitions, and a protocol for its messages. */
static bool is_wanted(const source *input, const entry *named) {
    return input->is_protocol ? named->kind != ENTRY_DEFINITION : named->kind != ENTRY_ROOT;
}

static void name_definitions(bundle *out, const source *input, const entry *root, bool is_alone) {
    schema_list wanted = {0};
    if (root)
        PUSH(wanted, root->schema);
    for (size_t i = 0; !is_alone && i < input->entries.count; i++)
        if (is_wanted(input, &input->entries.items[i]))
            PUSH(wanted, input->entries.items[i].schema);
    for (size_t i = 0; !is_alone && i < input->messages.count; i++)
        if (input->messages.items[i].schema)
            PUSH(wanted, input->messages.items[i].schema);
    const size_t *users = count_users(input->schemas, wanted);
    /* The names that an author has chosen come first. */
    for (int is_chosen = 1; is_chosen >= 0; is_chosen--) {
        for (size_t i = 0; i < input->entries.count; i++) {
            const entry *named = &input->entries.items[i];
            bool is_root = root && named->schema == root->schema;
            if (named->kind != ENTRY_ROOT && (named->kind == ENTRY_DEFINITION) == is_chosen &&
                users[node_of(named->schema)->index] > (is_root ? 1 : 0))
                define(out, named->schema, entry_name(named));
        }
    }
    for (size_t i = 0; i < input->schemas->nodes.count; i++) {
        const node *each = input->schemas->nodes.items[i];
        out->has_unevaluated_items |= users[i] && each->schema.unevaluated_items;
        if (users[i] > 1)
            define(out, &each->schema, place_name(each));
    }
}

/* The schema of all that a role may send. */
static void print_role(bundle *out, const source *input, role sender, const char *name) {
    bundle_open(out, name, '{');
    bundle_json(out, "description", format("\"What a %s sends.\"", role_names[sender]));
    schema_list sent = {0};
    for (size_t i = 0; i < input->entries.count; i++)
        if (input->entries.items[i].sent_by[sender])
            PUSH(sent, input->entries.items[i].schema);
    /* The envelope's own form of a failure comes last among the replies. */
    const plw_schema *replies = input->replies[sender];
    if (replies && (has_envelope(input, "jsonrpc") || has_envelope(input, "dap")))
        PUSH(sent, replies->any_of.branches[replies->any_of.count - 1]);
    bundle_open(out, sent.count ? "anyOf" : "not", sent.count ? '[' : '{');
    for (size_t i = 0; i < sent.count; i++)
        bundle_schema(out, NULL, sent.items[i]);
    bundle_close(out, sent.count ? ']' : '}');
    bundle_close(out, '}');
}

static bool answers(const source *input, const api_message *request, const api_message *answer) {
    for (size_t i = 0; request->sender != answer->sender && i < input->answers.count; i++)
        if (input->answers.items[i].request == request->declaration &&
            input->answers.items[i].answer == answer->declaration)
            return true;
    return false;
}

static void print_member(bundle *out, piece owner, const char *name) {
    const plw_value *found = member(owner.value, name);
    if (found && !strstr(compact(found), "\"$ref\""))
        bundle_json(out, name, compact(found));
}

static void print_message(bundle *out, source *input, const api_message *message) {
    piece own = {message->file, message->declaration};
    buffer positions = {0};
    buffer answered_by = {0};
    for (size_t i = 0; i < message->positions.count; i++)
        buffer_join(&positions, ", ", quoted(message->positions.items[i]));
    for (size_t i = 0; input->answers.count && i < input->messages.count; i++)
        if (answers(input, message, &input->messages.items[i]))
            buffer_join(&answered_by, ", ", format("%zu", i));
    const char *name =
        api_text(own, "name", api_text(own, "messageId", printable(own.value->name)));
    bundle_open(out, NULL, '{');
    bundle_json(out, "name", quoted(plw_str_from(name)));
    bundle_json(out, "from", format("\"%s\"", role_names[message->sender]));
    if (message->channel)
        bundle_json(out, "channel", quoted(plw_str_from(message->channel)));
    bundle_schema(out, "schema", message->schema);
    bundle_schema(out, "result", message->result);
    if (positions.size)
        bundle_json(out, "positions", format("[%s]", buffer_text(&positions)));
    if (answered_by.size)
        bundle_json(out, "answered_by", format("[%s]", buffer_text(&answered_by)));
    print_member(out, api_followed(input, api_member(own, "correlationId")), "location");
    static const char *const copied[] = {"summary", "description", "deprecated", "paramStructure",
                                         "examples"};
    for (size_t i = 0; i < COUNT_OF(copied); i++)
        print_member(out, own, copied[i]);
    bundle_close(out, '}');
}

/* What `plugwire import` needs of a document, besides its schemas. */
static void print_document(bundle *out, source *input) {
    piece root = api_root(input);
    piece servers = api_member(root, "servers");
    bundle_open(out, "x-document", '{');
    bundle_json(out, "kind", quoted(input->api->name));
    print_member(out, api_member(root, "info"), "title");
    print_member(out, api_member(root, "info"), "version");
    bundle_open(out, "servers", '[');
    for (size_t i = 0; servers.value && i < servers.value->count; i++) {
        static const char *const copied[] = {"url", "host", "pathname", "protocol"};
        bundle_open(out, NULL, '{');
        for (size_t k = 0; k < COUNT_OF(copied); k++)
            print_member(out, api_followed(input, api_item(servers, i)), copied[k]);
        bundle_close(out, '}');
    }
    bundle_close(out, ']');
    bundle_open(out, "messages", '[');
    for (size_t i = 0; i < input->messages.count; i++)
        print_message(out, input, &input->messages.items[i]);
    bundle_close(out, ']');
    bundle_close(out, '}');
}

static void print_root(bundle *out, const source *input, const entry *root) {
    if (!root) {
        bundle_json(out, "title", quoted(input->protocol.name.text));
        bundle_json(out, "anyOf",
                    "[{\"$ref\": \"#/$defs/FromHost\"}, {\"$ref\": \"#/$defs/FromPlugin\"}]");
    } else if (out->names[node_of(root->schema)->index]) {
        bundle_json(out, "$ref",
                    format("\"#/$defs/%s\"", out->names[node_of(root->schema)->index]));
    } else {
        bundle_keywords(out, root->schema);
    }
}

exit_code run_bundle(const options *given) {
    const source *input = given_source(given, false);
    if (!input)
        return EXIT_USAGE;
    const entry *root = given->type          ? chosen_entry(input, given->type)
                        : input->is_protocol ? NULL
                                             : source_entry(input, PLW_STR("#"));
    if (given->type && !root)
        return EXIT_USAGE;
    bundle out = {NEW_ARRAY(const char *, input->schemas->nodes.count), .taken = pool_map()};
    if (!root) {
        pool_map_add(out.taken, PLW_STR("FROMHOST"));
        pool_map_add(out.taken, PLW_STR("FROMPLUGIN"));
    }
    name_definitions(&out, input, root, given->type != NULL);

    bundle_open(&out, NULL, '{');
    bundle_json(&out, "$schema", "\"https://json-schema.org/draft/2020-12/schema\"");
    print_root(&out, input, root);
    if (!root || out.defined.count) {
        bundle_open(&out, "$defs", '{');
        for (role sender = 0; !root && sender < ROLE_COUNT; sender++)
            print_role(&out, input, sender, sender == ROLE_HOST ? "FromHost" : "FromPlugin");
        for (size_t i = 0; i < out.defined.count; i++)
            bundle_definition(&out, out.names[node_of(out.defined.items[i])->index],
                              out.defined.items[i]);
        bundle_close(&out, '}');
    }
    if (input->api && !given->type)
        print_document(&out, (source *)input);
    bundle_close(&out, '}');
    putchar('\n');
    return input->schemas->files.errors ? EXIT_USAGE : EXIT_FINE;
}
