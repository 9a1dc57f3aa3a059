#include "roo/json_syntax.h"

#include <string.h>

#define DIGITS "0123456789"

typedef struct scanner {
    const char *at;
    const char *end;
    char *closers; /* Of the open containers. */
    size_t depth;
    const char *reason;
    const char *from; /* The fault runs from here to `at`. */
} scanner;

static bool sees(const scanner *scan, const char *characters) {
    return scan->at < scan->end && *scan->at && strchr(characters, *scan->at);
}

static bool take(scanner *scan, const char *characters) {
    bool found = sees(scan, characters);
    scan->at += found;
    return found;
}

static bool take_run(scanner *scan, const char *characters) {
    const char *start = scan->at;
    while (take(scan, characters)) {
    }
    return scan->at > start;
}

static void skip_space(scanner *scan) {
    take_run(scan, " \t\r\n");
}

static void skip_character(scanner *scan) {
    scan->at += scan->at < scan->end;
    while (scan->at < scan->end && (*scan->at & 0xC0) == 0x80)
        scan->at++;
}

static bool at_word_end(const scanner *scan) {
    return scan->at == scan->end || sees(scan, " \t\r\n{}[],:\"/");
}

static void skip_word(scanner *scan) {
    while (!at_word_end(scan))
        scan->at++;
}

static bool fail(scanner *scan, const char *from, const char *reason) {
    scan->from = from;
    scan->reason = reason;
    return false;
}

static bool take_escape(scanner *scan) {
    const char *start = scan->at++;
    if (take(scan, "\"\\/bfnrt"))
        return true;
    if (!take(scan, "u")) {
        if (!sees(scan, "\r\n"))
            skip_character(scan);
        return fail(scan, start, "there is no such escape");
    }
    for (int i = 0; i < 4; i++)
        if (!take(scan, DIGITS "abcdefABCDEF"))
            return fail(scan, start, "\\u needs four hexadecimal digits");
    return true;
}

static bool take_string(scanner *scan) {
    const char *start = scan->at++;
    while (scan->at < scan->end && *scan->at != '"') {
        if (*scan->at == '\\') {
            if (!take_escape(scan))
                return false;
        } else if ((unsigned char)*scan->at >= ' ') {
            scan->at++;
        } else if (sees(scan, "\r\n")) {
            break;
        } else {
            return fail(scan, scan->at++, "a control character in a string needs an escape");
        }
    }
    return take(scan, "\"") || fail(scan, start, "the string is not closed");
}

static bool skip_comment(scanner *scan) {
    if (scan->end - scan->at < 2 || scan->at[0] != '/' ||
        (scan->at[1] != '/' && scan->at[1] != '*'))
        return false;
    const char *body = scan->at += 2;
    bool is_block = body[-1] == '*';
    while (scan->at < scan->end &&
           (is_block ? scan->at - body < 2 || memcmp(scan->at - 2, "*/", 2) != 0
                     : !sees(scan, "\r\n")))
        scan->at++;
    return true;
}

/* Blames the whole of the next token. */
static bool unexpected(scanner *scan, const char *reason) {
    const char *start = scan->at;
    if (start == scan->end)
        reason = scan->depth ? "the text ends too early" : reason;
    else if (skip_comment(scan))
        reason = "JSON has no comments";
    else if (*start == '"')
        take_string(scan);
    else if (at_word_end(scan))
        scan->at++;
    else
        skip_word(scan);
    return fail(scan, start, reason);
}

static bool take_number(scanner *scan) {
    take(scan, "-");
    if (!take(scan, "0") && !take_run(scan, DIGITS))
        return false;
    if (take(scan, ".") && !take_run(scan, DIGITS))
        return false;
    if (!take(scan, "eE"))
        return true;
    take(scan, "+-");
    return take_run(scan, DIGITS);
}

static bool take_scalar(scanner *scan) {
    const char *start = scan->at;
    if (sees(scan, "\""))
        return take_string(scan);
    bool is_number = sees(scan, "-" DIGITS);
    if (is_number && take_number(scan) && at_word_end(scan))
        return true;
    skip_word(scan);
    plw_str word = {start, (size_t)(scan->at - start)};
    if (plw_str_equal(word, PLW_STR("true")) || plw_str_equal(word, PLW_STR("false")) ||
        plw_str_equal(word, PLW_STR("null")))
        return true;
    scan->at = start;
    return unexpected(scan, is_number ? "the number is malformed" : "expected a value");
}

static bool sees_closer(const scanner *scan) {
    return scan->at < scan->end && *scan->at == scan->closers[scan->depth - 1];
}

/* Up to where the container's next value begins. */
static bool begin_item(scanner *scan) {
    if (scan->closers[scan->depth - 1] == ']')
        return true;
    if (!sees(scan, "\""))
        return unexpected(scan, "expected a name in double quotes");
    if (!take_string(scan))
        return false;
    skip_space(scan);
    return take(scan, ":") || unexpected(scan, "expected a colon");
}

/* After a value. False if no other follows, for a good reason or a bad one. */
static bool go_on(scanner *scan) {
    for (skip_space(scan); scan->depth && sees_closer(scan); skip_space(scan)) {
        scan->at++;
        scan->depth--;
    }
    if (!scan->depth)
        return scan->at < scan->end && unexpected(scan, "expected the end of the text");
    const char *comma = scan->at;
    if (!take(scan, ","))
        return unexpected(scan, scan->closers[scan->depth - 1] == ']' ? "expected a comma or ]"
                                                                      : "expected a comma or }");
    skip_space(scan);
    if (!sees_closer(scan))
        return begin_item(scan);
    scan->at = comma + 1;
    return fail(scan, comma, "JSON has no trailing commas");
}

static bool step(scanner *scan) {
    skip_space(scan);
    if (!sees(scan, "[{"))
        return take_scalar(scan) && go_on(scan);
    scan->closers[scan->depth++] = *scan->at++ == '[' ? ']' : '}';
    skip_space(scan);
    return sees_closer(scan) ? go_on(scan) : begin_item(scan);
}

static void locate(plw_str text, const char *place, uint64_t *line, uint64_t *character) {
    *line = 1;
    *character = 0;
    for (const char *at = text.data; at < place; at++) {
        unsigned char byte = (unsigned char)*at;
        if (byte == '\n' || (byte == '\r' && (at + 1 == text.data + text.size || at[1] != '\n'))) {
            ++*line;
            *character = 0;
        } else if ((byte & 0xC0) != 0x80) {
            *character += byte >= 0xF0 ? 2 : 1;
        }
    }
}

bool plw_roo_find_syntax_fault(syntax_fault *out, plw_str text, plw_arena *arena) {
    scanner scan = {.at = text.data,
                    .end = text.data + text.size,
                    .closers = plw_arena_alloc(arena, text.size + 1)};
    if (!scan.closers)
        return false;
    if (text.size >= 3 && memcmp(text.data, "\xEF\xBB\xBF", 3) == 0)
        scan.at += 3;
    while (step(&scan)) {
    }
    *out = (syntax_fault){.reason = scan.reason};
    if (scan.reason) {
        locate(text, scan.from, &out->range.startLine, &out->range.startCharacter);
        locate(text, scan.at, &out->range.endLine, &out->range.endCharacter);
    }
    return true;
}
