#include "plugwire/internal/writer.h"

#include "allocate.h"
#include "decoding.h"
#include "kernel_parts.h"

#include "plugwire/internal/number.h"
#include "plugwire/internal/text.h"

#include <math.h>
#include <string.h>

#define FIRST_CAPACITY 2048
/* What is taken beyond the need, while the text can grow in place. */
#define AHEAD 16384
/* Behind the limit: the NUL, and what wide stores and loads reach. */
#define SLACK (2 * PLW_PADDING)
/* A long string is escaped in parts, since each needs room for the worst case. */
#define LONGEST_PART 8192

static size_t written(const plw_writer *writer) {
    return (size_t)(writer->at - writer->text);
}

static size_t room(const plw_writer *writer) {
    return (size_t)(writer->limit - writer->at);
}

PLW_INLINE void use_memory(plw_writer *writer, char *text, size_t size, size_t capacity) {
    size_t most = writer->arena->max_size;
    writer->text = text;
    writer->at = text + size;
    writer->limit = text + (capacity - SLACK < most ? capacity - SLACK : most);
    writer->capacity = capacity;
}

void plw_write_begin(plw_writer *writer, plw_arena *arena) {
    static const char no_memory_yet[1];
    char *text = plw_arena_take(arena, FIRST_CAPACITY);
    writer->arena = arena;
    writer->depth = writer->guards = 0;
    writer->code = PLW_OK;
    if (text) {
        use_memory(writer, text, 0, FIRST_CAPACITY);
    } else {
        writer->text = writer->at = writer->limit = (char *)no_memory_yet;
        writer->capacity = 0;
    }
}

static bool fail_at(plw_writer *writer, size_t offset, plw_status code, const char *reason) {
    if (writer->code == PLW_OK) {
        writer->code = code;
        writer->reason = reason;
        writer->offset = offset;
    }
    return false;
}

bool plw_write_fail(plw_writer *writer, plw_status code, const char *reason) {
    return fail_at(writer, written(writer), code, reason);
}

static bool check(plw_writer *writer, const plw_fault *fault) {
    return !fault || plw_write_fail(writer, fault->code, fault->reason);
}

PLW_NOINLINE static plw_status report(const plw_writer *writer, plw_str *json, plw_error *err) {
    plw_str text = {writer->text, written(writer)};
    *json = (plw_str){0};
    plw_error_locate(err, writer->code, writer->reason, text, writer->offset);
    if (err)
        err->offset = PLW_NO_OFFSET;
    return writer->code;
}

plw_status plw_write_finish(plw_writer *writer, plw_str *json, plw_error *err) {
    if (writer->code != PLW_OK || (writer->capacity == 0 && !plw_write_enlarge(writer, 0)))
        return report(writer, json, err);
    json->data = writer->text;
    json->size = written(writer);
    plw_arena_shorten(writer->arena, writer->text + writer->capacity, writer->at + 1);
    *writer->at = '\0';
    return PLW_OK;
}

/* False if the limit or the arena forbids it, which is not an error yet. */
static bool try_enlarging(plw_writer *writer, size_t more) {
    size_t size = written(writer);
    PLW_TRY(more <= writer->arena->max_size - size && more < SIZE_MAX / 4 - size);
    /* No doubling in place, as the arena keeps only so much. And a nearly full arena may still hold
     * the exact size. */
    size_t needed = size + more + SLACK;
    bool in_place = writer->text + writer->capacity == writer->arena->cursor &&
                    needed + AHEAD <= (size_t)(writer->arena->end - writer->text);
    size_t capacities[] = {in_place ? needed + AHEAD : needed * 2 + FIRST_CAPACITY, needed};
    for (size_t i = 0; i < 2; i++) {
        char *text = plw_arena_grow(writer->arena, writer->capacity ? writer->text : NULL,
                                    writer->capacity, capacities[i]);
        if (text) {
            use_memory(writer, text, size, capacities[i]);
            return true;
        }
    }
    return false;
}

bool plw_write_enlarge(plw_writer *writer, size_t size) {
    if (size > writer->arena->max_size - written(writer))
        return plw_write_fail(writer, PLW_ERR_LIMIT, plw_reason_too_large);
    return try_enlarging(writer, size) || plw_write_fail(writer, PLW_ERR_MEMORY, plw_reason_memory);
}

bool plw_write_bool(plw_writer *writer, bool value) {
    size_t size = value ? sizeof "true" - 1 : sizeof "false" - 1;
    PLW_TRY(size <= room(writer) || plw_write_enlarge(writer, size));
    memcpy(writer->at, value ? "true" : "false", sizeof "true");
    writer->at += size;
    return true;
}

/* `number` lies at the start of a PLW_NUMBER_BUFFER. */
static bool write_number(plw_writer *writer, plw_str number, const plw_bounds *unsettled) {
    PLW_TRY(!unsettled || check(writer, plw_check_number(&unsettled->rule, number)));
    PLW_TRY(number.size <= room(writer) || plw_write_enlarge(writer, number.size));
    memcpy(writer->at, number.data, PLW_NUMBER_BUFFER);
    writer->at += number.size;
    return true;
}

bool plw_write_int(plw_writer *writer, int64_t value, const plw_bounds *bounds) {
    if (room(writer) >= PLW_NUMBER_BUFFER && plw_is_within(bounds, value)) {
        writer->at += plw_number_from_int(writer->at, value).size;
        return true;
    }
    char buffer[PLW_NUMBER_BUFFER];
    return write_number(writer, plw_number_from_int(buffer, value), bounds);
}

PLW_NOINLINE static bool write_judged_uint(plw_writer *writer, uint64_t value,
                                           const plw_bounds *bounds) {
    char buffer[PLW_NUMBER_BUFFER];
    return write_number(writer, plw_number_from_uint(buffer, value), bounds);
}

bool plw_write_uint(plw_writer *writer, uint64_t value, const plw_bounds *bounds) {
    if (room(writer) >= PLW_NUMBER_BUFFER && value <= INT64_MAX &&
        plw_is_within(bounds, (int64_t)value)) {
        writer->at = plw_put_digits(writer->at, value);
        return true;
    }
    return write_judged_uint(writer, value, bounds);
}

bool plw_write_double(plw_writer *writer, double value, const plw_bounds *bounds) {
    char buffer[PLW_NUMBER_BUFFER];
    if (!isfinite(value))
        return plw_write_fail(writer, PLW_ERR_RANGE, "JSON has no infinity and no NaN");
    bool settled = !bounds || (value > bounds->above && value < bounds->below);
    return write_number(writer, plw_number_from_double(buffer, value), settled ? NULL : bounds);
}

/* Takes no more room than the result needs. */
static bool write_bytes(plw_writer *writer, plw_str text) {
    for (size_t i = 0; i < text.size; i++) {
        char spelt[PLW_LONGEST_ESCAPE];
        char *end = plw_escape_bytes(spelt, (plw_str){text.data + i, 1});
        PLW_TRY(plw_write_text(writer, (plw_str){spelt, (size_t)(end - spelt)}));
    }
    return true;
}

/* The start of `text` that is to be escaped next. It does not end inside a character. */
static plw_str first_part(plw_str text) {
    size_t size = text.size < LONGEST_PART ? text.size : LONGEST_PART;
    for (int i = 0; i < 3 && size < text.size && (text.data[size] & 0xC0) == 0x80; i++)
        size--;
    return (plw_str){text.data, size};
}

/* False, with no error yet, if the text is not UTF-8. */
static bool write_parts(plw_writer *writer, plw_str text) {
    PLW_TRY(plw_write_text(writer, PLW_STR("\"")));
    while (text.size) {
        plw_str part = first_part(text);
        size_t worst = part.size * PLW_LONGEST_ESCAPE;
        if (worst <= room(writer) || try_enlarging(writer, worst)) {
            char *end = plw_kernels_in_use->escape(writer->at, part);
            PLW_TRY(end);
            writer->at = end;
        } else {
            PLW_TRY(plw_utf8_valid(part) && write_bytes(writer, part));
        }
        text = (plw_str){text.data + part.size, text.size - part.size};
    }
    return plw_write_text(writer, PLW_STR("\""));
}

bool plw_write_string(plw_writer *writer, plw_str value, const plw_string_rule *rule) {
    static const plw_fault malformed = {PLW_ERR_SYNTAX, "syntax", "not valid UTF-8"};
    size_t start = written(writer);
    if (value.size == 0)
        value = PLW_STR("");
    PLW_TRY(plw_write_needs(writer, value.data));
    if (!plw_size_settles(rule, value.size))
        PLW_TRY(check(writer, plw_utf8_valid(value) ? plw_check_string(rule, value) : &malformed));
    return write_parts(writer, value) || fail_at(writer, start, malformed.code, malformed.reason);
}

bool plw_write_read_back(plw_writer *writer, size_t start, const plw_plan *plan) {
    plw_reader reader;
    const plw_entry *ignored;
    plw_raw value;
    plw_read_in_place(&reader, writer->text + start, written(writer) - start, writer->arena);
    reader.depth = writer->depth;
    char *at = plw_pass_space(reader.at);
    bool is_guarded = plan && (plan->flags & PLW_PLAN_GUARDED) && writer->guards == 0;
    char *end = plw_check_again(&reader, is_guarded ? plan : &plw_plan_any, at);
    if (end && reader.code == PLW_OK && plw_pass_layout(end) == reader.text.end)
        return true;
    if (reader.code != PLW_ERR_MEMORY) {
        reader.code = PLW_OK;
        if (!is_guarded || plw_check_or_explain(&reader, plan, at, &ignored)) {
            reader.at = at;
            (void)(plw_read_raw(&reader, &value) && plw_read_end(&reader));
        }
    }
    return fail_at(writer, start + reader.offset, reader.code, reader.reason);
}

bool plw_write_raw(plw_writer *writer, plw_raw value, const plw_plan *plan) {
    size_t start = written(writer);
    PLW_TRY(plw_write_needs(writer, value.data));
    PLW_TRY(writer->capacity || plw_write_enlarge(writer, value.size));
    return plw_write_text(writer, value) && plw_write_read_back(writer, start, plan);
}

bool plw_write_too_deep(plw_writer *writer) {
    return plw_write_fail(writer, PLW_ERR_LIMIT, plw_reason_too_deep);
}

bool plw_write_array(plw_writer *writer, size_t count, const plw_count_rule *rule) {
    return check(writer, plw_check_items(rule, count)) && plw_write_open(writer, PLW_STR("["));
}

bool plw_write_object(plw_writer *writer, size_t count, const plw_count_rule *rule) {
    return check(writer, plw_check_members(rule, count)) && plw_write_open(writer, PLW_STR("{"));
}

bool plw_write_name(plw_writer *writer, plw_str name) {
    return plw_write_item(writer) && plw_write_str(writer, name, NULL) &&
           plw_write_text(writer, PLW_STR(":"));
}

static bool refuse_name(plw_writer *writer, plw_str name) {
    return plw_write_name(writer, name) &&
           plw_write_fail(writer, PLW_ERR_SYNTAX, plw_reason_repeated);
}

bool plw_write_check_names(plw_writer *writer, const plw_plan *plan, const void *items,
                           size_t count, size_t stride) {
    if (count == 0)
        return true;
    PLW_TRY(plw_write_needs(writer, items));
    plw_child few[16];
    plw_child *names = count <= sizeof few / sizeof *few
                           ? few
                           : plw_arena_alloc(writer->arena, count * sizeof *names);
    if (!names)
        return plw_write_fail(writer, PLW_ERR_MEMORY, plw_reason_memory);
    for (size_t i = 0; i < count; i++) {
        plw_child *own = &names[i];
        own->quote = (char *)items + i * stride;
        memcpy(&own->name, own->quote, sizeof own->name);
        PLW_TRY(own->name.size == 0 || plw_write_needs(writer, own->name.data));
        own->hash = plw_hash_name(own->name);
        if (plan && plw_find_entry(plan, own->name))
            return refuse_name(writer, own->name);
    }
    const plw_child *repeated = plw_repeated_name(writer->arena, names, count);
    return !repeated || refuse_name(writer, repeated->name);
}

/* One without an escape is what the writer would make of the name anyway. */
static bool spelling_holds(const plw_member *member) {
    plw_raw spelling = member->spelling;
    return spelling.data && memchr(spelling.data, '\\', spelling.size) &&
           plw_spells(spelling, member->name);
}

bool plw_write_extra(plw_writer *writer, const plw_plan *plan, plw_members extra) {
    PLW_TRY(plw_write_check_names(writer, plan, extra.items, extra.count, sizeof *extra.items));
    for (size_t i = 0; i < extra.count; i++) {
        const plw_member *member = &extra.items[i];
        if (spelling_holds(member))
            PLW_TRY(plw_write_item(writer) && plw_write_text(writer, member->spelling) &&
                    plw_write_text(writer, PLW_STR(":")));
        else
            PLW_TRY(plw_write_name(writer, member->name));
        PLW_TRY(plw_write_raw(writer, member->value, NULL));
    }
    return true;
}

int plw_write_tag_written(plw_writer *writer, const plw_tag *tag) {
    plw_reader reader;
    const char *at;
    plw_read_in_place(&reader, writer->text, written(writer), writer->arena);
    int found = plw_read_tag(&reader, tag, &at);
    if (found == PLW_TAG_FAILED)
        fail_at(writer, reader.offset, reader.code, reader.reason);
    return found;
}
