/* What a command works on: a protocol folder or one schema file. */
#ifndef PLUGWIREC_SOURCE_H
#define PLUGWIREC_SOURCE_H

#include "load/graph.h"

typedef enum role {
    ROLE_HOST,
    ROLE_PLUGIN,
    ROLE_COUNT
} role;

extern const char *const role_names[ROLE_COUNT];

/* A schema with a name, which --type can pick. */
typedef struct entry {
    enum {
        ENTRY_ROOT,
        ENTRY_MESSAGE,
        ENTRY_REPLY,
        ENTRY_TYPE,
        ENTRY_DEFINITION
    } kind;
    plw_str name;
    const plw_schema *schema;
    bool sent_by[ROLE_COUNT];
    const plw_value *declaration; /* A message's member of protocol.json. */
} entry;

typedef struct source {
    graph *schemas;
    const document *main;
    bool is_protocol;
    LIST(entry) entries;

    /* The rest is a protocol's alone. */
    LIST(plw_str) tag_path;
    const char *tag_missing; /* The reason for a message without its tag. */
    bool rejects_unknown;
    const plw_schema *replies[ROLE_COUNT]; /* Any untagged answer of the role; NULL if none. */
} source;

/* NULL after messages on standard error. */
const source *source_load(const char *path);
const entry *source_entry(const source *input, plw_str name);

/* The part of source_load that reads protocol.json. */
void read_protocol(source *input);

#endif
