/* Values that are read as a whole: constants, and the tags of unions. */
#include "scan.h"

#include "plugwire/internal/number.h"

#include <string.h>

/* The caller's limits are for messages, and a schema's constant may be past them. */
static bool decode_tree(plw_reader *reader, plw_raw text, plw_value *tree) {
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

static bool is_plain_string(plw_raw text) {
    return text.data[0] == '"' && !memchr(text.data, '\\', text.size);
}

bool plw_same_value(plw_reader *reader, plw_raw a, plw_raw b) {
    plw_value x;
    plw_value y;
    if (plw_str_equal(a, b))
        return true;
    if ((a.data[0] == '"') != (b.data[0] == '"') || (is_plain_string(a) && is_plain_string(b)))
        return false;
    return decode_tree(reader, a, &x) && decode_tree(reader, b, &y) && plw_value_equal(&x, &y);
}

bool plw_read_const(plw_reader *reader, plw_raw constant) {
    plw_raw found;
    if (plw_scan_space(reader) == '"' && plw_read_text(reader, constant))
        return true;
    PLW_TRY(plw_scan_value(reader, &found));
    return plw_same_value(reader, found, constant) ||
           plw_read_check(reader, found.data, &plw_fault_const);
}

/* Moves to the child that `step` names. */
static bool descend(plw_reader *reader, plw_str step) {
    plw_raw skipped;
    int kind = plw_read_peek(reader);
    if (kind == PLW_OBJECT) {
        plw_object object;
        PLW_TRY(plw_read_object(reader, &object, NULL, NULL));
        while (plw_read_member(reader, &object) != PLW_MEMBER_END) {
            if (plw_str_equal(object.name, step))
                return true;
            PLW_TRY(plw_scan_value(reader, &skipped));
        }
    } else if (kind == PLW_ARRAY) {
        plw_array array;
        char digits[PLW_NUMBER_BUFFER];
        PLW_TRY(plw_read_array(reader, &array));
        while (plw_read_item(reader, &array)) {
            if (plw_str_equal(plw_number_from_uint(digits, array.count - 1), step))
                return true;
            PLW_TRY(plw_scan_value(reader, &skipped));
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
    if (!plw_scan_value(reader, &found))
        return PLW_TAG_FAILED;
    *at = found.data;
    for (size_t i = 0; i < tag->value_count; i++)
        if (plw_same_value(reader, found, tag->values[i]))
            return (int)i;
    return found.data[0] == '"' ? PLW_TAG_OTHER_STRING : PLW_TAG_OTHER;
}

static int look_ahead(plw_reader *reader, const plw_tag *tag, const char **at) {
    plw_reader before = *reader;
    int found = find_tag(reader, tag, at);
    reader->at = before.at;
    reader->depth = before.depth;
    reader->name_count = before.name_count;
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
    plw_tag picked = {&tag->path[step], 1, tag->values, tag->value_count, tag->missing, NULL};
    return look_ahead(reader, &picked, at);
}

const char *plw_read_guess_tag(plw_reader *reader, plw_str lead) {
    const char *at = plw_skip_space(reader->at);
    if (*at != lead.data[0])
        return reader->text.end;
    if (*at == '[')
        return plw_skip_space(at + 1);
    if (plw_stands_at(reader, at, lead))
        return plw_skip_space(at + lead.size);
    plw_str quoted = {lead.data + 1, lead.size - 2};
    at = reader->kernels->find_member(at, reader->text.end, quoted, reader->depth == 0);
    if (!at)
        return reader->text.end;
    if (!reader->guessed || at > reader->guessed)
        reader->guessed = at;
    return at;
}

bool plw_read_bad_tag(plw_reader *reader, const plw_tag *tag, int found, const char *at) {
    plw_raw whole;
    PLW_TRY(found != PLW_TAG_FAILED && plw_scan_value(reader, &whole));
    return found == PLW_TAG_ABSENT ? plw_read_fail(reader, at, PLW_ERR_MISSING, tag->missing)
                                   : plw_read_check(reader, at, &plw_fault_enum);
}
