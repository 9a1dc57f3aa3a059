/* One self-contained schema of draft 2020-12, written from the graph. */
#ifndef PLUGWIREC_BUNDLE_H
#define PLUGWIREC_BUNDLE_H

#include "load/source.h"

typedef struct bundle {
    const char **names; /* In `$defs`, by a node's index. NULL for one that is written in place. */
    plw_map *taken;
    schema_list defined;
    bool has_unevaluated_items;

    size_t depth;
    bool is_empty; /* The object or array that is being written. */
} bundle;

/* These print indented JSON. `name` is a plain word or a quoted text, or NULL for an item. */
void bundle_open(bundle *out, const char *name, char bracket);
void bundle_close(bundle *out, char bracket);
/* `json` is the text of a value. */
void bundle_json(bundle *out, const char *name, const char *json);

/* A reference if the schema has a name, and else the schema. Nothing for NULL. */
void bundle_schema(bundle *out, const char *name, const plw_schema *schema);
void bundle_definition(bundle *out, const char *name, const plw_schema *schema);
/* The members of its object. */
void bundle_keywords(bundle *out, const plw_schema *schema);
/* Whether the compiler has made it only to put a declaration's words beside its `ref`. */
bool is_wrapper(const plw_schema *schema);

#endif
