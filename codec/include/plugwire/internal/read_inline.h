/* The reader's commonest tokens, inline. Each function takes the place where its token starts, and
 * gives the place behind it, or NULL after an error. */
#ifndef PLUGWIRE_INTERNAL_READ_INLINE_H
#define PLUGWIRE_INTERNAL_READ_INLINE_H

#include "plugwire/internal/reader.h"

/* `text` holds no NUL, so the padding cannot match it. */
PLW_INLINE bool plw_stands_at(const plw_reader *reader, const char *at, plw_str text) {
    return (text.size <= PLW_PADDING || text.size <= (size_t)(reader->text.end - at)) &&
           plw_same_bytes(at, text.data, text.size);
}

char *plw_pass_layout(char *at);

/* Branches, and no arithmetic: a sender keeps to its style, and the next load need not wait. */
PLW_INLINE char *plw_pass_space(char *at) {
    if ((unsigned char)at[0] > ' ')
        return at;
    return PLW_RARELY(at[0] != ' ' || (unsigned char)at[1] <= ' ') ? plw_pass_layout(at) : at + 1;
}

/* Passes bytes of a string's body that the map shows to be plain; none if there is no map. Every
 * later token waits for the result, so it starts from the byte before, which is known sooner. */
PLW_INLINE char *plw_skip_mapped(const plw_reader *reader, char *body) {
#if defined(__GNUC__)
    uint64_t stops;
    uintptr_t before = (uintptr_t)(body - 1);
    uintptr_t place = reader->map_base + (before / 8 & reader->map_mask);
    memcpy(&stops, (const void *)place, sizeof stops); /* NOLINT(performance-no-int-to-ptr) */
    stops >>= before % 8 + 1;
    if (PLW_RARELY(!stops))
        return body + 56; /* So many bits are left at least. */
#if defined(__x86_64__) && !defined(__clang__)
    __asm__("rep bsf %0, %0" : "+r"(stops) : : "cc"); /* gcc widens the builtin's int. */
    return body + stops;
#else
    return body + (unsigned)__builtin_ctzll(stops);
#endif
#else
    (void)reader; /* Only the vector kernels make maps. */
    return body;
#endif
}

/* Stores the string that has its opening quote at `at`. */
PLW_INLINE char *plw_take_string(plw_reader *reader, char *at, plw_str *out,
                                 const plw_string_rule *rule) {
    char *body = at + 1;
    char *stop = plw_skip_mapped(reader, body);
    plw_string_ends ends = {stop, stop};
    if (PLW_RARELY(*stop != '"'))
        ends = reader->kernels->unescape(stop, &reader->text);
    if (PLW_RARELY(!ends.quote))
        return plw_read_malformed_string(reader, at, out, rule);
    size_t size = (size_t)(ends.characters - body);
    *ends.characters = '\0';
    out->data = body;
    out->size = size;
    if (!plw_size_settles(rule, size) && !plw_read_check_string(reader, out, rule))
        return NULL;
    return ends.quote + 1;
}

/* A zeroed struct. Given more than 64 bytes, gcc picks an instruction that starts slowly. */
PLW_INLINE void plw_zero(void *memory, size_t size) {
    char *at = memory;
    if (size < 16 || size > 256) {
        memset(at, 0, size);
    } else if (size <= 32) {
        memset(at, 0, 16);
        memset(at + size - 16, 0, 16);
    } else if (size <= 64) {
        memset(at, 0, 32);
        memset(at + size - 32, 0, 32);
    } else {
        memset(at, 0, 64);
        memset(at + size - 64, 0, 64);
        if (size > 128) {
            memset(at + 64, 0, 64);
            memset(at + size - 128, 0, 64);
        }
    }
}

/* Zeroed memory for one more item of an array. */
PLW_INLINE void *plw_read_append(plw_reader *reader, void *items, size_t count, size_t item_size) {
    if (count == 0 || (count >= 4 && (count & (count - 1)) == 0))
        return plw_read_grow(reader, items, count, item_size);
    plw_zero((char *)items + count * item_size, item_size);
    return items;
}

#endif
