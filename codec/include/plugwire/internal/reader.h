/* The strict reader behind plans and trees.
 *
 * It works on a padded copy of the input in the arena and unescapes strings in place. The kernels
 * only tell that a string is malformed; it is then read again byte by byte. The first error
 * wins. No path is tracked: the pointer is worked out from the offset once there is an error. */
#ifndef PLUGWIRE_INTERNAL_READER_H
#define PLUGWIRE_INTERNAL_READER_H

#include "plugwire/internal/kernels.h"
#include "plugwire/internal/plan.h"

/* A member or an item of an open container. An object keeps its undeclared members here, to find
 * a name that is given twice; a survey lists all children. */
typedef struct plw_child {
    plw_str name;
    uint64_t hash;
    char *quote; /* Where the name starts. */
    char *at;    /* The value. */
    char *end;
    const plw_plan *waits_for;
    uint8_t type;
    bool is_declared; /* Set only while decoding. */
    bool is_checked;  /* It is known to be well-formed. */
} plw_child;

#define PLW_FIRST_CHILDREN 64

typedef struct plw_reader {
    char *at; /* The functions that take a place do not keep this up to date. */
    plw_copy text;
    plw_string_map map;
    /* The map's byte for the text at address A is at map_base + (A / 8 & map_mask). Without a map
     * that is always one word in which every byte is a stop. */
    uintptr_t map_base;
    uintptr_t map_mask;

    const plw_kernels *kernels;
    plw_arena *arena;
    plw_child *children;
    size_t child_capacity;
    /* Bytes that may still be passed more than once. After that, verdicts are kept. */
    int64_t credit;
    unsigned max_depth;

    /* These start as zeros. */
    unsigned depth;
    unsigned nesting; /* Of plans on surveyed values. */
    unsigned guards;  /* How many are open. Inside one, everything is known to be valid. */
    plw_status code;
    bool is_in_doubt;
    bool is_explaining;
    size_t child_count;
    size_t containers;   /* Passed since verdicts are kept, less those inside a kept one. */
    const char *guessed; /* The last tag that was found without checking what precedes it. */
    plw_memo memo;
    char *spare; /* A second copy of the text, which decoding does not change. */

    const char *reason;
    size_t offset;
    uint64_t short_map[PLW_MAP_WORDS(PLW_SHORT_TEXT)];
    plw_child first_children[PLW_FIRST_CHILDREN];
} plw_reader;

/* Sets the two for the reader's text, which is aligned to eight bytes if it has a map. */
void plw_aim_map(plw_reader *reader);

bool plw_read_begin(plw_reader *reader, plw_str json, plw_arena *arena);
/* Scans `text` where it lies, and pads it first. It must have room for that. */
void plw_read_in_place(plw_reader *reader, char *text, size_t size, plw_arena *arena);
/* Checks that only white space is left. */
bool plw_read_end(plw_reader *reader);
/* Ends the reading of `json`. After an error it zeroes *out and fills *err. */
plw_status plw_read_finish(plw_reader *reader, plw_str json, void *out, size_t out_size,
                           plw_error *err);

/* These record an error and return false. plw_read_refuse blames the next value, unless that is
 * not even well-formed. */
bool plw_read_fail(plw_reader *reader, const char *at, plw_status code, const char *reason);
bool plw_read_refuse(plw_reader *reader, plw_status code, const char *reason);

/* The same for a broken rule; true if `fault` is NULL. */
bool plw_read_check(plw_reader *reader, const char *at, const plw_fault *fault);

/* The plw_kind of the next value, or -1 if none starts there. */
int plw_read_peek(plw_reader *reader);

/* A NULL rule or bounds allow every value of the type. */
bool plw_read_bool(plw_reader *reader, bool *out);
bool plw_read_double(plw_reader *reader, double *out, const plw_bounds *bounds);
/* The rare parts of plw_take_string. */
char *plw_read_malformed_string(plw_reader *reader, char *at, plw_str *out,
                                const plw_string_rule *rule);
bool plw_read_check_string(plw_reader *reader, const plw_str *text, const plw_string_rule *rule);
/* Any well-formed value. */
bool plw_read_raw(plw_reader *reader, plw_raw *out);

/* Zeroed memory for a boxed value, or for one more item of an array. */
void *plw_read_box(plw_reader *reader, size_t size);
void *plw_read_grow(plw_reader *reader, void *items, size_t count, size_t item_size);

/* For readers without a plan. Each call that moves to a child is false at the end and after an
 * error, and the call that ends the container tells which. */
typedef struct plw_container {
    size_t count; /* Children so far, the current one included. */
    size_t first_child;
    plw_str name; /* Of the current member. */
    plw_raw spelling;
} plw_container;

bool plw_read_array(plw_reader *reader, plw_container *array);
bool plw_read_item(plw_reader *reader, plw_container *array);
bool plw_read_object(plw_reader *reader, plw_container *object);
bool plw_read_member(plw_reader *reader, plw_container *object);
bool plw_read_container_end(plw_reader *reader, const plw_container *container);

enum {
    PLW_TAG_FAILED = -1, /* A syntax error, now recorded. */
    PLW_TAG_ABSENT = -2,
    PLW_TAG_OTHER_STRING = -3,
    PLW_TAG_OTHER = -4
};

/* Looks ahead for the next value's tag, and returns what that selects. *at is where the tag stands,
 * or the container that lacks it. */
int plw_read_tag(plw_reader *reader, const plw_tag *tag, const char **at);
/* The branch for a result of plw_read_tag, or NULL. */
const plw_entry *plw_message_branch(const plw_plan *plan, int tag);
/* Records why `found`, a result of plw_read_tag, selects nothing. */
bool plw_read_bad_tag(plw_reader *reader, const plw_tag *tag, int found, const char *at);

#endif
