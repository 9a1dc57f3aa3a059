/* The strict single-pass reader behind generated decoders.
 *
 * It works on a padded copy of the input in the arena and unescapes strings in place. The kernels
 * only tell that a string is malformed; it is then read again byte by byte. The first error
 * wins. No path is tracked: the pointer is worked out from the offset once there is an error. */
#ifndef PLUGWIRE_INTERNAL_READER_H
#define PLUGWIRE_INTERNAL_READER_H

#include "plugwire/internal/kernels.h"
#include "plugwire/internal/layout.h"

/* Names of the open objects' members, kept to find one that is given twice. */
typedef struct plw_name {
    plw_str text;
    const char *at;
} plw_name;

typedef struct plw_reader {
    char *at;
    plw_copy text;
    const plw_kernels *kernels;
    plw_arena *arena;
    unsigned depth;
    unsigned guards; /* How many are open. Inside one, the validator has seen everything. */
    plw_name *names;
    size_t name_count;
    size_t name_capacity;
    const char *guessed; /* The last tag that was found without checking what precedes it. */

    plw_status code;
    const char *reason;
    size_t offset;
    plw_string_map map;
} plw_reader;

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
bool plw_read_int(plw_reader *reader, int64_t *out, const plw_bounds *bounds);
bool plw_read_uint(plw_reader *reader, uint64_t *out, const plw_bounds *bounds);
bool plw_read_double(plw_reader *reader, double *out, const plw_bounds *bounds);
bool plw_read_string(plw_reader *reader, plw_str *out, const plw_string_rule *rule);
/* The rare parts of plw_read_string, for plw_take_string. */
bool plw_read_malformed_string(plw_reader *reader, plw_str *out, const plw_string_rule *rule);
bool plw_read_check_string(plw_reader *reader, const plw_str *text, const plw_string_rule *rule);
bool plw_read_enum(plw_reader *reader, int *out, const plw_str *values, size_t count);
bool plw_read_const(plw_reader *reader, plw_raw constant);
bool plw_read_raw(plw_reader *reader, plw_raw *out, const plw_schema *schema);

/* Has the validator check the next value, which is then read as usual until the guard's end. */
bool plw_read_guard(plw_reader *reader, const plw_schema *schema);
bool plw_read_guard_end(plw_reader *reader);
/* Looks ahead, and returns the index of the branch of `branches->any_of` that takes the next value
 * and declares the most of its members, the first of equals. -1 after an error. */
int plw_read_branch(plw_reader *reader, const plw_schema *branches);

/* Zeroed memory for a boxed value, or for one more item of an array. */
void *plw_read_box(plw_reader *reader, size_t size);
void *plw_read_grow(plw_reader *reader, void *items, size_t count, size_t item_size);

typedef struct plw_array {
    const char *at;
    size_t count; /* Items so far, the current one included. */
} plw_array;

bool plw_read_array(plw_reader *reader, plw_array *array);
/* False at the end and after an error; plw_read_array_end tells which. */
bool plw_read_item(plw_reader *reader, plw_array *array);
bool plw_read_array_end(plw_reader *reader, const plw_array *array, const plw_count_rule *rule);

typedef struct plw_object {
    const char *at;
    const plw_layout *layout;
    uint64_t seen;    /* Of the layout's early keys. */
    bool *seen_later; /* One for each further key, false at first. */
    size_t first_name;
    plw_str name; /* Of the current member, if the layout lacks it. */
    plw_raw spelling;
} plw_object;

enum {
    PLW_MEMBER_OTHER = -1,
    PLW_MEMBER_END = -2
};

/* The reader stays at the brace, so that it can be compared along with the first key. */
PLW_INLINE void plw_enter_object(plw_reader *reader, plw_object *object, const plw_layout *layout,
                                 bool *seen_later) {
    object->at = reader->at;
    object->layout = layout;
    object->seen = 0;
    object->seen_later = seen_later;
    object->first_name = reader->name_count;
    reader->depth++;
}

/* `layout` may be NULL: an open object that declares nothing. */
bool plw_read_object(plw_reader *reader, plw_object *object, const plw_layout *layout,
                     bool *seen_later);
/* The next member's index in the layout. PLW_MEMBER_END also follows an error. */
int plw_read_member(plw_reader *reader, plw_object *object);
/* For a member that the layout lacks: copies its name, or appends all of it to `extra`. */
bool plw_read_other_name(plw_reader *reader, const plw_object *object, plw_str *name);
bool plw_read_extra(plw_reader *reader, const plw_object *object, plw_members *extra);
bool plw_read_object_end(plw_reader *reader, plw_object *object);

enum {
    PLW_TAG_FAILED = -1, /* A syntax error, now recorded. */
    PLW_TAG_ABSENT = -2,
    PLW_TAG_OTHER_STRING = -3,
    PLW_TAG_OTHER = -4
};

/* Looks ahead for the next value's tag, and returns its index among the tag's values. *at is
 * where the tag stands, or the container that lacks it. */
int plw_read_tag(plw_reader *reader, const plw_tag *tag, const char **at);
/* The same place, found quickly and without any check; the text's end if it was not found. `lead`
 * is `{"name":`, or `[` for a first item. */
const char *plw_read_guess_tag(plw_reader *reader, plw_str lead);
/* Records why `found`, a result of plw_read_tag, selects nothing. */
bool plw_read_bad_tag(plw_reader *reader, const plw_tag *tag, int found, const char *at);

extern const char plw_reason_not_from_host[];
extern const char plw_reason_not_from_plugin[];

#endif
