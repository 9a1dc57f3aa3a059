/* What comparing two versions of one source yields. */
#ifndef PLUGWIREC_DIFF_FINDINGS_H
#define PLUGWIREC_DIFF_FINDINGS_H

#include "load/source.h"

typedef enum finding_kind {
    KIND_REFUSED,
    KIND_LOST,
    KIND_BEHAVIOUR,
    KIND_SETUP,
    KIND_UNDECIDED,
    KIND_NOTE
} finding_kind;

extern const char *const kind_names[KIND_NOTE + 1];

typedef struct rule {
    const char *id; /* Public: exceptions name it. */
    finding_kind kind;
    const char *hint;
    const char *hint_for_new_sender; /* Where that differs. */
} rule;

/* NULL for an unknown id. */
const rule *rule_named(plw_str id);

/* The mixed pairs, by the upgrade order that brings each about. */
enum {
    HOST_FIRST = 1,   /* A new host meets an old plugin. */
    PLUGIN_FIRST = 2, /* An old host meets a new plugin. */
    ANY_ORDER = 3,
    /* The same bits for files, whose directions take the place of orders. */
    BACKWARD = HOST_FIRST,
    FORWARD = PLUGIN_FIRST
};

/* As --upgrade spells it, and back; 0 for any other text. */
const char *order_name(unsigned orders);
unsigned order_named(plw_str name);
/* The same for --direction. */
const char *direction_name(unsigned directions);
unsigned direction_named(plw_str name);

typedef struct location {
    const document *file; /* NULL for none. */
    size_t offset;
} location;

/* That of the keyword if the schema has it, else the schema's own. */
location location_in(const plw_schema *schema, const char *word);
/* That of a value in the source's main file, or for NULL the start of the file. */
location location_of(const source *input, const plw_value *value);

typedef struct finding {
    const rule *rule;
    plw_str subject; /* A message, reply, type, definition or setting. */
    plw_str pointer;
    const char *reason;
    location new_place;
    location old_place;
    const char *witness;   /* JSON. */
    const char *old_value; /* JSON, for a setting. */
    const char *new_value;
    const char *transcript; /* Of a conversation that shows it, as JSON Lines. */
    const char *outline;    /* The same in a few words. */

    const char *sender; /* Such as "old plugin"; NULL unless it is about something sent. */
    const char *receiver;
    bool old_sends;
    unsigned orders;     /* Those in which it happens. */
    unsigned safe_order; /* One in which nothing breaks in its message, or 0. */
    const char *excuse;  /* The reason of the exception that accepts it. */
    bool is_listed;      /* An exception names it, with or without a reason. */

    const char
        *detail; /* Tells the changes at one place apart. NULL if it is not about a schema. */
    /* One change is found once for each way to it. The plainest of these stands for all, and lists
     * them, itself first. */
    struct finding *leader;
    LIST(struct finding *) ways;
    const struct comparison *owner;
} finding;

typedef LIST(finding) finding_list;

typedef struct gate_settings {
    unsigned orders;     /* 0 leaves it to protocol.json. */
    unsigned directions; /* For all other sources. */
    bool strict;
    const char *only; /* --type */
    bool has_exceptions;
    bool updates_exceptions;
    const char *accept; /* --accept */
} gate_settings;

typedef struct comparison {
    const char *label;
    const source *old; /* One of the two may be NULL: the source is new, or was deleted. */
    const source *new;
    gate_settings settings;
    size_t unchanged; /* With neither source, it stands for so many schemas of a folder. */

    finding_list findings; /* Those that happen in the chosen order. */
    size_t compared;       /* Messages, replies, types and definitions. */
    bool major_raised;
    unsigned safe_order; /* Another order, in which nothing at all breaks; or 0. */
} comparison;

typedef LIST(comparison) comparison_list;

/* Adds one that happens in every order. The result is valid until the next is added. */
finding *add_finding(comparison *both, const char *rule_id, plw_str subject, const char *reason);
const char *hint_of(const finding *found);
/* Whether they are one change, met in two messages or at two pointers. */
bool is_same_fault(const finding *a, const finding *b);
/* Whether it keeps the gate from passing. */
bool stands(const finding *found);

/* Fills in the findings. */
void compare_sources(comparison *both);
/* Gives each finding its leader, once all are there. An exception for one way covers all. */
void join_findings(comparison_list all);

#endif
