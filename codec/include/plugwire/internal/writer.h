/* The writer behind plans and trees. It refuses what the reader would refuse, and works out
 * an error's pointer from the text written so far. */
#ifndef PLUGWIRE_INTERNAL_WRITER_H
#define PLUGWIRE_INTERNAL_WRITER_H

#include "plugwire/internal/kernels.h"
#include "plugwire/internal/plan.h"

typedef struct plw_writer {
    char *text;
    char *at;
    char *limit; /* Of the memory, less its padding, or of the size that is allowed. */
    size_t capacity;
    plw_arena *arena;
    unsigned depth;
    unsigned guards; /* How many are open. Only the outermost is checked. */

    plw_status code;
    const char *reason;
    size_t offset;
} plw_writer;

void plw_write_begin(plw_writer *writer, plw_arena *arena);
/* On success *json is the text, followed by NUL; otherwise it is empty and *err says why. */
plw_status plw_write_finish(plw_writer *writer, plw_str *json, plw_error *err);
/* Blames the value that would come next, and returns false. */
bool plw_write_fail(plw_writer *writer, plw_status code, const char *reason);

/* Makes room for `size` more bytes, or fails. */
bool plw_write_enlarge(plw_writer *writer, size_t size);

/* Appends trusted text. */
PLW_INLINE bool plw_write_text(plw_writer *writer, plw_str text) {
    if (PLW_RARELY(text.size > (size_t)(writer->limit - writer->at)))
        PLW_TRY(plw_write_enlarge(writer, text.size));
    char *at = writer->at;
    memcpy(at, text.data, text.size);
    writer->at = at + text.size;
    return true;
}

/* A NULL rule or bounds allow every value of the type. */
bool plw_write_bool(plw_writer *writer, bool value);
bool plw_write_int(plw_writer *writer, int64_t value, const plw_bounds *bounds);
bool plw_write_uint(plw_writer *writer, uint64_t value, const plw_bounds *bounds);
bool plw_write_double(plw_writer *writer, double value, const plw_bounds *bounds);
bool plw_write_string(plw_writer *writer, plw_str value, const plw_string_rule *rule);

/* The same with its common case inline: a text that has room even if all of it were escaped. */
PLW_INLINE bool plw_write_str(plw_writer *writer, plw_str value, const plw_string_rule *rule) {
    char *at = writer->at;
    bool is_plain = value.data && value.size < (size_t)(writer->limit - at) / 8 &&
                    plw_size_settles(rule, value.size);
    char *end = is_plain ? plw_kernels_in_use->escape(at + 1, value) : NULL;
    if (PLW_RARELY(!end))
        return plw_write_string(writer, value, rule);
    *at = *end = '"';
    writer->at = end + 1;
    return true;
}

/* `plan` may be NULL. */
bool plw_write_raw(plw_writer *writer, plw_raw value, const plw_plan *plan);
/* A value of the plan's C type. */
bool plw_write_value(plw_writer *writer, const plw_plan *plan, const void *in);
/* The same for a union, whatever code it has. */
bool plw_write_union(plw_writer *writer, const plw_plan *plan, const void *in);
/* The `extra` of such an object. */
bool plw_write_others(plw_writer *writer, const plw_plan *plan, const void *in);
/* Refuses a NULL where a boxed value or an array's items should be. */
PLW_INLINE bool plw_write_needs(plw_writer *writer, const void *pointer) {
    if (!pointer)
        plw_write_fail(writer, PLW_ERR_MISSING, "a pointer to the value is NULL");
    return pointer != NULL;
}

/* Refuses to go one level deeper. */
bool plw_write_too_deep(plw_writer *writer);

/* Opens an array or an object whose count has no rule. `text` starts with its bracket. */
PLW_INLINE bool plw_write_open(plw_writer *writer, plw_str text) {
    if (PLW_RARELY(writer->depth >= writer->arena->max_depth))
        return plw_write_too_deep(writer);
    writer->depth++;
    return plw_write_text(writer, text);
}

/* Checks the text from `start` on, against the plan if that is guarded. */
bool plw_write_read_back(plw_writer *writer, size_t start, const plw_plan *plan);

bool plw_write_array(plw_writer *writer, size_t count, const plw_count_rule *rule);

/* The comma before an item or a member, unless it is the first. */
PLW_INLINE bool plw_write_item(plw_writer *writer) {
    return writer->at[-1] == '[' || writer->at[-1] == '{' || plw_write_text(writer, PLW_STR(","));
}

PLW_INLINE bool plw_write_array_end(plw_writer *writer) {
    writer->depth--;
    return plw_write_text(writer, PLW_STR("]"));
}

bool plw_write_object(plw_writer *writer, size_t count, const plw_count_rule *rule);
bool plw_write_name(plw_writer *writer, plw_str name);
/* Refuses names that repeat or that `plan`, if given, declares. Each of the `count` items is
 * `stride` bytes, and starts with its name. */
bool plw_write_check_names(plw_writer *writer, const plw_plan *plan, const void *items,
                           size_t count, size_t stride);
bool plw_write_extra(plw_writer *writer, const plw_plan *plan, plw_members extra);

PLW_INLINE bool plw_write_object_end(plw_writer *writer) {
    writer->depth--;
    return plw_write_text(writer, PLW_STR("}"));
}

/* What plw_read_tag finds in the whole text written so far. */
int plw_write_tag_written(plw_writer *writer, const plw_tag *tag);

#endif
