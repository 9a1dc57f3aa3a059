#include "plugwire/internal/writer.h"

#include "scan.h"

#include "plugwire/internal/memory.h"
#include "plugwire/internal/number.h"
#include "plugwire/internal/text.h"

#include <math.h>
#include <string.h>

#define FIRST_CAPACITY 256

void plw_write_begin(plw_writer *writer, plw_arena *arena) {
    *writer = (plw_writer){.arena = arena};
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
    return fail_at(writer, writer->size, code, reason);
}

static bool check(plw_writer *writer, const plw_fault *fault) {
    return !fault || plw_write_fail(writer, fault->code, fault->reason);
}

plw_status plw_write_finish(plw_writer *writer, plw_str *json, plw_error *err) {
    plw_str text = {writer->text, writer->size};
    *json = writer->code == PLW_OK ? text : (plw_str){0};
    if (writer->code != PLW_OK && err) {
        plw_error_locate(err, writer->code, writer->reason, text, writer->offset);
        err->offset = PLW_NO_OFFSET;
    }
    return writer->code;
}

static bool enlarge(plw_writer *writer, size_t needed) {
    /* A nearly full arena may still hold the exact size. */
    size_t capacities[] = {needed * 2 + FIRST_CAPACITY, needed};
    for (size_t i = 0; i < 2; i++) {
        char *text = plw_arena_grow(writer->arena, writer->text, writer->capacity, capacities[i]);
        if (text) {
            writer->text = text;
            writer->capacity = capacities[i];
            return true;
        }
    }
    return plw_write_fail(writer, PLW_ERR_MEMORY, plw_reason_memory);
}

bool plw_write_text(plw_writer *writer, plw_str text) {
    if (text.size > writer->arena->max_size - writer->size)
        return plw_write_fail(writer, PLW_ERR_LIMIT, plw_reason_too_large);
    if (writer->size + text.size >= writer->capacity)
        PLW_TRY(enlarge(writer, writer->size + text.size + 1));
    if (text.size)
        memcpy(writer->text + writer->size, text.data, text.size);
    writer->size += text.size;
    writer->text[writer->size] = '\0';
    return true;
}

bool plw_write_needs(plw_writer *writer, const void *pointer) {
    return pointer || plw_write_fail(writer, PLW_ERR_MISSING, "a pointer to the value is NULL");
}

bool plw_write_bool(plw_writer *writer, bool value) {
    return plw_write_text(writer, value ? PLW_STR("true") : PLW_STR("false"));
}

static bool write_number(plw_writer *writer, plw_str number, const plw_number_rule *rule) {
    return check(writer, plw_check_number(rule, number)) && plw_write_text(writer, number);
}

bool plw_write_int(plw_writer *writer, int64_t value, const plw_number_rule *rule) {
    char buffer[PLW_NUMBER_BUFFER];
    return write_number(writer, plw_number_from_int(buffer, value), rule);
}

bool plw_write_uint(plw_writer *writer, uint64_t value, const plw_number_rule *rule) {
    char buffer[PLW_NUMBER_BUFFER];
    return write_number(writer, plw_number_from_uint(buffer, value), rule);
}

bool plw_write_double(plw_writer *writer, double value, const plw_number_rule *rule) {
    char buffer[PLW_NUMBER_BUFFER];
    if (!isfinite(value))
        return plw_write_fail(writer, PLW_ERR_RANGE, "JSON has no infinity and no NaN");
    return write_number(writer, plw_number_from_double(buffer, value), rule);
}

static bool write_escape(plw_writer *writer, unsigned char byte) {
    static const char letters[256] = {['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\f'] = 'f',
                                      ['\n'] = 'n', ['\r'] = 'r',  ['\t'] = 't'};
    static const char hex[] = "0123456789abcdef";
    char escape[] = {'\\', 'u', '0', '0', hex[byte >> 4], hex[byte & 15]};
    if (letters[byte])
        escape[1] = letters[byte];
    return plw_write_text(writer, (plw_str){escape, letters[byte] ? 2 : sizeof escape});
}

bool plw_write_string(plw_writer *writer, plw_str value, const plw_string_rule *rule) {
    if (value.size == 0)
        value = PLW_STR("");
    PLW_TRY(plw_write_needs(writer, value.data));
    if (!plw_utf8_valid(value))
        return plw_write_fail(writer, PLW_ERR_SYNTAX, "not valid UTF-8");
    PLW_TRY(check(writer, plw_check_string(rule, value)) && plw_write_text(writer, PLW_STR("\"")));
    size_t written = 0;
    for (size_t i = 0; i < value.size; i++) {
        unsigned char byte = (unsigned char)value.data[i];
        if (byte < 0x20 || byte == '"' || byte == '\\') {
            PLW_TRY(plw_write_text(writer, (plw_str){value.data + written, i - written}));
            PLW_TRY(write_escape(writer, byte));
            written = i + 1;
        }
    }
    return plw_write_text(writer, (plw_str){value.data + written, value.size - written}) &&
           plw_write_text(writer, PLW_STR("\""));
}

bool plw_write_enum(plw_writer *writer, int value, const plw_str *values, size_t count) {
    if (value < 0 || (size_t)value >= count)
        return check(writer, &plw_fault_enum);
    return plw_write_string(writer, values[value], NULL);
}

/* Checks the text from `start` on. */
static bool read_back(plw_writer *writer, size_t start, const plw_schema *schema) {
    plw_reader reader;
    plw_raw value;
    plw_read_in_place(&reader, writer->text + start, writer->size - start, writer->arena);
    reader.depth = writer->depth;
    reader.guards = writer->guards;
    return (plw_read_raw(&reader, &value, schema) && plw_read_end(&reader)) ||
           fail_at(writer, start + reader.offset, reader.code, reader.reason);
}

bool plw_write_raw(plw_writer *writer, plw_raw value, const plw_schema *schema) {
    size_t start = writer->size;
    return plw_write_needs(writer, value.data) && plw_write_text(writer, value) &&
           read_back(writer, start, schema);
}

size_t plw_write_guard(plw_writer *writer) {
    writer->guards++;
    return writer->size;
}

bool plw_write_guard_end(plw_writer *writer, size_t start, const plw_schema *schema) {
    return --writer->guards > 0 || read_back(writer, start, schema);
}

static bool enter(plw_writer *writer, plw_str bracket) {
    if (writer->depth >= writer->arena->max_depth)
        return plw_write_fail(writer, PLW_ERR_LIMIT, plw_reason_too_deep);
    writer->depth++;
    return plw_write_text(writer, bracket);
}

bool plw_write_array(plw_writer *writer, size_t count, const plw_count_rule *rule) {
    return check(writer, plw_check_items(rule, count)) && enter(writer, PLW_STR("["));
}

bool plw_write_item(plw_writer *writer) {
    char last = writer->text[writer->size - 1];
    return last == '[' || last == '{' || plw_write_text(writer, PLW_STR(","));
}

bool plw_write_array_end(plw_writer *writer) {
    writer->depth--;
    return plw_write_text(writer, PLW_STR("]"));
}

bool plw_write_object(plw_writer *writer, size_t count, const plw_layout *layout) {
    return check(writer, plw_check_members(layout ? &layout->member_count : NULL, count)) &&
           enter(writer, PLW_STR("{"));
}

bool plw_write_key(plw_writer *writer, const plw_key *key) {
    return plw_write_item(writer) && plw_write_text(writer, key->quoted);
}

bool plw_write_name(plw_writer *writer, plw_str name) {
    return plw_write_item(writer) && plw_write_string(writer, name, NULL) &&
           plw_write_text(writer, PLW_STR(":"));
}

static bool refuse_name(plw_writer *writer, plw_str name) {
    return plw_write_name(writer, name) &&
           plw_write_fail(writer, PLW_ERR_SYNTAX, plw_reason_repeated);
}

bool plw_write_check_names(plw_writer *writer, const plw_layout *layout, const void *items,
                           size_t count, size_t stride) {
    if (count == 0)
        return true;
    PLW_TRY(plw_write_needs(writer, items));
    plw_name *names = plw_arena_alloc(writer->arena, count * sizeof *names);
    if (!names)
        return plw_write_fail(writer, PLW_ERR_MEMORY, plw_reason_memory);
    for (size_t i = 0; i < count; i++) {
        names[i].at = (const char *)items + i * stride;
        memcpy(&names[i].text, names[i].at, sizeof(plw_str));
        PLW_TRY(names[i].text.size == 0 || plw_write_needs(writer, names[i].text.data));
        for (size_t k = 0; layout && k < layout->key_count; k++)
            if (plw_str_equal(layout->keys[k].name, names[i].text))
                return refuse_name(writer, names[i].text);
    }
    const plw_name *repeated = plw_repeated_name(names, count);
    return !repeated || refuse_name(writer, repeated->text);
}

static bool spelling_holds(plw_writer *writer, const plw_member *member) {
    plw_value spelt;
    plw_raw spelling = member->spelling;
    return spelling.size && memchr(spelling.data, '\\', spelling.size) &&
           plw_value_decode(&spelt, spelling, writer->arena, NULL) == PLW_OK &&
           spelt.kind == PLW_STRING && plw_str_equal(spelt.text, member->name);
}

bool plw_write_extra(plw_writer *writer, const plw_layout *layout, plw_members extra) {
    PLW_TRY(plw_write_check_names(writer, layout, extra.items, extra.count, sizeof *extra.items));
    for (size_t i = 0; i < extra.count; i++) {
        const plw_member *member = &extra.items[i];
        if (spelling_holds(writer, member))
            PLW_TRY(plw_write_item(writer) && plw_write_text(writer, member->spelling) &&
                    plw_write_text(writer, PLW_STR(":")));
        else
            PLW_TRY(plw_write_name(writer, member->name));
        PLW_TRY(plw_write_raw(writer, member->value, NULL));
    }
    return true;
}

bool plw_write_object_end(plw_writer *writer) {
    writer->depth--;
    return plw_write_text(writer, PLW_STR("}"));
}

int plw_write_tag_written(plw_writer *writer, const plw_tag *tag) {
    plw_reader reader;
    const char *at;
    plw_read_in_place(&reader, writer->text, writer->size, writer->arena);
    int found = plw_read_tag(&reader, tag, &at);
    if (found == PLW_TAG_FAILED)
        fail_at(writer, reader.offset, reader.code, reader.reason);
    return found;
}
