/* The reader's common cases. They are inline so that a schema's constants become machine code; all
 * else, and every error, is left to the functions of reader.h. */
#ifndef PLUGWIRE_INTERNAL_READ_INLINE_H
#define PLUGWIRE_INTERNAL_READ_INLINE_H

#include "plugwire/internal/reader.h"

/* `text` holds no NUL, so the padding cannot match it. */
PLW_INLINE bool plw_stands_at(const plw_reader *reader, const char *at, plw_str text) {
    return (text.size <= PLW_PADDING || text.size <= (size_t)(reader->text.end - at)) &&
           plw_same_bytes(at, text.data, text.size);
}

/* A loop, so that it is a branch: a sender keeps to its style, and the next load need not wait. */
PLW_INLINE char *plw_skip_blanks(const char *at) {
    while (PLW_RARELY(*at == ' '))
        at++;
    return (char *)at;
}

/* Takes `text` if it comes next. */
PLW_INLINE bool plw_read_text(plw_reader *reader, plw_str text) {
    PLW_TRY(plw_stands_at(reader, reader->at, text));
    reader->at += text.size;
    return true;
}

/* For a string, `true`, `false` or `null`. */
PLW_INLINE bool plw_read_literal(plw_reader *reader, plw_raw constant) {
    return plw_read_text(reader, constant) || plw_read_const(reader, constant);
}

/* Passes bytes of a string's body that the map shows to be plain; none if there is no map. */
PLW_INLINE char *plw_skip_mapped(const plw_reader *reader, char *body) {
#if defined(__GNUC__)
    size_t place = (size_t)(body - reader->text.start);
    if (place < reader->map.size) {
        uint64_t stops;
        memcpy(&stops, (const char *)reader->map.stops + place / 8, sizeof stops);
        return body + __builtin_ctzll((stops | UINT64_C(1) << 63) >> place % 8);
    }
#else
    (void)reader; /* Only the vector kernels make maps. */
#endif
    return body;
}

/* Reads the string whose opening quote comes next. */
PLW_INLINE bool plw_take_string(plw_reader *reader, plw_str *out, const plw_string_rule *rule) {
    char *body = reader->at + 1;
    char *stop = plw_skip_mapped(reader, body);
    plw_string_ends ends = {stop, stop};
    if (PLW_RARELY(*stop != '"'))
        ends = reader->kernels->unescape(stop, &reader->text);
    if (PLW_RARELY(!ends.quote))
        return plw_read_malformed_string(reader, out, rule);
    size_t size = (size_t)(ends.characters - body);
    *ends.characters = '\0';
    out->data = body;
    out->size = size;
    reader->at = ends.quote + 1;
    return plw_size_settles(rule, size) || plw_read_check_string(reader, out, rule);
}

PLW_INLINE bool plw_read_str(plw_reader *reader, plw_str *out, const plw_string_rule *rule) {
    return PLW_RARELY(*reader->at != '"') ? plw_read_string(reader, out, rule)
                                          : plw_take_string(reader, out, rule);
}

/* Starts an object that `layout` describes. plw_read_key then tries for a member. */
PLW_INLINE bool plw_read_struct(plw_reader *reader, plw_object *object, const plw_layout *layout,
                                bool *seen_later) {
    if (PLW_RARELY(*reader->at != '{' || reader->depth >= reader->arena->max_depth))
        return plw_read_object(reader, object, layout, seen_later);
    plw_enter_object(reader, object, layout, seen_later);
    return true;
}

/* Takes one of the layout's early keys, if it comes next as `{"name":` or `,"name":`. */
PLW_INLINE bool plw_read_key(plw_reader *reader, plw_object *object, unsigned index, plw_str text) {
    uint64_t bit = UINT64_C(1) << index;
    PLW_TRY(text.data[0] == '{' ? reader->at == object->at : !(object->seen & bit));
    PLW_TRY(plw_read_text(reader, text));
    if (text.data[0] == '{')
        reader->at = plw_skip_blanks(reader->at);
    object->seen |= bit;
    return true;
}

/* Where the next member's name should be; the text's end if no member follows at once. */
PLW_INLINE const char *plw_read_name_place(const plw_reader *reader, const plw_object *object) {
    const char *at = reader->at;
    return *at == ',' || at == object->at ? plw_skip_blanks(at + 1) : reader->text.end;
}

/* Takes one of the layout's early keys, if it stands in that place as `"name":`. */
PLW_INLINE bool plw_read_key_at(plw_reader *reader, plw_object *object, const char *at,
                                unsigned index, plw_str text) {
    uint64_t bit = UINT64_C(1) << index;
    PLW_TRY(plw_stands_at(reader, at, text) && !(object->seen & bit));
    reader->at = plw_skip_blanks(at + text.size);
    object->seen |= bit;
    return true;
}

/* Ends an object that has the `required` early keys, and too few others for one to be repeated. It
 * must have no further rule. */
PLW_INLINE bool plw_read_struct_end(plw_reader *reader, const plw_object *object,
                                    uint64_t required) {
    PLW_TRY(*reader->at == '}' && (object->seen & required) == required &&
            reader->name_count - object->first_name < 2);
    reader->name_count = object->first_name;
    reader->at++;
    reader->depth--;
    return true;
}

/* Where the next value's tag probably is, if `lead` is what precedes it as a first member. */
PLW_INLINE const char *plw_read_tag_place(plw_reader *reader, plw_str lead) {
    if (plw_stands_at(reader, reader->at, lead)) {
        const char *at = plw_skip_blanks(reader->at + lead.size);
        if (*at == '"')
            return at;
    }
    return plw_read_guess_tag(reader, lead);
}

/* A zeroed struct. Given more than 64 bytes, gcc picks an instruction that starts slowly. */
PLW_INLINE void plw_zero(void *memory, size_t size) {
    char *at = memory;
    size_t step = size < 64 ? size : 64;
    if (size > 4 * step) {
        memset(at, 0, size);
        return;
    }
    memset(at, 0, step);
    if (size > 2 * step)
        memset(at + step, 0, step);
    if (size > 3 * step)
        memset(at + 2 * step, 0, step);
    if (size > step)
        memset(at + (size - 1) / step * step, 0, (size - 1) % step + 1);
}

/* Zeroed memory for one more item of an array. */
PLW_INLINE void *plw_read_append(plw_reader *reader, void *items, size_t count, size_t item_size) {
    if (count == 0 || (count & (count - 1)) == 0)
        return plw_read_grow(reader, items, count, item_size);
    plw_zero((char *)items + count * item_size, item_size);
    return items;
}

PLW_INLINE plw_status plw_read_result(plw_reader *reader, plw_str json, void *out, size_t out_size,
                                      plw_error *err) {
    return reader->code == PLW_OK && reader->at == reader->text.end
               ? PLW_OK
               : plw_read_finish(reader, json, out, out_size, err);
}

#endif
