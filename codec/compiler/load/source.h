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
        ENTRY_REPLY, /* Named "MESSAGE.reply". */
        ENTRY_TYPE,
        ENTRY_DEFINITION
    } kind;
    plw_str name;
    const plw_schema *schema;
    bool sent_by[ROLE_COUNT];

    /* These are for a part of an operation in a document, whose server counts as the host. */
    bool is_exchanged;
    bool is_promised;    /* Old clients rely on its being there. */
    plw_str key;         /* Its name without what may change freely; empty if that is the name. */
    plw_str outer;       /* The key of what it is part of; empty for an operation. */
    name_list positions; /* Of parameters that may be given in order. */

    /* The rest is a message's alone. */
    const plw_value *declaration; /* Its member of protocol.json. */
    const char *since;            /* NULL if it is not stated. */
    bool deprecated;
    const struct entry *reply;
    LIST(const struct entry *) answered_by;
} entry;

/* A setting of protocol.json. */
typedef struct setting {
    plw_str text;            /* With the default filled in; empty if there is none. */
    const plw_value *stated; /* Its place in source.main; NULL if it is absent. */
} setting;

typedef struct protocol {
    unsigned format;
    const plw_value *members; /* Of protocol.json, without those that mean nothing. */
    setting name;
    setting version;
    LIST(setting) bindings;
    setting binding; /* The first. */
    setting envelope;
    setting upgrade; /* any, host-first or plugin-first. */
    setting tag;
    setting id; /* Empty for socketio, where the ack id is outside the message. */
    setting answer_id;
    setting unknown_messages[ROLE_COUNT]; /* By receiver. */
    setting handshake_message;
    setting handshake_version;
    const plw_value *discovery; /* Objects, or NULL. */
    const plw_value *constants;
} protocol;

/* A part of a document that is not a schema, and that means something on the wire. */
typedef struct unread_part {
    plw_str owner; /* The key of an entry, or empty. */
    const char *label;
    const document *file;
    const plw_value *value;
    bool is_payload;
} unread_part;

/* One message of AsyncAPI as an operation has it, or one method of OpenRPC. */
typedef struct api_message {
    const document *file;
    const plw_value *declaration;
    role sender;
    const char *channel;      /* NULL for a method. */
    const plw_schema *schema; /* NULL if it is in another language. */
    const plw_schema *result; /* Of a method that has one. */
    name_list positions;
} api_message;

/* Two declarations. */
typedef struct api_answer {
    const plw_value *request;
    const plw_value *answer;
} api_answer;

typedef struct source {
    graph *schemas;
    const document *main;
    bool is_protocol;
    LIST(entry) entries; /* Messages with their replies, then types, then definitions. */
    plw_map *by_key;

    const plw_value *api; /* See api_version. */
    LIST(unread_part) unread;
    LIST(api_message) messages;
    LIST(api_answer) answers;

    /* The rest is a protocol's alone. */
    protocol protocol;
    LIST(plw_str) tag_path;
    /* If there are any, the one that a message has as its `type` picks one step of tag_path. */
    LIST(plw_str) tag_types;
    const char *tag_missing; /* The reason for a message without its tag. */
    bool rejects_unknown_from[ROLE_COUNT];
    const plw_schema *replies[ROLE_COUNT]; /* Any untagged answer of the role; NULL if none. */
    /* The envelope's error response, if a message has a `result`. It is not among the entries. */
    entry failure;
} source;

/* NULL after messages on standard error. `options` must outlive the source. */
const source *source_load(const char *path, const load_options *options);
/* The same, but after an error it gives a source of which only the files may be used. */
const source *source_try(const char *path, const load_options *options);
const entry *source_entry(const source *input, plw_str name);
/* The same by its key. */
const entry *source_entry_for(const source *input, plw_str key);
plw_str key_of_entry(const entry *named);
/* Whether the entry is the root of a file that is there for its definitions. */
bool only_holds_definitions(const source *input, const entry *named);

/* Questions about a protocol. */

role other_role(role own);
bool has_binding(const source *input, plw_str name);
bool has_envelope(const source *input, const char *name);
/* A member of `messages`, or NULL. */
const plw_value *declared_message(const source *input, plw_str name);
bool is_from(const plw_value *declaration, role sender);
bool needs_no_declaration(const source *input, plw_str name);
/* The NAME of `NAME.reply` or `NAME.error`. For any other text, its data is NULL. */
plw_str request_of_outcome(plw_str name);
/* Takes `NAME#POINTER` apart, and gives the name. */
plw_str split_place(plw_str place, plw_str *pointer);

/* The parts of source_load that read protocol.json: before and after the schemas are read. */
void read_protocol(source *input);
void link_messages(source *input);

#endif
