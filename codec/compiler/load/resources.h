/* What references lead to: the resources of each file, their anchors and their dialects. */
#ifndef PLUGWIREC_RESOURCES_H
#define PLUGWIREC_RESOURCES_H

#include "load/dialect.h"
#include "load/document.h"

/* A file's root, or a schema with a `$id` of its own. */
typedef struct resource {
    plw_str uri;
    const document *document;
    const plw_value *root;
    dialect dialect;
    plw_map *anchors; /* To schemas. */
    /* A `$dynamicAnchor`, or under the empty name a `$recursiveAnchor`. */
    LIST(struct dynamic_anchor) dynamic_anchors;
} resource;

typedef struct dynamic_anchor {
    plw_str name;
    const plw_value *schema;
} dynamic_anchor;

/* --ref-root URL=DIR */
typedef struct ref_root {
    plw_str url;
    const char *folder;
} ref_root;

typedef struct load_options {
    draft draft; /* Where `$schema` is absent. */
    enum {
        FORMATS_ANNOTATE,
        FORMATS_ASSERTED,
        FORMATS_ASSUMED /* The gate's view: receivers check them, and some that we cannot. */
    } formats;
    bool later_keywords;
    LIST(ref_root) ref_roots;
    const file_store *store;
    bool is_quiet; /* Faults are counted, and not printed. */
} load_options;

typedef struct registry {
    library *files;
    const load_options *options;
    plw_map *owners;     /* From each schema's value to its resource. */
    plw_map *by_uri;     /* Resources, under their URI alone and behind their document's address. */
    plw_map *containers; /* The children of large containers, so that pointers are quick. */
} registry;

registry *registry_new(library *files, const load_options *options);
/* Finds the file's resources, once. Without `$schema` and --draft, its draft is `inherited`. */
const resource *registry_add(registry *all, const document *file, draft inherited);
/* The resource of a schema in a file that was added. */
const resource *registry_owner(const registry *all, const plw_value *schema);
/* Makes `schema` known as one, though it stands where no keyword has any. */
void registry_adopt(registry *all, const resource *owner, const plw_value *schema);
/* The resource that has `uri` in `file`, or in any file for NULL. */
const resource *registry_lookup(const registry *all, const document *file, plw_str uri);

/* Stands for a URI that two resources claim, and for an anchor that two schemas do. */
extern const resource ambiguous_resource;
extern const plw_value ambiguous_anchor;

/* The resource at `uri`, which `from` names; it may read a file. NULL if there is none, and then
 * *problem says why, unless an error was printed. */
const resource *find_resource(registry *all, const resource *from, plw_str uri,
                              const char **problem);
/* The same for the schema that a reference names. */
const plw_value *find_schema(registry *all, const resource *from, plw_str reference,
                             const char **problem);

#endif
