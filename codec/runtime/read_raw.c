/* Values that are read as a whole: constants, and the tags of unions. */
#include "checking.h"

#include "plugwire/internal/memory.h"
#include "plugwire/internal/number.h"

#include <string.h>

/* The caller's limits are for messages, and a schema's constant may be past them. */
bool plw_scan_tree(plw_reader *reader, plw_raw text, plw_value *tree) {
    plw_arena *arena = reader->arena;
    size_t max_size = arena->max_size;
    unsigned max_depth = arena->max_depth;
    plw_error err;
    arena->max_size = text.size;
    arena->max_depth = max_depth > PLW_DEFAULT_MAX_DEPTH ? max_depth : PLW_DEFAULT_MAX_DEPTH;
    plw_status status = plw_value_decode(tree, text, arena, &err);
    arena->max_size = max_size;
    arena->max_depth = max_depth;
    return status == PLW_OK || plw_read_fail(reader, reader->at, err.code, err.reason);
}

bool plw_same_container(plw_reader *reader, plw_raw a, plw_raw b) {
    plw_arena before = *reader->arena;
    plw_value x;
    plw_value y;
    bool is_same =
        plw_scan_tree(reader, a, &x) && plw_scan_tree(reader, b, &y) && plw_value_equal(&x, &y);
    plw_arena_rewind(reader->arena, &before);
    return is_same;
}

/* Moves to the child that `step` names. */
static bool descend(plw_reader *reader, plw_str step) {
    plw_raw skipped;
    int kind = plw_read_peek(reader);
    if (kind == PLW_OBJECT) {
        plw_container object;
        PLW_TRY(plw_read_object(reader, &object));
        while (plw_read_member(reader, &object)) {
            if (plw_str_equal(object.name, step))
                return true;
            PLW_TRY(plw_read_raw(reader, &skipped));
        }
    } else if (kind == PLW_ARRAY) {
        plw_container array;
        char digits[PLW_NUMBER_BUFFER];
        PLW_TRY(plw_read_array(reader, &array));
        while (plw_read_item(reader, &array)) {
            if (plw_str_equal(plw_number_from_uint(digits, array.count - 1), step))
                return true;
            PLW_TRY(plw_read_raw(reader, &skipped));
        }
    }
    return false;
}

static int find_tag(plw_reader *reader, const plw_tag *tag, const char **at) {
    plw_raw found;
    for (size_t i = 0; i < tag->path_count; i++) {
        plw_scan_space(reader);
        *at = reader->at;
        if (!descend(reader, tag->path[i]))
            return PLW_TAG_ABSENT;
    }
    if (!plw_read_raw(reader, &found))
        return PLW_TAG_FAILED;
    *at = found.data;
    unsigned type = plw_types_at(found.data);
    if (type == PLW_TYPE_STRING && memchr(found.data, '\\', found.size))
        type |= PLW_ESCAPED;
    const plw_entry *value =
        plw_find_value(reader, tag->values, (char *)found.data, (plw_token){reader->at, type});
    if (value)
        return (int)value->offset;
    return found.data[0] == '"' ? PLW_TAG_OTHER_STRING : PLW_TAG_OTHER;
}

static int look_ahead(plw_reader *reader, const plw_tag *tag, const char **at) {
    char *start = reader->at;
    unsigned depth = reader->depth;
    size_t child_count = reader->child_count;
    int found = find_tag(reader, tag, at);
    reader->at = start;
    reader->depth = depth;
    reader->child_count = child_count;
    return reader->code == PLW_OK ? found : PLW_TAG_FAILED;
}

int plw_read_tag(plw_reader *reader, const plw_tag *tag, const char **at) {
    if (!tag->selector)
        return look_ahead(reader, tag, at);
    int step = look_ahead(reader, tag->selector, at);
    if (step < 0) {
        *at = plw_skip_space(reader->at);
        return step == PLW_TAG_FAILED ? step : PLW_TAG_ABSENT;
    }
    plw_tag picked = {.path = &tag->path[step], .path_count = 1, .values = tag->values};
    return look_ahead(reader, &picked, at);
}

bool plw_read_bad_tag(plw_reader *reader, const plw_tag *tag, int found, const char *at) {
    plw_raw whole;
    PLW_TRY(found != PLW_TAG_FAILED && plw_read_raw(reader, &whole));
    return found == PLW_TAG_ABSENT ? plw_read_fail(reader, at, PLW_ERR_MISSING, tag->missing)
                                   : plw_read_check(reader, at, &plw_fault_enum);
}
