/* The writer behind generated encoders. It refuses what the reader would refuse, and works out
 * an error's pointer from the text written so far. */
#ifndef PLUGWIRE_INTERNAL_WRITER_H
#define PLUGWIRE_INTERNAL_WRITER_H

#include "plugwire/internal/layout.h"

typedef struct plw_writer {
    char *text;
    size_t size;
    size_t capacity;
    plw_arena *arena;
    unsigned depth;
    unsigned guards; /* How many are open. Only the outermost has the validator run. */

    plw_status code;
    const char *reason;
    size_t offset;
} plw_writer;

void plw_write_begin(plw_writer *writer, plw_arena *arena);
/* On success *json is the text, followed by NUL; otherwise it is empty and *err says why. */
plw_status plw_write_finish(plw_writer *writer, plw_str *json, plw_error *err);
/* Blames the value that would come next, and returns false. */
bool plw_write_fail(plw_writer *writer, plw_status code, const char *reason);

/* Appends trusted text. */
bool plw_write_text(plw_writer *writer, plw_str text);

/* A NULL rule allows every value of the type. */
bool plw_write_bool(plw_writer *writer, bool value);
bool plw_write_int(plw_writer *writer, int64_t value, const plw_number_rule *rule);
bool plw_write_uint(plw_writer *writer, uint64_t value, const plw_number_rule *rule);
bool plw_write_double(plw_writer *writer, double value, const plw_number_rule *rule);
bool plw_write_string(plw_writer *writer, plw_str value, const plw_string_rule *rule);
bool plw_write_enum(plw_writer *writer, int value, const plw_str *values, size_t count);
bool plw_write_raw(plw_writer *writer, plw_raw value, const plw_schema *schema);
/* Refuses a NULL where a boxed value or an array's items should be. */
bool plw_write_needs(plw_writer *writer, const void *pointer);

/* Has the validator check the value that is written between these two. */
size_t plw_write_guard(plw_writer *writer);
bool plw_write_guard_end(plw_writer *writer, size_t start, const plw_schema *schema);

bool plw_write_array(plw_writer *writer, size_t count, const plw_count_rule *rule);
bool plw_write_item(plw_writer *writer);
bool plw_write_array_end(plw_writer *writer);

bool plw_write_object(plw_writer *writer, size_t count, const plw_layout *layout);
bool plw_write_key(plw_writer *writer, const plw_key *key);
bool plw_write_name(plw_writer *writer, plw_str name);
/* Refuses names that repeat or that the layout declares. Each of the `count` items is `stride`
 * bytes, and starts with its name. */
bool plw_write_check_names(plw_writer *writer, const plw_layout *layout, const void *items,
                           size_t count, size_t stride);
bool plw_write_extra(plw_writer *writer, const plw_layout *layout, plw_members extra);
bool plw_write_object_end(plw_writer *writer);

/* What plw_read_tag finds in the whole text written so far. */
int plw_write_tag_written(plw_writer *writer, const plw_tag *tag);

#endif
