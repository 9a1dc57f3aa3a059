/* The kernels in ISO C, eight bytes at a time. */
#include "kernel_parts.h"

#define WORD 8
#define HIGH_BITS PLW_EACH_BYTE(0x80)

/* Marks the first quote, backslash or control character. Later marks mean nothing. */
PLW_INLINE uint64_t specials(uint64_t word) {
    uint64_t quote_or_control = (word ^ PLW_EACH_BYTE(0x02)) - PLW_EACH_BYTE(0x21);
    uint64_t backslash = (word ^ PLW_EACH_BYTE('\\')) - PLW_EACH_BYTE(1);
    return (quote_or_control | backslash) & ~word & HIGH_BITS;
}

/* How many bytes of padded text precede the first of those. */
PLW_INLINE size_t plain_size(const char *at) {
    for (size_t size = 0;; size += WORD) {
        uint64_t marks = specials(plw_load_word(at + size));
        if (marks)
            return size + plw_zero_bytes(marks);
    }
}

PLW_INLINE bool is_ascii(const char *at, size_t words) {
    uint64_t all = 0;
    for (size_t i = 0; i < words; i++)
        all |= plw_load_word(at + i * WORD);
    return !(all & HIGH_BITS);
}

/* Stops before the first word that is not ASCII, or before a rest that is shorter. */
static const char *skip_ascii(const char *at, const char *end) {
    while (end - at >= 4 * WORD && is_ascii(at, 4))
        at += 4 * WORD;
    while (end - at >= WORD && is_ascii(at, 1))
        at += WORD;
    return at;
}

static bool is_utf8(plw_str text) {
    if (text.size == 0)
        return true;
    const char *at = text.data;
    const char *end = at + text.size;
    while ((at = skip_ascii(at, end)) < end) {
        while (at < end && !(*at & 0x80))
            at++;
        for (size_t size; at < end && (*at & 0x80); at += size) {
            uint32_t ignored;
            size = plw_utf8_decode(at, end, &ignored);
            PLW_TRY(size);
        }
    }
    return true;
}

static bool copy(char *out, plw_str text, plw_string_map *map) {
    uint64_t all = 0;
    size_t done = 0;
    map->size = 0;
    if (text.size < 4 * WORD) {
        for (; done < text.size; done++)
            all |= (unsigned char)(out[done] = text.data[done]);
    }
    /* The last step overlaps the one before it. */
    for (size_t last = text.size - 4 * WORD; done < text.size; done += 4 * WORD) {
        size_t from = done < last ? done : last;
        const char *at = text.data + from;
        all |= plw_load_word(at) | plw_load_word(at + WORD) | plw_load_word(at + 2 * WORD) |
               plw_load_word(at + 3 * WORD);
        memcpy(out + from, at, 4 * WORD);
    }
    memset(out + text.size, 0, 1 + PLW_PADDING);
    return !(all & HIGH_BITS) || is_utf8(text);
}

static const char *skip(const char *body, bool *escaped) {
    for (const char *at = body;;) {
        uint32_t ignored;
        at += plain_size(at);
        if (*at != '\\')
            return *at == '"' ? at : NULL;
        size_t size = plw_escape_decode(at, at + PLW_LONGEST_SPELLING, &ignored);
        if (!size)
            return NULL;
        *escaped = true;
        at += size;
    }
}

/* Whole words are stored, which would overwrite what is yet to be read in the copy. So this reads
 * the original, for as long as a word and an escape behind it lie within that. */
static const char *unescape_words(char **written, const char *at, const char *end) {
    char *out = *written;
    while (end - at >= WORD + PLW_LONGEST_SPELLING) {
        uint64_t word = plw_load_word(at);
        uint64_t marks = specials(word);
        plw_store_word(out, word);
        if (!marks) {
            at += WORD;
            out += WORD;
            continue;
        }
        at += plw_zero_bytes(marks);
        out += plw_zero_bytes(marks);
        if (*at != '\\')
            break;
        char meaning = plw_escape_meanings[(unsigned char)at[1]];
        if (meaning) {
            *out++ = meaning;
            at += 2;
            continue;
        }
        uint32_t character;
        size_t size = plw_escape_decode(at, end, &character);
        if (!size)
            break;
        out += plw_utf8_encode(out, character);
        at += size;
    }
    *written = out;
    return at;
}

PLW_NOINLINE static plw_string_ends unescape_from(char *at, const plw_copy *text) {
    char *out = at;
    const char *from = text->original + (at - text->start);
    const char *reached = unescape_words(&out, from, from + (text->end - at));
    at += reached - from;
    memcpy(at, reached, text->end - at < WORD ? (size_t)(text->end - at) : WORD);
    while (*at != '"') {
        uint32_t character;
        if (*at != '\\' && (unsigned char)*at >= ' ') {
            *out++ = *at++;
            continue;
        }
        size_t size = *at == '\\' ? plw_escape_decode(at, text->end, &character) : 0;
        if (!size)
            return (plw_string_ends){0};
        out += plw_utf8_encode(out, character);
        at += size;
    }
    return (plw_string_ends){at, out};
}

static plw_string_ends unescape(char *body, const plw_copy *text) {
    char *at = body + plain_size(body);
    return *at == '"' ? (plw_string_ends){at, at} : unescape_from(at, text);
}

const char *plw_value_of_member(const char *at, const char *end, plw_str quoted) {
    if ((size_t)(end - at) < quoted.size || !plw_same_bytes(at, quoted.data, quoted.size))
        return NULL;
    at = plw_skip_space(at + quoted.size);
    return *at == ':' ? plw_skip_space(at + 1) : NULL;
}

static const char *pass_container(const char *at, const char *end) {
    bool escaped;
    for (size_t depth = 0; at < end; at++) {
        if (*at == '"' && !(at = skip(at + 1, &escaped)))
            break;
        if (*at == '{' || *at == '[')
            depth++;
        else if ((*at == '}' || *at == ']') && --depth == 0)
            return at + 1;
    }
    return NULL;
}

/* As in the vector versions, a backslash outside a string also hides a quote or a backslash. */
static const char *find_member(const char *object, const char *end, plw_str quoted, bool is_whole) {
    bool in_string = false;
    size_t depth = 0;
    for (const char *at = object; at < end; at++) {
        if (in_string)
            at += plain_size(at);
        if (*at == '\\') {
            at += at[1] == '"' || at[1] == '\\';
        } else if (*at == '"') {
            in_string = !in_string;
            const char *value =
                in_string && depth == 1 ? plw_value_of_member(at, end, quoted) : NULL;
            if (value)
                return value;
        } else if (*at == '{' || *at == '[') {
            depth++;
        } else if ((*at == '}' || *at == ']') && --depth == 0 && !is_whole) {
            break;
        }
    }
    return NULL;
}

PLW_INLINE char *write_escape(char *out, unsigned char byte) {
    static const char letters[] = {['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
                                   ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't'};
    static const char hex[] = "0123456789abcdef";
    out[0] = '\\';
    out[1] = letters[byte];
    if (letters[byte])
        return out + 2;
    const char rest[] = {'u', '0', '0', hex[byte >> 4], hex[byte & 15]};
    memcpy(out + 1, rest, sizeof rest);
    return out + PLW_LONGEST_ESCAPE;
}

char *plw_escape_bytes(char *out, plw_str text) {
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (byte < ' ' || byte == '"' || byte == '\\')
            out = write_escape(out, byte);
        else
            *out++ = (char)byte;
    }
    return out;
}

static char *escape(char *out, plw_str text) {
    size_t done = 0;
    if (!is_utf8(text))
        return NULL;
    while (text.size - done >= WORD) {
        uint64_t word = plw_load_word(text.data + done);
        uint64_t marks = specials(word);
        plw_store_word(out, word);
        if (marks) {
            done += plw_zero_bytes(marks);
            out = write_escape(out + plw_zero_bytes(marks), (unsigned char)text.data[done++]);
        } else {
            done += WORD;
            out += WORD;
        }
    }
    return done < text.size ? plw_escape_bytes(out, (plw_str){text.data + done, text.size - done})
                            : out;
}

const plw_kernels plw_kernels_portable = {"portable", is_utf8,     copy,           skip,
                                          unescape,   find_member, pass_container, escape};
