#include "load/source.h"

#include "load/api/api.h"

#include <string.h>

const char *const role_names[ROLE_COUNT] = {"host", "plugin"};

const entry *source_entry(const source *input, plw_str name) {
    for (size_t i = 0; i < input->entries.count; i++)
        if (plw_str_equal(input->entries.items[i].name, name))
            return &input->entries.items[i];
    return NULL;
}

plw_str key_of_entry(const entry *named) {
    return named->key.size ? named->key : named->name;
}

const entry *source_entry_for(const source *input, plw_str key) {
    return plw_map_get(input->by_key, key);
}

bool only_holds_definitions(const source *input, const entry *named) {
    return named->kind == ENTRY_ROOT && input->entries.count > 1 &&
           asserts_nothing(named->schema, EXCEPT_TYPE);
}

/* A name that is taken gets its file's stem in front. */
static void add_definitions(source *input, plw_map *taken, const document *file, const char *word) {
    const plw_value *definitions = member(&file->root, word);
    for (size_t i = 0; definitions && definitions->kind == PLW_OBJECT && i < definitions->count;
         i++) {
        const plw_value *definition = &definitions->items[i];
        plw_str name = definition->name;
        if (!is_schema(definition))
            continue;
        while (!pool_map_add(taken, name))
            name = plw_str_from(format("%.*s.%s", SPAN(document_stem(file)), printable(name)));
        const node *target = graph_node(input->schemas, file, definition);
        PUSH(input->entries,
             ((entry){.kind = ENTRY_DEFINITION, .name = name, .schema = &target->schema}));
    }
}

/* Definitions may refer to further files, which have definitions of their own. */
static bool complete(source *input) {
    const library *files = &input->schemas->files;
    plw_map *taken = pool_map();
    for (size_t i = 0; i < input->entries.count; i++)
        pool_map_add(taken, input->entries.items[i].name);
    size_t next = input->is_protocol ? 1 : 0;
    while (graph_complete(input->schemas) && next < files->documents.count) {
        for (; next < files->documents.count; next++) {
            const document *file = files->documents.items[next];
            add_definitions(input, taken, file, "$defs");
            add_definitions(input, taken, file, "definitions");
        }
    }
    return files->errors == 0;
}

const source *source_try(const char *path, const load_options *options) {
    source *input = NEW(source);
    if (store_find(options->store, path).is_folder)
        path = path_joined(path, MANIFEST);
    input->is_protocol = strcmp(path_name(path), MANIFEST) == 0;
    input->schemas = graph_new(options);
    input->main = document_open(&input->schemas->files, path, PLW_STR(""));
    if (!input->main)
        return input;
    input->api = input->is_protocol ? NULL : api_version(&input->main->root);
    if (input->is_protocol) {
        read_protocol(input);
    } else if (input->api) {
        read_api(input);
    } else {
        const node *root = graph_node(input->schemas, input->main, &input->main->root);
        PUSH(input->entries,
             ((entry){.kind = ENTRY_ROOT, .name = PLW_STR("#"), .schema = &root->schema}));
    }
    if (complete(input) && input->is_protocol)
        link_messages(input);
    input->by_key = pool_map();
    for (size_t i = 0; i < input->entries.count; i++)
        map_put(input->by_key, key_of_entry(&input->entries.items[i]), &input->entries.items[i]);
    return input;
}

const source *source_load(const char *path, const load_options *options) {
    const source *input = source_try(path, options);
    return input->schemas->files.errors ? NULL : input;
}
