/* The tokens of a text that is checked and left as it is. Each function takes the place where its
 * token starts, and gives the place behind it, or NULL if it is malformed. It may leave the error
 * unrecorded. */
#ifndef PLUGWIRE_RUNTIME_TOKENS_H
#define PLUGWIRE_RUNTIME_TOKENS_H

#include "digits.h"
#include "scan.h"

#define PLW_TYPE_CONTAINER (PLW_TYPE_ARRAY | PLW_TYPE_OBJECT)
/* Beside PLW_TYPE_STRING in a token's type. */
#define PLW_ESCAPED 128u

/* The PLW_TYPE_ bits that a value may have, by its first byte. */
extern const uint8_t plw_types_by_first[256];

PLW_INLINE unsigned plw_types_at(const char *at) {
    return plw_types_by_first[(unsigned char)*at];
}

/* Square brackets differ from curly ones in one bit. */
PLW_INLINE bool plw_is_container(const char *at) {
    return (*at | ('{' - '[')) == '{';
}

typedef struct plw_token {
    char *end;
    size_t type; /* One PLW_TYPE_ bit, and perhaps PLW_ESCAPED. */
} plw_token;

/* The rare parts of the functions below. */
plw_token plw_pass_long_string(plw_reader *reader, char *at, const char *stop);
plw_token plw_pass_fraction(char *at, char *point);
char *plw_pass_odd_name(plw_reader *reader, char *at, plw_str *name);

PLW_INLINE plw_token plw_pass_string(plw_reader *reader, char *at) {
    char *stop = plw_skip_mapped(reader, at + 1);
    return PLW_RARELY(*stop != '"') ? plw_pass_long_string(reader, at, stop)
                                    : (plw_token){stop + 1, PLW_TYPE_STRING};
}

/* `true` or `false`, with one branch, since the value cannot be predicted. */
PLW_INLINE char *plw_pass_bool(char *at, bool *value) {
    static const char endings[2][4] = {{'t', 'r', 'u', 'e'}, {'a', 'l', 's', 'e'}};
    size_t is_false = *at == 'f';
    *value = !is_false;
    return PLW_RARELY(memcmp(at + is_false, endings[is_false], 4) != 0) ? NULL : at + is_false + 4;
}

PLW_INLINE char *plw_pass_digits(char *at) {
    for (;; at += 8) {
        uint64_t others = plw_other_than_digits(plw_load_word(at) ^ PLW_EACH_BYTE('0'));
        if (others)
            return at + plw_zero_bytes(others);
    }
}

PLW_INLINE plw_token plw_pass_number(char *at) {
    char *first = at + (*at == '-');
    char *end = plw_pass_digits(first);
    if (PLW_RARELY(end == first || (*first == '0' && end != first + 1)))
        return (plw_token){0};
    return *end == '.' || (*end | 0x20) == 'e' ? plw_pass_fraction(at, end)
                                               : (plw_token){end, PLW_TYPE_INTEGER};
}

/* Any value but a container. `types` are those of its first byte. */
PLW_INLINE plw_token plw_pass_scalar(plw_reader *reader, char *at, unsigned types) {
    bool ignored;
    if (types == PLW_TYPE_STRING)
        return plw_pass_string(reader, at);
    if (types == PLW_TYPE_BOOLEAN)
        return (plw_token){plw_pass_bool(at, &ignored), PLW_TYPE_BOOLEAN};
    if (types == PLW_TYPE_NUMBER)
        return plw_pass_number(at);
    return (plw_token){memcmp(at, "null", 4) == 0 ? at + 4 : NULL, PLW_TYPE_NULL};
}

/* Passes a member's name and the colon. This one records its errors. */
PLW_INLINE char *plw_pass_key(plw_reader *reader, char *at, plw_str *name) {
    char *stop = plw_skip_mapped(reader, at + 1);
    if (PLW_RARELY(*at != '"' || memcmp(stop, "\":", 2) != 0)) {
        plw_str odd; /* So that *name can stay in registers. */
        at = plw_pass_odd_name(reader, at, &odd);
        *name = odd;
        return at;
    }
    *name = (plw_str){at + 1, (size_t)(stop - at - 1)};
    return stop + 2;
}

/* Behind an item or a member's value: moves to the next, or else to what should close them. */
PLW_INLINE bool plw_pass_comma(char **at) {
    if (**at != ',') {
        if (!PLW_RARELY((unsigned char)**at <= ' '))
            return false;
        *at = plw_pass_layout(*at);
        PLW_TRY(**at == ',');
    }
    *at = plw_pass_space(*at + 1);
    return true;
}

#endif
