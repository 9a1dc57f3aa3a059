#include "scan.h"

#include "plugwire/internal/memory.h"
#include "plugwire/internal/text.h"

#include <string.h>

const char plw_reason_too_large[] = "the text is larger than the size limit";
const char plw_reason_too_deep[] = "containers are nested deeper than the limit";
const char plw_reason_repeated[] = "this member's name is given twice";
const char plw_reason_memory[] = "out of memory";

void plw_read_in_place(plw_reader *reader, char *text, size_t size, plw_arena *arena) {
    *reader = (plw_reader){.start = text, .end = text + size, .arena = arena};
    reader->at = text;
}

bool plw_read_begin(plw_reader *reader, plw_str json, plw_arena *arena) {
    bool fits = json.size <= arena->max_size;
    char *copy = fits ? plw_arena_copy(arena, json) : NULL;
    if (!copy) {
        *reader = (plw_reader){.code = fits ? PLW_ERR_MEMORY : PLW_ERR_LIMIT,
                               .reason = fits ? plw_reason_memory : plw_reason_too_large};
        return false;
    }
    plw_read_in_place(reader, copy, json.size, arena);
    return true;
}

bool plw_read_end(plw_reader *reader) {
    plw_scan_space(reader);
    return reader->at == reader->end || plw_scan_unexpected(reader, "text follows the value");
}

plw_status plw_read_finish(plw_reader *reader, plw_str json, void *out, size_t out_size,
                           plw_error *err) {
    if (reader->code == PLW_OK && plw_read_end(reader))
        return PLW_OK;
    memset(out, 0, out_size);
    return plw_error_locate(err, reader->code, reader->reason, json, reader->offset);
}

bool plw_read_fail(plw_reader *reader, const char *at, plw_status code, const char *reason) {
    if (reader->code == PLW_OK) {
        reader->code = code;
        reader->reason = reason;
        reader->offset = (size_t)(at - reader->start);
    }
    return false;
}

bool plw_read_check(plw_reader *reader, const char *at, const plw_fault *fault) {
    return !fault || plw_read_fail(reader, at, fault->code, fault->reason);
}

bool plw_read_refuse(plw_reader *reader, plw_status code, const char *reason) {
    plw_raw value;
    return plw_scan_value(reader, &value) && plw_read_fail(reader, value.data, code, reason);
}

bool plw_scan_out_of_memory(plw_reader *reader) {
    return plw_read_fail(reader, reader->at, PLW_ERR_MEMORY, plw_reason_memory);
}

bool plw_scan_unexpected(plw_reader *reader, const char *expected) {
    const char *at = reader->at;
    if (at == reader->end)
        expected = "the text ends too early";
    else if (at[0] == '/' && (at[1] == '/' || at[1] == '*'))
        expected = "JSON has no comments";
    else if (strncmp(at, "NaN", 3) == 0 || strncmp(at, "Infinity", 8) == 0)
        expected = "JSON has no infinity and no NaN";
    else if (at[0] == '\'')
        expected = "JSON strings take double quotes";
    else if (strncmp(at, "\xEF\xBB\xBF", 3) == 0)
        expected = "a byte order mark is not JSON";
    else if (strncmp(at, "\xE2\x80\x9C", 3) == 0 || strncmp(at, "\xE2\x80\x9D", 3) == 0)
        expected = "JSON strings take straight quotes, not typographic ones";
    else if (strncmp(at, "\xC2\xA0", 2) == 0)
        expected = "a no-break space is not JSON white space";
    return plw_read_fail(reader, at, PLW_ERR_SYNTAX, expected);
}

int plw_read_peek(plw_reader *reader) {
    char first = plw_scan_space(reader);
    switch (first) {
    case '"':
        return PLW_STRING;
    case '{':
        return PLW_OBJECT;
    case '[':
        return PLW_ARRAY;
    case 't':
    case 'f':
        return PLW_BOOLEAN;
    case 'n':
        return PLW_NULL;
    default:
        return first == '-' || (first >= '0' && first <= '9') ? PLW_NUMBER : -1;
    }
}

bool plw_scan_string(plw_reader *reader, plw_str *body, bool *escaped) {
    char *first = reader->at + 1;
    char *at = first;
    *escaped = false;
    while (*at != '"') {
        unsigned char byte = (unsigned char)*at;
        uint32_t ignored;
        size_t size = 1;
        if (byte == '\\') {
            *escaped = true;
            size = plw_escape_decode(at, reader->end, &ignored);
            if (!size)
                return plw_read_fail(reader, at, PLW_ERR_SYNTAX, "a malformed escape");
        } else if (byte >= 0x80) {
            size = plw_utf8_decode(at, reader->end, &ignored);
            if (!size)
                return plw_read_fail(reader, at, PLW_ERR_SYNTAX, "not valid UTF-8");
        } else if (byte < 0x20) {
            reader->at = at;
            return plw_scan_unexpected(reader, "a control character must be escaped");
        }
        at += size;
    }
    *body = (plw_str){first, (size_t)(at - first)};
    reader->at = at + 1;
    return true;
}

plw_str plw_unescape(char *out, plw_str body) {
    const char *end = body.data + body.size;
    size_t size = 0;
    for (const char *at = body.data; at < end;) {
        if (*at == '\\') {
            uint32_t character = 0;
            at += plw_escape_decode(at, end, &character);
            size += plw_utf8_encode(out + size, character);
        } else {
            out[size++] = *at++;
        }
    }
    out[size] = '\0';
    return (plw_str){out, size};
}

static bool take_digits(char **at) {
    const char *first = *at;
    while (**at >= '0' && **at <= '9')
        ++*at;
    return *at != first;
}

bool plw_scan_number(plw_reader *reader, plw_str *number) {
    char *whole = reader->at + (*reader->at == '-');
    char *at = whole;
    bool well_formed = take_digits(&at);
    if (*whole == '0' && at - whole > 1)
        return plw_read_fail(reader, reader->at, PLW_ERR_SYNTAX, "a number has a leading zero");
    if (well_formed && *at == '.') {
        at++;
        well_formed = take_digits(&at);
    }
    if (well_formed && (*at == 'e' || *at == 'E')) {
        at += at[1] == '+' || at[1] == '-' ? 2 : 1;
        well_formed = take_digits(&at);
    }
    if (!well_formed)
        return plw_read_fail(reader, reader->at, PLW_ERR_SYNTAX, "a malformed number");
    *number = (plw_str){reader->at, (size_t)(at - reader->at)};
    reader->at = at;
    return true;
}

static bool scan_word(plw_reader *reader) {
    static const plw_str words[] = {PLW_STR_INIT("true"), PLW_STR_INIT("false"),
                                    PLW_STR_INIT("null")};
    for (size_t i = 0; i < sizeof words / sizeof *words; i++) {
        if (strncmp(reader->at, words[i].data, words[i].size) == 0) {
            reader->at += words[i].size;
            return true;
        }
    }
    return plw_scan_unexpected(reader, "expected a value");
}

static bool scan_array(plw_reader *reader) {
    plw_array array;
    plw_raw item;
    PLW_TRY(plw_read_array(reader, &array));
    while (plw_read_item(reader, &array))
        PLW_TRY(plw_scan_value(reader, &item));
    return plw_read_array_end(reader, &array, NULL);
}

static bool scan_object(plw_reader *reader) {
    plw_object object;
    plw_raw member;
    PLW_TRY(plw_read_object(reader, &object, NULL, NULL));
    while (plw_read_member(reader, &object) != PLW_MEMBER_END)
        PLW_TRY(plw_scan_value(reader, &member));
    return plw_read_object_end(reader, &object);
}

bool plw_scan_value(plw_reader *reader, plw_raw *value) {
    int kind = plw_read_peek(reader);
    const char *first = reader->at;
    bool escaped;
    bool scanned = kind == PLW_STRING   ? plw_scan_string(reader, value, &escaped)
                   : kind == PLW_NUMBER ? plw_scan_number(reader, value)
                   : kind == PLW_ARRAY  ? scan_array(reader)
                   : kind == PLW_OBJECT ? scan_object(reader)
                                        : scan_word(reader);
    *value = (plw_raw){first, (size_t)(reader->at - first)};
    return scanned;
}
