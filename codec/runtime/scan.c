#include "scan.h"

#include "allocate.h"

#include "plugwire/internal/text.h"

#include <string.h>

/* Real unions have a text passed a few times, which is cheaper than keeping verdicts. */
#define FREE_PASSES 8
#define FREE_BYTES 4096

const char plw_reason_too_large[] = "the text is larger than the size limit";
const char plw_reason_too_deep[] = "containers are nested deeper than the limit";
const char plw_reason_repeated[] = "this member's name is given twice";
const char plw_reason_memory[] = "out of memory";

static const char *never_skip(const char *body, bool *escaped) {
    (void)body, (void)escaped;
    return NULL;
}

static plw_string_ends never_unescape(char *body, const plw_copy *text) {
    (void)body, (void)text;
    return (plw_string_ends){0};
}

static const char *never_find(const char *object, const char *end, plw_str quoted, bool is_whole) {
    (void)object, (void)end, (void)quoted, (void)is_whole;
    return NULL;
}

/* For a text that is known to have a malformed string. */
static const plw_kernels no_kernels = {
    .skip = never_skip, .unescape = never_unescape, .find_member = never_find};

void plw_scan_carefully(plw_reader *reader) {
    size_t offset = (size_t)(reader->at - reader->text.start);
    if (reader->kernels != &no_kernels)
        memmove(reader->at, reader->text.original + offset,
                (size_t)(reader->text.end - reader->at));
    reader->kernels = &no_kernels;
}

/* Member by member, since zeroing the whole first would cost as much as a short message. */
PLW_INLINE void start_reading(plw_reader *reader, char *copy, plw_str json, plw_arena *arena) {
    reader->at = copy;
    reader->text = (plw_copy){copy, copy + json.size, json.data};
    reader->kernels = plw_kernels_in_use;
    reader->arena = arena;
    reader->children = reader->first_children;
    reader->child_capacity = PLW_FIRST_CHILDREN;
    reader->credit = FREE_PASSES * (int64_t)json.size + FREE_BYTES;
    reader->max_depth = arena->max_depth;
    memset(&reader->depth, 0, offsetof(plw_reader, reason) - offsetof(plw_reader, depth));
}

PLW_INLINE void aim_map(plw_reader *reader) {
    static const uint64_t all_stops = UINT64_MAX;
    bool has_map = reader->map.size > 0;

    reader->map_mask = has_map ? UINTPTR_MAX : 0;
    reader->map_base = has_map ? (uintptr_t)reader->map.stops - (uintptr_t)reader->text.start / 8
                               : (uintptr_t)&all_stops;
}

void plw_aim_map(plw_reader *reader) {
    aim_map(reader);
}

void plw_read_in_place(plw_reader *reader, char *text, size_t size, plw_arena *arena) {
    memset(text + size, 0, 1 + PLW_PADDING);
    start_reading(reader, text, (plw_str){text, size}, arena);
    reader->map.size = 0;
    aim_map(reader);
    if (!reader->kernels->is_utf8((plw_str){text, size}))
        reader->kernels = &no_kernels;
}

PLW_NOINLINE static bool cannot_begin(plw_reader *reader, plw_status code, const char *reason) {
    memset(reader, 0, offsetof(plw_reader, short_map));
    reader->code = code;
    reader->reason = reason;
    return false;
}

PLW_INLINE bool begin_in(char *copy, uint64_t *stops, plw_reader *reader, plw_str json,
                         plw_arena *arena) {
    start_reading(reader, copy, json, arena);
    reader->map.stops = stops;
    if (!reader->kernels->copy(copy, json, &reader->map))
        reader->kernels = &no_kernels;
    aim_map(reader);
    return true;
}

/* A long text's map lies behind its copy. An arena with a limit keeps that room for the value. */
PLW_NOINLINE static bool begin_slowly(plw_reader *reader, plw_str json, plw_arena *arena) {
    size_t size = json.size + 1 + PLW_PADDING;
    bool is_short = json.size < PLW_SHORT_TEXT;
    uint64_t *stops = is_short ? reader->short_map : NULL;
    bool maps = !is_short && arena->max_heap == SIZE_MAX;
    size_t words = (size + sizeof *stops - 1) / sizeof *stops;
    char *copy =
        plw_arena_alloc(arena, maps ? (words + PLW_MAP_WORDS(json.size)) * sizeof *stops : size);
    return copy ? begin_in(copy, maps ? (uint64_t *)copy + words : stops, reader, json, arena)
                : cannot_begin(reader, PLW_ERR_MEMORY, plw_reason_memory);
}

bool plw_read_begin(plw_reader *reader, plw_str json, plw_arena *arena) {
    if (json.size > arena->max_size)
        return cannot_begin(reader, PLW_ERR_LIMIT, plw_reason_too_large);
    char *copy =
        json.size < PLW_SHORT_TEXT ? plw_arena_take(arena, json.size + 1 + PLW_PADDING) : NULL;
    return copy ? begin_in(copy, reader->short_map, reader, json, arena)
                : begin_slowly(reader, json, arena);
}

bool plw_read_end(plw_reader *reader) {
    plw_scan_space(reader);
    return reader->at == reader->text.end || plw_scan_unexpected(reader, "text follows the value");
}

/* A tag that was guessed behind a syntax error may be none, and so may have caused the error. */
static void doubt_the_guess(plw_reader *reader) {
    plw_status code = reader->code;
    const char *reason = reader->reason;
    size_t offset = reader->offset;
    plw_raw whole;
    size_t size = (size_t)(reader->text.end - reader->text.start);
    reader->at = memcpy((char *)reader->text.start, reader->text.original, size);
    reader->depth = 0;
    reader->child_count = 0;
    reader->code = PLW_OK;
    bool is_well_formed = plw_read_raw(reader, &whole) && plw_read_end(reader);
    if (is_well_formed || reader->text.start + reader->offset >= reader->guessed) {
        reader->code = code;
        reader->reason = reason;
        reader->offset = offset;
    }
}

plw_status plw_read_finish(plw_reader *reader, plw_str json, void *out, size_t out_size,
                           plw_error *err) {
    if (reader->code == PLW_OK && plw_read_end(reader))
        return PLW_OK;
    if (reader->guessed && reader->code != PLW_ERR_MEMORY)
        doubt_the_guess(reader);
    memset(out, 0, out_size);
    return plw_error_locate(err, reader->code, reader->reason, json, reader->offset);
}

bool plw_read_fail(plw_reader *reader, const char *at, plw_status code, const char *reason) {
    if (reader->code == PLW_OK) {
        reader->code = code;
        reader->reason = reason;
        reader->offset = (size_t)(at - reader->text.start);
    }
    return false;
}

bool plw_read_check(plw_reader *reader, const char *at, const plw_fault *fault) {
    return !fault || plw_read_fail(reader, at, fault->code, fault->reason);
}

bool plw_read_refuse(plw_reader *reader, plw_status code, const char *reason) {
    plw_raw value;
    return plw_read_raw(reader, &value) && plw_read_fail(reader, value.data, code, reason);
}

bool plw_scan_out_of_memory(plw_reader *reader) {
    return plw_read_fail(reader, reader->at, PLW_ERR_MEMORY, plw_reason_memory);
}

bool plw_scan_unexpected(plw_reader *reader, const char *expected) {
    const char *at = reader->at;
    if (at == reader->text.end)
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
    return plw_kind_of_first(plw_scan_space(reader));
}

PLW_NOINLINE static bool scan_bytes(plw_reader *reader, plw_str *body, bool *escaped) {
    char *first = reader->at + 1;
    char *at = first;
    *escaped = false;
    while (*at != '"') {
        unsigned char byte = (unsigned char)*at;
        uint32_t ignored;
        size_t size = 1;
        if (byte == '\\') {
            *escaped = true;
            size = plw_escape_decode(at, reader->text.end, &ignored);
            if (!size)
                return plw_read_fail(reader, at, PLW_ERR_SYNTAX, "a malformed escape");
        } else if (byte >= 0x80) {
            size = plw_utf8_decode(at, reader->text.end, &ignored);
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

bool plw_scan_string(plw_reader *reader, plw_str *body, bool *escaped) {
    *escaped = false;
    const char *quote = plw_skip_mapped(reader, reader->at + 1);
    if (*quote != '"')
        quote = reader->kernels->skip(quote, escaped);
    if (!quote)
        return scan_bytes(reader, body, escaped);
    *body = (plw_str){reader->at + 1, (size_t)(quote - reader->at - 1)};
    reader->at = (char *)quote + 1;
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

bool plw_scan_name(plw_reader *reader, plw_str *name, plw_raw *spelling) {
    const char *quote = reader->at;
    bool escaped;
    if (*quote != '"')
        return plw_scan_unexpected(reader, "expected a member's name in double quotes");
    PLW_TRY(plw_scan_string(reader, name, &escaped));
    *spelling = (plw_raw){quote, (size_t)(reader->at - quote)};
    if (escaped) {
        /* Not in place: the name may lie inside a value that keeps its bytes. */
        char *unescaped = plw_read_box(reader, name->size + PLW_SHORT_NAME);
        PLW_TRY(unescaped);
        *name = plw_unescape(unescaped, *name);
    }
    if (plw_scan_space(reader) != ':')
        return plw_scan_unexpected(reader, "expected ':'");
    reader->at++;
    plw_scan_space(reader);
    return true;
}

bool plw_scan_trailing_comma(plw_reader *reader) {
    const char *comma = reader->at;
    while (*comma != ',')
        comma--;
    return plw_read_fail(reader, comma, PLW_ERR_SYNTAX, "JSON has no trailing commas");
}

static bool scan_word(plw_reader *reader) {
    plw_str word = *reader->at == 't'   ? PLW_STR("true")
                   : *reader->at == 'f' ? PLW_STR("false")
                                        : PLW_STR("null");
    if (!plw_stands_at(reader, reader->at, word))
        return plw_scan_unexpected(reader, "expected a value");
    reader->at += word.size;
    return true;
}

static bool scan_array(plw_reader *reader) {
    plw_container array;
    plw_raw item;
    PLW_TRY(plw_read_array(reader, &array));
    while (plw_read_item(reader, &array))
        PLW_TRY(plw_read_raw(reader, &item));
    return plw_read_container_end(reader, &array);
}

static bool scan_object(plw_reader *reader) {
    plw_container object;
    plw_raw member;
    PLW_TRY(plw_read_object(reader, &object));
    while (plw_read_member(reader, &object))
        PLW_TRY(plw_read_raw(reader, &member));
    return plw_read_container_end(reader, &object);
}

bool plw_read_raw(plw_reader *reader, plw_raw *value) {
    char next = plw_scan_space(reader);
    const char *first = reader->at;
    bool escaped;
    bool scanned = next == '"'   ? plw_scan_string(reader, value, &escaped)
                   : next == '{' ? scan_object(reader)
                   : next == '[' ? scan_array(reader)
                   : next == '-' || (next >= '0' && next <= '9') ? plw_scan_number(reader, value)
                                                                 : scan_word(reader);
    *value = (plw_raw){first, (size_t)(reader->at - first)};
    return scanned;
}
