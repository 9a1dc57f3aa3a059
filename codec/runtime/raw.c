#include "plugwire/raw.h"

#include "plugwire/internal/memory.h"
#include "plugwire/internal/reader.h"
#include "plugwire/internal/text.h"
#include "plugwire/internal/writer.h"

/* A caller's text has no padding, so it is passed byte by byte. */
typedef struct cursor {
    const char *at;
    const char *end;
} cursor;

static bool is_space(char byte) {
    return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t';
}

static void pass_space(cursor *text) {
    while (text->at < text->end && is_space(*text->at))
        text->at++;
}

static bool take(cursor *text, char sign) {
    pass_space(text);
    PLW_TRY(text->at < text->end && *text->at == sign);
    text->at++;
    return true;
}

/* A name or a value: all up to the next separator outside it. Absent if that is nothing. */
static plw_raw take_token(cursor *text) {
    pass_space(text);
    const char *start = text->at;
    bool in_string = false;
    for (size_t depth = 0; text->at < text->end; text->at++) {
        char byte = *text->at;
        bool closes = byte == '}' || byte == ']';
        if (in_string && byte == '\\' && text->end - text->at > 1)
            text->at++;
        else if (in_string || byte == '"')
            in_string ^= byte == '"';
        else if (depth == 0 && (closes || byte == ',' || byte == ':' || is_space(byte)))
            break;
        else
            depth += (size_t)(byte == '{' || byte == '[') - closes;
    }
    return (plw_raw){text->at > start ? start : NULL, (size_t)(text->at - start)};
}

static cursor cursor_of(plw_raw text) {
    return (cursor){text.data, text.data ? text.data + text.size : NULL};
}

plw_raw plw_members_get(plw_members members, plw_str name) {
    size_t index = PLW_INDEX(members, name);
    return index < members.count ? members.items[index].value : (plw_raw){0};
}

plw_raw plw_raw_member(plw_raw object, plw_str name) {
    cursor text = cursor_of(object);
    for (char lead = '{'; object.data && take(&text, lead); lead = ',') {
        plw_raw spelling = take_token(&text);
        plw_raw value = take(&text, ':') ? take_token(&text) : (plw_raw){0};
        if (plw_spells(spelling, name))
            return value;
    }
    return (plw_raw){0};
}

plw_raw plw_raw_item(plw_raw array, size_t index) {
    cursor text = cursor_of(array);
    for (char lead = '['; array.data && take(&text, lead); lead = ',') {
        plw_raw item = take_token(&text);
        if (index-- == 0)
            return item;
    }
    return (plw_raw){0};
}

static plw_status read_as(void *out, plw_raw value, plw_arena *arena, const plw_plan *plan) {
    if (value.data)
        return plw_plan_decode(out, value, arena, NULL, plan);
    memset(out, 0, plan->size);
    return PLW_ERR_MISSING;
}

static plw_status read_unborrowed(void *out, plw_raw value, const plw_plan *plan) {
    char buffer[PLW_SHORT_TEXT];
    plw_arena arena;
    plw_arena_init_buffer(&arena, buffer, sizeof buffer);
    arena.max_heap = SIZE_MAX;
    plw_status status = read_as(out, value, &arena, plan);
    plw_arena_free(&arena);
    return status;
}

plw_status plw_raw_to_bool(bool *out, plw_raw value) {
    return read_unborrowed(out, value, plw_plan_of_bool);
}

plw_status plw_raw_to_int(int64_t *out, plw_raw value) {
    return read_unborrowed(out, value, plw_plan_of_int64_t);
}

plw_status plw_raw_to_double(double *out, plw_raw value) {
    return read_unborrowed(out, value, plw_plan_of_double);
}

plw_status plw_raw_to_string(plw_str *out, plw_raw value, plw_arena *arena) {
    return read_as(out, value, arena, plw_plan_of_plw_str);
}

plw_status plw_members_set(plw_members *members, plw_str name, plw_raw value, plw_arena *arena) {
    size_t index = PLW_INDEX(*members, name);
    size_t count = members->count + (index == members->count);
    if (!value.data)
        return PLW_ERR_MISSING;
    plw_member *items = plw_arena_alloc(arena, count * sizeof *items);
    if (!items)
        return PLW_ERR_MEMORY;
    if (members->count)
        memcpy(items, members->items, members->count * sizeof *items);
    items[index] = (plw_member){.name = name, .value = value};
    *members = (plw_members){items, count};
    return PLW_OK;
}

/* `object` is well-formed, and has no space around it. */
static bool write_with(plw_writer *writer, plw_raw object, plw_str name, plw_raw value) {
    const char *end = object.data + object.size;
    plw_raw old = plw_raw_member(object, name);
    const char *kept_end = old.data ? old.data : end - 1;
    while (!old.data && is_space(kept_end[-1]))
        kept_end--;
    const char *rest = old.data ? old.data + old.size : kept_end;
    return plw_write_open(writer, (plw_str){object.data, (size_t)(kept_end - object.data)}) &&
           (old.data || plw_write_name(writer, name)) && plw_write_raw(writer, value, NULL) &&
           plw_write_text(writer, (plw_str){rest, (size_t)(end - rest)});
}

plw_status plw_raw_set_member(plw_raw *object, plw_str name, plw_raw value, plw_arena *arena) {
    plw_raw checked;
    plw_writer writer;
    plw_status status =
        PLW_DECODE(plw_raw, &checked, object->data ? *object : PLW_STR("{}"), arena, NULL);
    if (status != PLW_OK || checked.data[0] != '{')
        return status != PLW_OK ? status : PLW_ERR_TYPE;
    plw_write_begin(&writer, arena);
    write_with(&writer, checked, name, value);
    status = plw_write_finish(&writer, &checked, NULL);
    *object = status == PLW_OK ? checked : *object;
    return status;
}
