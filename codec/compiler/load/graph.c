#include "load/graph.h"

#include "plugwire/internal/text.h"

#include <string.h>

#define MAX_SCHEMAS 50000

graph *graph_new(void) {
    graph *schemas = NEW(graph);
    schemas->files.by_real_path = pool_map();
    schemas->by_value = pool_map();
    return schemas;
}

static node *add_node(graph *schemas, const document *file, const plw_value *value) {
    node *added = NEW(node);
    *added = (node){.document = file, .value = value, .index = schemas->nodes.count};
    PUSH(schemas->nodes, added);
    return added;
}

const node *graph_node(graph *schemas, const document *file, const plw_value *value) {
    node *found = plw_map_get(schemas->by_value, PLW_KEY_OF(value));
    if (!found) {
        found = add_node(schemas, file, value);
        pool_map_put(schemas->by_value, PLW_KEY_OF(value), found);
    }
    return found;
}

const node *graph_any_of(graph *schemas, const plw_schema *const *branches, size_t count) {
    static const plw_value no_keywords = {.kind = PLW_OBJECT};
    node *added = add_node(schemas, node_of(branches[0])->document, &no_keywords);
    added->schema.any_of = (plw_choice){.branches = branches, .count = count};
    return added;
}

static plw_str percent_decoded(plw_str text) {
    buffer out = {0};
    for (size_t i = 0; i < text.size; i++) {
        bool escape = text.data[i] == '%' && i + 2 < text.size;
        int high = escape ? plw_hex_value(text.data[i + 1]) : -1;
        int low = high >= 0 ? plw_hex_value(text.data[i + 2]) : -1;
        buffer_char(&out, (char)(low >= 0 ? high * 16 + low : text.data[i]));
        i += low >= 0 ? 2 : 0;
    }
    return buffer_str(&out);
}

static const document *referenced_file(graph *schemas, const document *file,
                                       const plw_value *reference, plw_str address) {
    const plw_value *own_id = member(&file->root, "$id");
    if (address.size == 0 || (own_id && plw_str_equal(own_id->text, address)))
        return file;
    size_t scheme = strcspn(address.data, ":/");
    if (scheme < address.size && address.data[scheme] == ':') {
        error_at(file, reference->offset,
                 "%s is a URL, and nothing is downloaded; refer to a file by its relative path",
                 quoted(reference->text));
        return NULL;
    }
    const char *path = document_sibling(file, percent_decoded(address));
    return document_open(&schemas->files, path, file, reference);
}

const node *graph_resolve(graph *schemas, const document *file, const plw_value *reference) {
    plw_str text = reference->text;
    const char *hash = memchr(text.data, '#', text.size);
    plw_str address = {text.data, hash ? (size_t)(hash - text.data) : text.size};
    plw_str pointer =
        hash ? percent_decoded((plw_str){hash + 1, text.size - address.size - 1}) : PLW_STR("");
    if (pointer.size && pointer.data[0] != '/') {
        error_at(file, reference->offset, "%s names an anchor; only JSON Pointers are supported",
                 quoted(text));
        return NULL;
    }
    const document *target_file = referenced_file(schemas, file, reference, address);
    if (!target_file)
        return NULL;
    const plw_value *target = &target_file->root;
    while (pointer.size) {
        plw_str step = take_pointer_step(&pointer);
        target = child(target, step);
        if (!target) {
            error_at(file, reference->offset, "the reference %s leads nowhere: there is no %s",
                     quoted(text), quoted(step));
            return NULL;
        }
    }
    return graph_node(schemas, target_file, target);
}

bool graph_complete(graph *schemas) {
    for (; schemas->loaded < schemas->nodes.count; schemas->loaded++) {
        node *next = schemas->nodes.items[schemas->loaded];
        if (schemas->loaded == MAX_SCHEMAS) {
            error_at(next->document, next->value->offset, "there are more than %d subschemas",
                     MAX_SCHEMAS);
            return false;
        }
        read_keywords(schemas, next);
    }
    if (schemas->files.errors == 0)
        refuse_endless_references(schemas);
    for (size_t i = 0; i < schemas->nodes.count && schemas->files.errors == 0; i++)
        find_tags(schemas->nodes.items[i]);
    return schemas->files.errors == 0;
}
