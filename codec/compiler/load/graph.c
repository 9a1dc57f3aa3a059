#include "load/steps.h"

#include "load/uri.h"

#define MAX_SCHEMAS 200000

/* The dynamic anchors that count at a node: for each name, that of the outermost resource. NULL
 * is the scope without any. */
typedef struct scope {
    const struct scope *outer;
    dynamic_anchor anchor;
} scope;

typedef struct open_reference {
    const node *from;
    const plw_value *reference;
    const plw_schema **slot;
} open_reference;

graph *graph_new(const load_options *options) {
    graph *schemas = NEW(graph);
    schemas->files.store = options->store;
    schemas->files.is_quiet = options->is_quiet;
    schemas->files.by_real_path = pool_map();
    schemas->files.messages = pool_map();
    schemas->resources = registry_new(&schemas->files, options);
    schemas->by_place = pool_map();
    schemas->scopes = pool_map();
    schemas->remarks = pool_map();
    schemas->patterns = pool_map();
    return schemas;
}

static const plw_value *bound_schema(const scope *current, plw_str name) {
    while (current && !plw_str_equal(current->anchor.name, name))
        current = current->outer;
    return current ? current->anchor.schema : NULL;
}

/* Equal scopes are one pointer. */
static const scope *enter(graph *schemas, const scope *current, const resource *entered) {
    for (size_t i = 0; i < entered->dynamic_anchors.count; i++) {
        dynamic_anchor anchor = entered->dynamic_anchors.items[i];
        if (bound_schema(current, anchor.name))
            continue;
        const void *key[] = {current, anchor.schema};
        scope *inner = plw_map_get(schemas->scopes, PLW_KEY_OF(key));
        if (!inner) {
            inner = NEW(scope);
            *inner = (scope){current, anchor};
            pool_map_put(schemas->scopes, PLW_KEY_OF(key), inner);
        }
        current = inner;
    }
    return current;
}

static node *add_node(graph *schemas, const document *file, const plw_value *value) {
    node *added = NEW(node);
    *added = (node){.document = file, .value = value, .index = schemas->nodes.count};
    PUSH(schemas->nodes, added);
    return added;
}

static node *node_in(graph *schemas, const scope *outer, const plw_value *value) {
    const resource *owner = registry_owner(schemas->resources, value);
    const void *key[] = {value, enter(schemas, outer, owner)};
    node *found = plw_map_get(schemas->by_place, PLW_KEY_OF(key));
    if (!found) {
        found = add_node(schemas, owner->document, value);
        found->scope = key[1];
        pool_map_put(schemas->by_place, PLW_KEY_OF(key), found);
    }
    return found;
}

const node *graph_node(graph *schemas, const document *file, const plw_value *value) {
    registry_adopt(schemas->resources, registry_add(schemas->resources, file, DRAFT_UNSTATED),
                   value);
    return node_in(schemas, NULL, value);
}

const plw_schema *graph_child(graph *schemas, const node *parent, const plw_value *value) {
    registry_adopt(schemas->resources, registry_owner(schemas->resources, parent->value), value);
    return &node_in(schemas, parent->scope, value)->schema;
}

const node *graph_resolve(graph *schemas, const document *file, const plw_value *reference) {
    resource from = {
        .uri = file->uri, .document = file, .root = &file->root, .anchors = pool_map()};
    const char *problem = "a protocol's schemas lie in other files";
    plw_str address = reference->text;
    uri_take_fragment(&address);
    const plw_value *target =
        address.size && !plw_str_equal(uri_resolve(file->uri, address), file->uri)
            ? find_schema(schemas->resources, &from, reference->text, &problem)
            : NULL;
    if (!target && problem)
        error_at(file, reference->offset, "%s", problem);
    return target ? node_in(schemas, NULL, target) : NULL;
}

const node *graph_implied(graph *schemas, const document *file, const plw_value *value) {
    resource *owner = NEW(resource);
    *owner = (resource){.uri = file->uri,
                        .document = file,
                        .root = &file->root,
                        .dialect = {DRAFT_2020, STANDARD_VOCABULARIES},
                        .anchors = pool_map()};
    registry_adopt(schemas->resources, owner, value);
    node *made = node_in(schemas, NULL, value);
    made->is_implied = true;
    return made;
}

static node *add_unwritten(graph *schemas, const plw_schema *beside) {
    plw_value *no_keywords = NEW(plw_value);
    *no_keywords = (plw_value){.kind = PLW_OBJECT, .offset = node_of(beside)->value->offset};
    return add_node(schemas, node_of(beside)->document, no_keywords);
}

const node *graph_any_of(graph *schemas, const plw_schema *const *branches, size_t count) {
    node *added = add_unwritten(schemas, branches[0]);
    added->schema.any_of = (plw_choice){.branches = branches, .count = count};
    for (size_t i = 0; i < count; i++)
        added->types |= possible_types(branches[i]);
    return added;
}

const node *graph_all_of(graph *schemas, const plw_schema *const *parts, size_t count,
                         unsigned types) {
    node *added = add_unwritten(schemas, parts[0]);
    added->schema = (plw_schema){
        .refused_types = PLW_TYPE_ANY & ~types, .all_of = parts, .all_of_count = count};
    added->types = types;
    for (size_t i = 0; i < count; i++)
        added->types &= possible_types(parts[i]);
    return added;
}

const node *graph_made(graph *schemas, const document *file, plw_value value, plw_schema made) {
    plw_value *own = NEW(plw_value);
    *own = value;
    node *added = add_node(schemas, file, own);
    added->schema = made;
    return added;
}

/* A dynamic reference is one only if it first leads to a dynamic anchor of its name. */
static const plw_value *dynamic_target(const graph *schemas, open_reference open,
                                       const plw_value *target) {
    const resource *owner = registry_owner(schemas->resources, target);
    plw_str address = open.reference->text;
    plw_str name = uri_take_fragment(&address);
    for (size_t i = 0; i < owner->dynamic_anchors.count; i++) {
        dynamic_anchor anchor = owner->dynamic_anchors.items[i];
        if (anchor.schema == target && plw_str_equal(anchor.name, name) &&
            bound_schema(open.from->scope, name))
            return bound_schema(open.from->scope, name);
    }
    return target;
}

/* NULL when it is done with, or else why it is not. */
static const char *try_reference(graph *schemas, open_reference open) {
    const char *problem = NULL;
    const resource *from = registry_owner(schemas->resources, open.from->value);
    const plw_value *target = find_schema(schemas->resources, from, open.reference->text, &problem);
    if (!target)
        return problem;
    if (!is_word(open.reference->name, "$ref"))
        target = dynamic_target(schemas, open, target);
    *open.slot = &node_in(schemas, open.from->scope, target)->schema;
    return NULL;
}

void graph_refer(graph *schemas, const node *from, const plw_value *reference,
                 const plw_schema **slot) {
    open_reference open = {from, reference, slot};
    if (try_reference(schemas, open))
        PUSH(schemas->open_references, open);
}

/* A `$id` may stand in a file that is read later, so an open reference gets further tries. */
static void retry_references(graph *schemas, bool last_time) {
    for (size_t i = 0; i < schemas->open_references.count; i++) {
        open_reference open = schemas->open_references.items[i];
        const char *problem = *open.slot ? NULL : try_reference(schemas, open);
        if (problem && last_time)
            error_at(open.from->document, open.reference->offset, "%s", problem);
    }
}

static bool read_new_nodes(graph *schemas) {
    for (; schemas->loaded < schemas->nodes.count; schemas->loaded++) {
        node *next = schemas->nodes.items[schemas->loaded];
        if (schemas->nodes.count > MAX_SCHEMAS) {
            error_at(next->document, next->value->offset, "there are more than %d subschemas",
                     MAX_SCHEMAS);
            return false;
        }
        if (registry_owner(schemas->resources, next->value))
            read_keywords(schemas, next);
    }
    return true;
}

bool graph_complete(graph *schemas) {
    size_t first = schemas->loaded;
    while (schemas->loaded < schemas->nodes.count) {
        if (!read_new_nodes(schemas))
            return false;
        retry_references(schemas, false);
    }
    retry_references(schemas, true);
    if (schemas->files.errors == 0)
        refuse_endless_references(schemas);
    if (schemas->files.errors > 0)
        return false;
    find_types(schemas);
    for (size_t i = first; i < schemas->nodes.count; i++)
        find_tags(schemas->nodes.items[i]);
    return true;
}

const node *graph_built_in(plw_str uri, plw_str text) {
    static const load_options defaults;
    graph *own = graph_new(&defaults);
    const document *file = document_built_in(&own->files, uri, text);
    const node *root = graph_node(own, file, &file->root);
    graph_complete(own);
    return root;
}
