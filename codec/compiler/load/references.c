/* Follows a reference to its file and its schema. Nothing is downloaded. */
#include "load/resources.h"

#include "load/uri.h"

#include <string.h>

#define FEW_CHILDREN 16

/* NULL for a file that can be read, or else why not. */
static const char *obstacle(const load_options *options, const char *path) {
    file_status status = store_find(options->store, path);
    const char *cause = status.error      ? cause_of(status.error)
                        : !status.is_file ? "it is not a regular file"
                                          : NULL;
    return cause ? format("cannot read %s: %s", path, cause) : NULL;
}

/* Published addresses often leave out the extension. */
static const char *with_extension(const load_options *options, const char *path) {
    const char *longer = path && obstacle(options, path) ? format("%s.json", path) : NULL;
    return longer && !obstacle(options, longer) ? longer : path;
}

/* The longest URL wins. */
static const char *mapped_path(const load_options *options, plw_str uri) {
    const char *path = NULL;
    size_t shortest = SIZE_MAX;
    for (size_t i = 0; i < options->ref_roots.count; i++) {
        ref_root root = options->ref_roots.items[i];
        plw_str rest = uri;
        bool below =
            take_prefix(&rest, root.url.data) && (strchr("/:", root.url.data[root.url.size - 1]) ||
                                                  !rest.size || take_prefix(&rest, "/"));
        if (below && rest.size < shortest) {
            shortest = rest.size;
            path = format("%s%s%s", root.folder, rest.size ? "/" : "",
                          printable(percent_decoded(rest)));
        }
    }
    return with_extension(options, path);
}

/* Files that are published together lie together, whatever `$id` they have. */
static const char *neighbour_path(const registry *all, const resource *from, plw_str uri) {
    const document *file = from->document;
    const resource *root = registry_owner(all, &file->root);
    const char *relative = uri_path_between(file->uri, uri);
    if (!relative && root)
        relative = uri_path_between(root->uri, uri);
    return relative && !file->built_in
               ? with_extension(all->options, document_sibling(file, plw_str_from(relative)))
               : NULL;
}

static const resource *read_resource(registry *all, const resource *from, const char *path,
                                     plw_str uri) {
    const document *file = document_open(all->files, path, uri);
    return file ? registry_add(all, file, from->dialect.draft) : NULL;
}

const resource *find_resource(registry *all, const resource *from, plw_str uri,
                              const char **problem) {
    const resource *near = registry_lookup(all, from->document, uri);
    const resource *far = near ? near : registry_lookup(all, NULL, uri);
    *problem = NULL;
    if (plw_str_equal(uri, from->uri))
        return from;
    if (near && near != &ambiguous_resource)
        return near;
    const char *mapped = near ? NULL : mapped_path(all->options, uri);
    if (mapped && !obstacle(all->options, mapped))
        return read_resource(all, from, mapped, uri);
    if (far && far != &ambiguous_resource)
        return far;
    const char *meta = near ? NULL : meta_schema_text(uri);
    if (meta)
        return registry_add(all, document_built_in(all->files, uri, plw_str_from(meta)),
                            DRAFT_UNSTATED);
    const char *neighbour = near ? NULL : neighbour_path(all, from, uri);
    if (neighbour && !obstacle(all->options, neighbour))
        return read_resource(all, from, neighbour, uri);

    plw_str local = uri;
    if (far)
        *problem = format("several schemas have the identifier %s", quoted(uri));
    else if (mapped || (neighbour && take_prefix(&local, "file:")))
        *problem = obstacle(all->options, mapped ? mapped : neighbour);
    else
        *problem = format("no schema has the identifier %s, and nothing is downloaded; map it to "
                          "a folder with --ref-root URL=DIR",
                          quoted(uri));
    return NULL;
}

static const plw_value *quick_child(registry *all, const plw_value *parent, plw_str step) {
    if (parent->kind != PLW_OBJECT || parent->count <= FEW_CHILDREN)
        return child(parent, step);
    plw_map *children = plw_map_get(all->containers, PLW_KEY_OF(parent));
    if (!children) {
        children = pool_map();
        for (size_t i = 0; i < parent->count; i++)
            pool_map_put(children, parent->items[i].name, &parent->items[i]);
        pool_map_put(all->containers, PLW_KEY_OF(parent), children);
    }
    return plw_map_get(children, step);
}

static const plw_value *follow_pointer(registry *all, const resource *owner, plw_str pointer,
                                       const char **problem) {
    const plw_value *target = owner->root;
    while (pointer.size) {
        plw_str step = take_pointer_step(&pointer);
        target = quick_child(all, target, step);
        if (!target) {
            *problem = format("there is no %s", quoted(step));
            return NULL;
        }
        owner = registry_owner(all, target) ? registry_owner(all, target) : owner;
    }
    registry_adopt(all, owner, target);
    return target;
}

const plw_value *find_schema(registry *all, const resource *from, plw_str reference,
                             const char **problem) {
    plw_str address = reference;
    plw_str fragment = uri_take_fragment(&address);
    const resource *owner =
        address.size ? find_resource(all, from, uri_resolve(from->uri, address), problem) : from;
    if (!owner)
        return NULL;
    const plw_value *target;
    if (fragment.size == 0 || fragment.data[0] == '/') {
        target = follow_pointer(all, owner, fragment, problem);
    } else {
        target = plw_map_get(owner->anchors, fragment);
        *problem = format("%s the anchor %s", target ? "several schemas have" : "no schema has",
                          quoted(fragment));
    }
    if (target && target != &ambiguous_anchor)
        return target;
    *problem = format("the reference %s leads nowhere: %s", quoted(reference), *problem);
    return NULL;
}
