#include "tokens.h"

#include "plugwire/internal/number.h"

#define DIGIT(digit) [digit] = PLW_TYPE_NUMBER

/* clang-format off */
const uint8_t plw_types_by_first[256] = {
    ['"'] = PLW_TYPE_STRING, ['{'] = PLW_TYPE_OBJECT, ['['] = PLW_TYPE_ARRAY,
    ['t'] = PLW_TYPE_BOOLEAN, ['f'] = PLW_TYPE_BOOLEAN, ['n'] = PLW_TYPE_NULL,
    DIGIT('-'), DIGIT('0'), DIGIT('1'), DIGIT('2'), DIGIT('3'), DIGIT('4'),
    DIGIT('5'), DIGIT('6'), DIGIT('7'), DIGIT('8'), DIGIT('9')};
/* clang-format on */

/* Up to eight of the byte that `each` repeats. */
PLW_INLINE char *pass_run(char *at, uint64_t each) {
    uint64_t others = plw_load_word(at) ^ each;
    return at + (others ? plw_zero_bytes(others) : 8);
}

PLW_NOINLINE static char *pass_any_layout(char *at) {
    while (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t') {
        at += memcmp(at, "\r\n", 2) == 0 ? 2 : 1;
        at = pass_run(at, *at == '\t' ? PLW_EACH_BYTE('\t') : PLW_EACH_BYTE(' '));
    }
    return at;
}

/* Mostly a line break and an indentation, which is passed a word at a time. */
char *plw_pass_layout(char *at) {
    if (PLW_RARELY(*at != '\n'))
        return pass_any_layout(at);
    uint64_t others;
    for (at++; !(others = plw_load_word(at) ^ PLW_EACH_BYTE(' '));)
        at += 8;
    at += plw_zero_bytes(others);
    return PLW_RARELY((unsigned char)*at <= ' ') ? pass_any_layout(at) : at;
}

plw_token plw_pass_long_string(plw_reader *reader, char *at, const char *stop) {
    bool escaped = false;
    plw_str body;
    char *further = plw_skip_mapped(reader, (char *)stop);
    if (*further == '"')
        return (plw_token){further + 1, PLW_TYPE_STRING};
    char *quote = (char *)reader->kernels->skip(stop, &escaped);
    if (!quote) {
        reader->at = at;
        if (!plw_scan_string(reader, &body, &escaped))
            return (plw_token){0};
        quote = reader->at - 1;
    }
    return (plw_token){quote + 1, PLW_TYPE_STRING | (escaped ? PLW_ESCAPED : 0)};
}

plw_token plw_pass_fraction(char *at, char *point) {
    char *end = *point == '.' ? plw_pass_digits(point + 1) : point;
    if (end == point + 1)
        return (plw_token){0};
    if ((*end | 0x20) == 'e') {
        char *digits = end + 1 + (end[1] == '-' || end[1] == '+');
        end = plw_pass_digits(digits);
        if (end == digits)
            return (plw_token){0};
    } else if (end[-1] != '0') {
        return (plw_token){end, PLW_TYPE_FRACTION};
    }
    bool is_integer = plw_number_is_integer((plw_str){at, (size_t)(end - at)});
    return (plw_token){end, is_integer ? PLW_TYPE_INTEGER : PLW_TYPE_FRACTION};
}

char *plw_pass_odd_name(plw_reader *reader, char *at, plw_str *name) {
    plw_raw spelling;
    char *stop = *at == '"' ? plw_skip_mapped(reader, plw_skip_mapped(reader, at + 1)) : at;
    if (*at == '"' && memcmp(stop, "\":", 2) == 0) {
        *name = (plw_str){at + 1, (size_t)(stop - at - 1)};
        return stop + 2;
    }
    *name = (plw_str){0};
    reader->at = at;
    bool is_sound =
        *at == '}' ? plw_scan_trailing_comma(reader) : plw_scan_name(reader, name, &spelling);
    return is_sound ? reader->at : NULL;
}
