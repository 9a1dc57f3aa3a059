#include "scan.h"

#include "plugwire/internal/memory.h"

#include <stdlib.h>
#include <string.h>

/* Up to this many names, comparing all pairs beats sorting. */
#define FEW_NAMES 8

static const plw_layout open_layout = {0};

void *plw_read_box(plw_reader *reader, size_t size) {
    void *box = plw_arena_alloc(reader->arena, size);
    if (!box) {
        plw_scan_out_of_memory(reader);
        return NULL;
    }
    return memset(box, 0, size);
}

void *plw_read_grow(plw_reader *reader, void *items, size_t count, size_t item_size) {
    items = plw_arena_append(reader->arena, items, count, item_size);
    if (!items)
        plw_scan_out_of_memory(reader);
    return items;
}

static bool may_enter(plw_reader *reader) {
    return reader->depth < reader->arena->max_depth ||
           plw_read_fail(reader, reader->at, PLW_ERR_LIMIT, plw_reason_too_deep);
}

/* Moves to the next element, or past the closing bracket. */
PLW_INLINE bool next_element(plw_reader *reader, bool is_first, char closing,
                             const char *expected) {
    char found = plw_scan_space(reader);
    if (found == closing) {
        reader->at++;
        reader->depth--;
        return false;
    }
    if (!is_first) {
        if (found != ',')
            return plw_scan_unexpected(reader, expected);
        const char *comma = reader->at++;
        if (plw_scan_space(reader) == closing)
            return plw_read_fail(reader, comma, PLW_ERR_SYNTAX, "JSON has no trailing commas");
    }
    return true;
}

bool plw_read_array(plw_reader *reader, plw_array *array) {
    char first = plw_scan_space(reader);
    *array = (plw_array){.at = reader->at};
    if (first != '[')
        return plw_read_refuse(reader, PLW_ERR_TYPE, "expected an array");
    PLW_TRY(may_enter(reader));
    reader->depth++;
    reader->at++;
    return true;
}

bool plw_read_item(plw_reader *reader, plw_array *array) {
    PLW_TRY(next_element(reader, array->count == 0, ']', "expected ',' or ']'"));
    array->count++;
    return true;
}

bool plw_read_array_end(plw_reader *reader, const plw_array *array, const plw_count_rule *rule) {
    return reader->code == PLW_OK &&
           plw_read_check(reader, array->at, plw_check_items(rule, array->count));
}

bool plw_read_object(plw_reader *reader, plw_object *object, const plw_layout *layout,
                     bool *seen_later) {
    bool entered = plw_scan_space(reader) == '{'
                       ? may_enter(reader)
                       : plw_read_refuse(reader, PLW_ERR_TYPE, "expected an object");
    plw_enter_object(reader, object, layout ? layout : &open_layout, seen_later);
    return entered;
}

static bool read_name(plw_reader *reader, plw_object *object) {
    const char *quote = reader->at;
    bool escaped;
    if (*quote != '"')
        return plw_scan_unexpected(reader, "expected a member's name in double quotes");
    PLW_TRY(plw_scan_string(reader, &object->name, &escaped));
    object->spelling = (plw_raw){quote, (size_t)(reader->at - quote)};
    if (escaped) {
        /* Not in place: the name may lie inside a value that keeps its bytes. */
        char *unescaped = plw_read_box(reader, object->name.size + 1);
        PLW_TRY(unescaped);
        object->name = plw_unescape(unescaped, object->name);
    }
    if (plw_scan_space(reader) != ':')
        return plw_scan_unexpected(reader, "expected ':'");
    reader->at++;
    plw_scan_space(reader);
    return true;
}

static bool remember_name(plw_reader *reader, plw_name name) {
    if (reader->name_count == reader->name_capacity) {
        size_t capacity = reader->name_capacity ? reader->name_capacity * 2 : FEW_NAMES;
        plw_name *names = plw_arena_grow(reader->arena, reader->names,
                                         reader->name_count * sizeof name, capacity * sizeof name);
        if (!names)
            return plw_scan_out_of_memory(reader);
        reader->names = names;
        reader->name_capacity = capacity;
    }
    reader->names[reader->name_count++] = name;
    return true;
}

PLW_INLINE bool was_seen(const plw_object *object, size_t index) {
    return index < PLW_EARLY_KEYS ? object->seen >> index & 1
                                  : object->seen_later[index - PLW_EARLY_KEYS];
}

PLW_INLINE int declared(plw_reader *reader, plw_object *object, size_t index, const char *at) {
    if (was_seen(object, index)) {
        plw_read_fail(reader, at, PLW_ERR_SYNTAX, plw_reason_repeated);
        return PLW_MEMBER_END;
    }
    if (index < PLW_EARLY_KEYS)
        object->seen |= UINT64_C(1) << index;
    else
        object->seen_later[index - PLW_EARLY_KEYS] = true;
    return (int)index;
}

int plw_read_member(plw_reader *reader, plw_object *object) {
    const plw_layout *layout = object->layout;
    bool is_first = reader->at == object->at;
    reader->at += is_first;
    if (!next_element(reader, is_first, '}', "expected ',' or '}'"))
        return PLW_MEMBER_END;
    const char *at = reader->at;
    if (!read_name(reader, object))
        return PLW_MEMBER_END;
    for (size_t i = 0; i < layout->key_count; i++)
        if (plw_same_name(layout->keys[i].name, object->name))
            return declared(reader, object, i, at);
    bool taken = layout->closed ? plw_read_check(reader, at, &plw_fault_closed)
                                : remember_name(reader, (plw_name){object->name, at});
    return taken ? PLW_MEMBER_OTHER : PLW_MEMBER_END;
}

bool plw_read_other_name(plw_reader *reader, const plw_object *object, plw_str *name) {
    *name = (plw_str){plw_arena_copy(reader->arena, object->name), object->name.size};
    return name->data || plw_scan_out_of_memory(reader);
}

bool plw_read_extra(plw_reader *reader, const plw_object *object, plw_members *extra) {
    plw_member *items = plw_read_grow(reader, (void *)extra->items, extra->count, sizeof *items);
    PLW_TRY(items);
    extra->items = items;
    plw_member *added = &items[extra->count++];
    added->spelling = object->spelling;
    return plw_read_other_name(reader, object, &added->name) &&
           plw_scan_value(reader, &added->value);
}

static int compare_names(const void *left, const void *right) {
    const plw_name *a = left;
    const plw_name *b = right;
    if (a->text.size != b->text.size)
        return a->text.size < b->text.size ? -1 : 1;
    int order = a->text.size ? memcmp(a->text.data, b->text.data, a->text.size) : 0;
    return order ? order : (a->at > b->at) - (a->at < b->at);
}

const plw_name *plw_repeated_name(plw_name *names, size_t count) {
    bool sorted = count > FEW_NAMES;
    if (sorted)
        qsort(names, count, sizeof *names, compare_names);
    const plw_name *first = NULL;
    for (size_t i = 1; i < count; i++)
        for (size_t j = sorted ? i - 1 : 0; j < i; j++)
            if (plw_same_name(names[i].text, names[j].text) && (!first || names[i].at < first->at))
                first = &names[i];
    return first;
}

bool plw_read_object_end(plw_reader *reader, plw_object *object) {
    const plw_layout *layout = object->layout;
    size_t others = reader->name_count - object->first_name;
    reader->name_count = object->first_name;
    PLW_TRY(reader->code == PLW_OK);
    const plw_name *repeated =
        others > 1 ? plw_repeated_name(reader->names + object->first_name, others) : NULL;
    if (repeated)
        return plw_read_fail(reader, repeated->at, PLW_ERR_SYNTAX, plw_reason_repeated);
    if (!(layout->required & ~object->seen) && layout->key_count <= PLW_EARLY_KEYS &&
        !layout->member_count.min && !layout->member_count.has_max)
        return true;
    size_t count = others;
    for (size_t i = 0; i < layout->key_count; i++) {
        if (layout->keys[i].missing && !was_seen(object, i))
            return plw_read_fail(reader, object->at, PLW_ERR_MISSING, layout->keys[i].missing);
        count += was_seen(object, i);
    }
    return plw_read_check(reader, object->at, plw_check_members(&layout->member_count, count));
}
