#include "load/api/api.h"

#include <ctype.h>
#include <string.h>

#define MOST_REFERENCES 32

static const char prose[] =
    "$schema description example examples examplePairings externalDocs info "
    "messageId operationId summary tags title";

piece api_root(const source *input) {
    return (piece){input->main, &input->main->root};
}

piece api_member(piece at, const char *name) {
    return (piece){at.file, member(at.value, name)};
}

piece api_item(piece at, size_t index) {
    return (piece){at.file, &at.value->items[index]};
}

size_t api_count(piece at, plw_kind kind) {
    if (at.value && at.value->kind != kind && at.value->kind != PLW_NULL)
        error_at(at.file, at.value->offset, "expected an %s",
                 kind == PLW_ARRAY ? "array" : "object");
    return at.value && at.value->kind == kind ? at.value->count : 0;
}

const char *api_text(piece at, const char *name, const char *otherwise) {
    const plw_value *found = member(at.value, name);
    return found && found->text.size ? printable(found->text) : otherwise;
}

bool api_flag(piece at, const char *name) {
    return member(at.value, name) && member(at.value, name)->boolean;
}

const char *api_lower(const char *text) {
    char *lower = (char *)format("%s", text);
    for (char *at = lower; *at; at++)
        *at = (char)tolower((unsigned char)*at);
    return lower;
}

const char *api_without_names(const char *path) {
    buffer bare = {0};
    for (const char *at = path; *at; at += *at == '{' ? 1 + strcspn(at + 1, "}") : 1)
        buffer_char(&bare, *at);
    return buffer_text(&bare);
}

piece api_followed(source *input, piece at) {
    registry *all = input->schemas->resources;
    const plw_value *reference;
    for (size_t i = 0; (reference = member(at.value, "$ref")) != NULL; i++) {
        const char *problem =
            i < MOST_REFERENCES ? "\"$ref\" must be a string" : "the references have no end";
        const plw_value *target = i < MOST_REFERENCES && reference->kind == PLW_STRING
                                      ? find_schema(all, registry_add(all, at.file, DRAFT_UNSTATED),
                                                    reference->text, &problem)
                                      : NULL;
        if (!target && problem)
            error_at(at.file, reference->offset, "%s", problem);
        at = (piece){target ? registry_owner(all, target)->document : at.file, target};
    }
    api_count(at, PLW_OBJECT);
    return at.value && at.value->kind == PLW_OBJECT ? at : (piece){at.file, NULL};
}

static const plw_schema *made_at(source *input, piece near, plw_schema made) {
    plw_value nothing = {.kind = PLW_OBJECT, .offset = near.value ? near.value->offset : 0};
    return &graph_made(input->schemas, near.file, nothing, made)->schema;
}

const plw_schema *api_schema(source *input, piece at, piece near) {
    /* OpenAPI 2.0 has this type for what is not JSON. */
    if (!at.value || strcmp(api_text(at, "type", ""), "file") == 0)
        return made_at(input, near, (plw_schema){0});
    return &graph_node(input->schemas, at.file, at.value)->schema;
}

void api_define(source *input, const char *name, piece schema) {
    if (schema.value)
        PUSH(input->entries, ((entry){.kind = ENTRY_DEFINITION,
                                      .name = plw_str_from(name),
                                      .schema = api_schema(input, schema, schema)}));
}

void api_add_member(source *input, api_object *object, const char *name, piece declaration,
                    const plw_schema *schema) {
    api_object others = {0};
    for (size_t i = 0; i < object->members.count; i++) {
        if (!is_word(object->members.items[i].name, name))
            continue;
        for (size_t k = 0; k < object->required.count; k++)
            if (!is_word(object->required.items[k], name))
                PUSH(others.required, object->required.items[k]);
        object->required = others.required;
        object->members.items[i] = object->members.items[--object->members.count];
    }
    const node *own = graph_made(input->schemas, declaration.file, *declaration.value,
                                 (plw_schema){.ref = schema});
    PUSH(object->members, ((plw_property){plw_str_from(name), &own->schema}));
    if (api_flag(declaration, "required") && strcmp(api_text(declaration, "in", ""), "path") != 0)
        PUSH(object->required, plw_str_from(name));
}

const plw_schema *api_object_schema(source *input, api_object object, piece near) {
    return made_at(input, near,
                   (plw_schema){.refused_types = PLW_TYPE_ANY & ~PLW_TYPE_OBJECT,
                                .properties = object.members.items,
                                .property_count = object.members.count,
                                .required = object.required.items,
                                .required_count = object.required.count});
}

entry api_exchange(source *input, entry added, role sender) {
    added.kind = ENTRY_TYPE;
    added.is_exchanged = added.sent_by[sender] = true;
    added.key = key_of_entry(&added);
    /* Two paths may differ only in the names of their parameters. */
    while (!pool_map_add(input->by_key, added.key))
        added.key = plw_str_from(format("%s %s", added.key.data, added.name.data));
    PUSH(input->entries, added);
    return added;
}

entry api_inner(const entry *outer, const char *name, const plw_schema *schema) {
    return (entry){.name = plw_str_from(format("%s %s", outer->name.data, name)),
                   .key = plw_str_from(format("%s %s", outer->key.data, api_lower(name))),
                   .outer = outer->key,
                   .schema = schema,
                   .is_promised = true,
                   .deprecated = outer->deprecated};
}

void api_skip_rest(source *input, const entry *owner, const char *where, piece at,
                   const char *known) {
    for (size_t i = 0; i < api_count(at, PLW_OBJECT); i++) {
        const plw_value *each = &at.value->items[i];
        plw_str name = each->name;
        if (!is_among(name, known) && !is_among(name, prose) && !take_prefix(&name, "x-"))
            PUSH(input->unread,
                 ((unread_part){owner ? owner->key : PLW_STR(""),
                                format("%s%s%s", where, where[0] ? " " : "", printable(each->name)),
                                at.file, each, false}));
    }
}

void read_api(source *input) {
    piece root = api_root(input);
    plw_str version = input->api->text;
    const char *majors = is_word(input->api->name, "openapi")    ? "3"
                         : is_word(input->api->name, "swagger")  ? "2"
                         : is_word(input->api->name, "asyncapi") ? "2 3"
                                                                 : "1";
    input->by_key = pool_map();
    PUSH(input->entries, ((entry){.kind = ENTRY_ROOT,
                                  .name = PLW_STR("#"),
                                  .schema = api_schema(input, (piece){0}, root)}));
    if (!is_among((plw_str){version.data, strcspn(version.data, ".")}, majors)) {
        error_at(root.file, input->api->offset, "this version is not known");
        return;
    }
    if (is_word(input->api->name, "asyncapi"))
        read_asyncapi(input);
    else if (is_word(input->api->name, "openrpc"))
        read_openrpc(input);
    else
        read_openapi(input);
}
