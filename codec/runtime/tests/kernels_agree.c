#include "kernels_agree.h"

#include "plugwire/internal/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Beyond the longest text that is short. */
#define LONGEST 600
/* The vector kernels check so many bytes in one round. */
#define STRETCH 4096
#define COUNT(array) (sizeof(array) / sizeof *(array))

static size_t random_below(size_t limit) {
    static uint64_t state = 1;
    state = state * UINT64_C(6364136223846793005) + 1;
    return (size_t)(state >> 33) % limit;
}

/* `size` bytes that end at an unreadable page, or start behind one. Each slot has its own. */
static char *guarded(size_t slot, size_t size, bool at_start) {
    static char *pages[2];
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    size_t room = 3 * page;
    if (!pages[slot]) {
        int zeros = open("/dev/zero", O_RDONLY);
        char *all = mmap(NULL, room + 2 * page, PROT_NONE, MAP_PRIVATE, zeros, 0);
        if (all == MAP_FAILED || mprotect(all + page, room, PROT_READ | PROT_WRITE) != 0)
            abort();
        close(zeros);
        pages[slot] = all + page;
    }
    return pages[slot] + (at_start ? 0 : room - size);
}

static plw_str exposed(const char *bytes, size_t size) {
    return (plw_str){memcpy(guarded(0, size, random_below(4) == 0), bytes, size), size};
}

static const char *differs(const char *what, plw_str text) {
    fprintf(stderr, "%s differs on", what);
    for (size_t i = 0; i < text.size; i++)
        fprintf(stderr, " %02x", (unsigned char)text.data[i]);
    fputc('\n', stderr);
    return what;
}

static bool is_utf8(plw_str text) {
    uint32_t ignored;
    size_t size = 1;
    for (size_t at = 0; at < text.size && size; at += size)
        size = plw_utf8_decode(text.data + at, text.data + text.size, &ignored);
    return size > 0;
}

/* Of the last copy. */
static uint64_t stops_of_map[PLW_MAP_WORDS(1 << 16)];
static plw_string_map map = {.stops = stops_of_map};

/* Whole and cut characters at each place around the end of a stretch. */
static const char *long_utf8_agrees(const plw_kernels *kernels) {
    static const char plug[] = "\xF0\x9F\x94\x8C";
    static char bytes[2 * STRETCH + 200];
    for (size_t i = 0; i < 2000; i++) {
        size_t at = STRETCH * (1 + random_below(2)) - 5 + random_below(8);
        size_t skipped = random_below(4) == 0;
        memset(bytes, 'a', sizeof bytes);
        memcpy(bytes + at, plug + skipped, 1 + random_below(4 - skipped));
        plw_str text = exposed(bytes, at + random_below(200 - 3));
        char *copy = guarded(1, text.size + 1 + PLW_PADDING, false);
        bool expected = is_utf8(text);
        if (kernels->is_utf8(text) != expected || kernels->copy(copy, text, &map) != expected ||
            memcmp(copy, bytes, text.size) != 0)
            return differs("a long text", (plw_str){bytes + at, text.size - at});
    }
    return NULL;
}

const char *utf8_agrees(const plw_kernels *kernels) {
    static const unsigned char edges[] = {0x7F, 0x80, 0x8F, 0x90, 0x9F,
                                          0xA0, 0xBF, 0xC2, 0xE1, 0xF1};
    static const unsigned char later[] = {'a', 0x80, 0xBF, 0xC2};
    const size_t tails = COUNT(edges) * COUNT(later) * COUNT(later);
    char bytes[140];
    for (size_t i = 0; i < 0x81 * tails; i++) {
        /* At the start, across the end of a block or of half of one, and perhaps cut off. */
        size_t at = random_below(5) * 32;
        at -= at ? random_below(5) : 0;
        memset(bytes, 'a', sizeof bytes);
        bytes[at] = (char)(0x7F + i / tails);
        bytes[at + 1] = (char)edges[i % COUNT(edges)];
        bytes[at + 2] = (char)later[i / COUNT(edges) % COUNT(later)];
        bytes[at + 3] = (char)later[i / COUNT(edges) / COUNT(later) % COUNT(later)];
        const size_t sizes[] = {at + 1 + random_below(4), sizeof bytes};
        for (size_t k = 0; k < COUNT(sizes); k++) {
            plw_str text = exposed(bytes, sizes[k]);
            if (kernels->is_utf8(text) != is_utf8(text))
                return differs("is_utf8", text);
            /* An escape in front moves the text to the loop that escapes. */
            if (at && random_below(2))
                *(char *)text.data = '\n';
            char *out = guarded(1, text.size * PLW_LONGEST_ESCAPE + 2 * PLW_PADDING, false);
            if ((kernels->escape(out, text) != NULL) != is_utf8(text))
                return differs("escape", text);
        }
    }
    return long_utf8_agrees(kernels);
}

/* Of the pieces, the last `rare` are left out of most texts. */
static plw_str random_text(const char *const *pieces, size_t count, size_t rare) {
    char bytes[LONGEST + 16];
    size_t wanted = random_below(random_below(2) ? LONGEST : 70);
    size_t plain_share = random_below(3) * 49;
    size_t size = 0;
    count -= random_below(3) ? rare : 0;
    while (size < wanted) {
        const char *piece = random_below(100) < plain_share ? "x" : pieces[random_below(count)];
        /* The empty piece stands for a NUL. */
        do
            bytes[size++] = *piece;
        while (*piece && *++piece);
    }
    return exposed(bytes, size);
}

static char *padded_copy(const plw_kernels *kernels, plw_str text, bool *said_utf8) {
    char *copy = guarded(1, text.size + 1 + PLW_PADDING, false);
    memset(copy, '"', text.size + 1 + PLW_PADDING);
    map.size = SIZE_MAX;
    map.stops = text.size < PLW_SHORT_TEXT || text.size % 2 ? stops_of_map : NULL;
    memset(stops_of_map, 0x55, PLW_MAP_WORDS(text.size) * sizeof *stops_of_map);
    *said_utf8 = kernels->copy(copy, text, &map);
    return copy;
}

static bool is_mapped_rightly(const char *copy, plw_str text) {
    if (map.size == 0)
        return true;
    if (map.size != text.size || !is_utf8(text))
        return false;
    for (size_t at = 0; at <= text.size; at++) {
        bool stops = copy[at] == '"' || copy[at] == '\\' || (unsigned char)copy[at] < ' ';
        if (stops != (map.stops[at / 64] >> at % 64 & 1))
            return false;
    }
    return true;
}

/* The place of the closing quote, or SIZE_MAX. */
static size_t unescape(plw_str text, char *out, size_t *size) {
    for (size_t at = 0; at < text.size && (unsigned char)text.data[at] >= ' ';) {
        uint32_t character;
        if (text.data[at] == '"')
            return at;
        if (text.data[at] != '\\') {
            out[(*size)++] = text.data[at++];
            continue;
        }
        size_t taken = plw_escape_decode(text.data + at, text.data + text.size, &character);
        if (!taken)
            break;
        *size += plw_utf8_encode(out + *size, character);
        at += taken;
    }
    return SIZE_MAX;
}

static const char *reading_agrees(const plw_kernels *kernels, plw_str text) {
    static const char zeros[1 + PLW_PADDING];
    char expected[LONGEST + 16];
    size_t size = 0;
    bool said_utf8;
    bool escaped = false;
    char *copy = padded_copy(kernels, text, &said_utf8);
    if (said_utf8 != is_utf8(text) || memcmp(copy, text.data, text.size) != 0 ||
        memcmp(copy + text.size, zeros, sizeof zeros) != 0)
        return differs("copy", text);
    if (!is_mapped_rightly(copy, text))
        return differs("the map", text);

    size_t quote = unescape(text, expected, &size);
    bool sound = quote != SIZE_MAX;
    if (kernels->skip(copy, &escaped) != (sound ? copy + quote : NULL) ||
        (sound && escaped != (size != quote)))
        return differs("skip", text);

    plw_string_ends ends = kernels->unescape(copy, &(plw_copy){copy, copy + text.size, text.data});
    if (ends.quote != (sound ? copy + quote : NULL))
        return differs("unescape", text);
    bool whole = !sound || (ends.characters == copy + size && !memcmp(copy, expected, size) &&
                            !memcmp(copy + quote, text.data + quote, text.size - quote) &&
                            !memcmp(copy + text.size, zeros, sizeof zeros));
    return whole ? NULL : differs("unescape's text", text);
}

static const char *writing_agrees(const plw_kernels *kernels, plw_str text) {
    static const char meanings[] = "\"\\\b\f\n\r\t";
    char expected[(LONGEST + 16) * PLW_LONGEST_ESCAPE];
    char *at = expected;
    for (size_t i = 0; i < text.size; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        const char *known = byte ? strchr(meanings, byte) : NULL;
        if (known)
            at += sprintf(at, "\\%c", "\"\\bfnrt"[known - meanings]);
        else if (byte < ' ')
            at += sprintf(at, "\\u%04x", byte);
        else
            *at++ = (char)byte;
    }
    char *out = guarded(1, text.size * PLW_LONGEST_ESCAPE + 2 * PLW_PADDING, false);
    size_t size = (size_t)(at - expected);
    char *end = kernels->escape(out, text);
    bool same = is_utf8(text) ? end == out + size && !memcmp(out, expected, size) : !end;
    return same ? NULL : differs("escape", text);
}

static const char *each_byte_agrees(const plw_kernels *kernels) {
    const char *fault = NULL;
    for (int byte = 0; byte < 256 && !fault; byte++) {
        const char escaped[] = {'\\', 'n', '\\', (char)byte, 'a', '"'};
        const char plain[] = {'\\', 'n', (char)byte, 'a', '"'};
        fault = reading_agrees(kernels, exposed(escaped, sizeof escaped));
        fault = fault ? fault : reading_agrees(kernels, exposed(plain, sizeof plain));
        fault = fault ? fault : writing_agrees(kernels, exposed(plain, sizeof plain));
    }
    return fault;
}

const char *strings_agree(const plw_kernels *kernels, int rounds) {
    static const char *const spelt[] = {"\\n",      "\\t",
                                        "\\\\",     "\\\\",
                                        "\\\"",     "\\/",
                                        "\\r",      "\\b",
                                        "\\f",      "u",
                                        "n",        "\x7F",
                                        "\xC3\xA9", "\xF0\x9F\x94\x8C",
                                        "\\u00e9",  "\\u0000",
                                        "\\u0022",  "\\ud83d\\udd0c",
                                        "\\ud83d",  "\\uDD0C",
                                        "\"",       "\\",
                                        "\\u12",    "\\x",
                                        "\x1F",     "",
                                        "\xC3",     "\\\xC3\xA9"};
    static const char *const meant[] = {"\n",   "\t",   "\\",           "\"",
                                        "/",    "\r",   "\b",           "\f",
                                        " ",    "\x7F", "\xE4\xB8\xAD", "\xF0\x9F\x94\x8C",
                                        "",     "\x0B", "\x0F",         "\x10",
                                        "\x1A", "\x1F", "\xE4\xB8"};
    const char *fault = each_byte_agrees(kernels);
    for (int i = 0; i < rounds && !fault; i++) {
        plw_str text = random_text(spelt, COUNT(spelt), 8);
        if (text.size && random_below(8))
            ((char *)text.data)[text.size - 1 - random_below(text.size < 40 ? text.size : 40)] =
                '"';
        fault = reading_agrees(kernels, text);
        if (!fault)
            fault = writing_agrees(kernels, random_text(meant, COUNT(meant), 7));
    }
    return fault;
}

static size_t find_member(plw_str text, bool is_whole) {
    bool in_string = false;
    bool escaped = false;
    int depth = 0;
    for (size_t at = 0; at < text.size; at++) {
        char byte = text.data[at];
        in_string ^= byte == '"' && !escaped;
        if (in_string && !escaped && depth == 1 && !strncmp(text.data + at, "\"k\"", 3)) {
            size_t colon = at + 3 + strspn(text.data + at + 3, " ");
            if (text.data[colon] == ':')
                return colon + 1 + strspn(text.data + colon + 1, " ");
        }
        escaped = byte == '\\' && !escaped;
        depth += in_string ? 0 : (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
        if (depth == 0 && !is_whole)
            break;
    }
    return SIZE_MAX;
}

/* 0 if it never ends, and SIZE_MAX if a stray backslash leaves that open. */
static size_t container_size(plw_str text) {
    bool in_string = false;
    int depth = 0;
    for (size_t at = 0; at < text.size; at++) {
        char byte = text.data[at];
        if (byte == '\\' && (!in_string || (text.data[++at] != '"' && text.data[at] != '\\')))
            return SIZE_MAX;
        in_string ^= byte == '"';
        depth += in_string ? 0 : (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
        if (depth == 0)
            return at + 1;
    }
    return 0;
}

/* Even on malformed text, or the errors would depend on the processor. */
const char *members_agree(const plw_kernels *kernels, int rounds) {
    static const char *const pieces[] = {"{",
                                         "[",
                                         "[",
                                         "}",
                                         "]",
                                         "\"k\":",
                                         "\"k\" : ",
                                         "\"k\",",
                                         "\"kk\":",
                                         "\"{[\"",
                                         "\"\\\"k\\\":}\"",
                                         "\"\\\\\"",
                                         " ",
                                         "\"",
                                         "\\",
                                         "k"};
    for (int i = 0; i < rounds; i++) {
        bool ignored;
        plw_str text = random_text(pieces, COUNT(pieces), 3);
        if (text.size == 0)
            continue;
        *(char *)text.data = '{';
        const char *copy = padded_copy(kernels, text, &ignored);
        bool is_whole = i % 2;
        size_t at = find_member((plw_str){copy, text.size}, is_whole);
        if (kernels->find_member(copy, copy + text.size, PLW_STR("\"k\""), is_whole) !=
            (at == SIZE_MAX ? NULL : copy + at))
            return differs("find_member", text);
        const char *end = kernels->pass_container(copy, copy + text.size);
        size_t size = container_size((plw_str){copy, text.size});
        if (end > copy + text.size || (size != SIZE_MAX && end != (size ? copy + size : NULL)))
            return differs("pass_container", text);
    }
    return NULL;
}
