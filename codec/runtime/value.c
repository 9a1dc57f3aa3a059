#include "scan.h"

#include "plugwire/internal/number.h"
#include "plugwire/internal/writer.h"

static bool read_value(plw_reader *reader, plw_value *out);

static plw_value *add_child(plw_reader *reader, plw_value *parent) {
    plw_value *items = plw_read_append(reader, (void *)parent->items, parent->count, sizeof *items);
    parent->items = items;
    return items ? &items[parent->count++] : NULL;
}

static bool read_items(plw_reader *reader, plw_value *out) {
    plw_container array;
    PLW_TRY(plw_read_array(reader, &array));
    while (plw_read_item(reader, &array)) {
        plw_value *item = add_child(reader, out);
        PLW_TRY(item && read_value(reader, item));
    }
    return plw_read_container_end(reader, &array);
}

static bool read_members(plw_reader *reader, plw_value *out) {
    plw_container object;
    PLW_TRY(plw_read_object(reader, &object));
    while (plw_read_member(reader, &object)) {
        plw_value *member = add_child(reader, out);
        PLW_TRY(member);
        /* A tree keeps no spellings, so the NUL may replace the closing quote. */
        member->name = object.name;
        ((char *)object.name.data)[object.name.size] = '\0';
        member->name_offset = (size_t)(object.spelling.data - reader->text.start);
        PLW_TRY(read_value(reader, member));
    }
    return plw_read_container_end(reader, &object);
}

static bool read_value(plw_reader *reader, plw_value *out) {
    plw_raw word;
    int kind = plw_kind_of_first(plw_scan_space(reader));
    out->kind = kind < 0 ? PLW_NULL : (plw_kind)kind;
    out->offset = (size_t)(reader->at - reader->text.start);
    switch (kind) {
    case PLW_BOOLEAN:
        return plw_read_bool(reader, &out->boolean);
    case PLW_NUMBER:
        return plw_scan_number(reader, &out->text);
    case PLW_STRING:
        return (reader->at = plw_take_string(reader, reader->at, &out->text, NULL)) != NULL;
    case PLW_ARRAY:
        return read_items(reader, out);
    case PLW_OBJECT:
        return read_members(reader, out);
    default:
        return plw_read_raw(reader, &word);
    }
}

plw_status plw_value_decode(plw_value *out, plw_str json, plw_arena *arena, plw_error *err) {
    plw_reader reader;
    *out = (plw_value){0};
    if (plw_read_begin(&reader, json, arena))
        read_value(&reader, out);
    return plw_read_finish(&reader, json, out, sizeof *out, err);
}

static bool write_value(plw_writer *writer, const plw_value *value) {
    static const plw_schema schema = {.refused_types = PLW_TYPE_ANY & ~PLW_TYPE_NUMBER};
    static const plw_rules rules = {.guard = &schema};
    static const plw_plan number = {.types = PLW_TYPE_NUMBER,
                                    .free = PLW_TYPE_NUMBER,
                                    .flags = PLW_PLAN_GUARDED,
                                    .rules = &rules};
    switch (value->kind) {
    case PLW_BOOLEAN:
        return plw_write_bool(writer, value->boolean);
    case PLW_NUMBER:
        return plw_write_raw(writer, value->text, &number);
    case PLW_STRING:
        return plw_write_string(writer, value->text, NULL);
    case PLW_ARRAY:
        PLW_TRY(plw_write_array(writer, value->count, NULL));
        for (size_t i = 0; i < value->count; i++)
            PLW_TRY(plw_write_item(writer) && write_value(writer, &value->items[i]));
        return plw_write_array_end(writer);
    case PLW_OBJECT:
        PLW_TRY(plw_write_object(writer, value->count, NULL));
        PLW_TRY(plw_write_check_names(writer, NULL, value->items, value->count, sizeof *value));
        for (size_t i = 0; i < value->count; i++)
            PLW_TRY(plw_write_name(writer, value->items[i].name) &&
                    write_value(writer, &value->items[i]));
        return plw_write_object_end(writer);
    default:
        return plw_write_text(writer, PLW_STR("null"));
    }
}

plw_status plw_value_encode(plw_str *json, const plw_value *in, plw_arena *arena, plw_error *err) {
    plw_writer writer;
    plw_write_begin(&writer, arena);
    write_value(&writer, in);
    return plw_write_finish(&writer, json, err);
}

const plw_value *plw_value_member(const plw_value *object, plw_str name) {
    if (!object || object->kind != PLW_OBJECT)
        return NULL;
    for (size_t i = 0; i < object->count; i++)
        if (plw_same_name(object->items[i].name, name))
            return &object->items[i];
    return NULL;
}

bool plw_value_equal(const plw_value *a, const plw_value *b) {
    if (a->kind != b->kind || a->count != b->count)
        return false;
    if (a->kind == PLW_STRING)
        return plw_same_name(a->text, b->text);
    if (a->kind == PLW_NUMBER)
        return plw_number_compare(a->text, b->text) == 0;
    for (size_t i = 0; i < a->count; i++) {
        bool in_place = a->kind == PLW_ARRAY || plw_str_equal(a->items[i].name, b->items[i].name);
        const plw_value *twin = in_place ? &b->items[i] : plw_value_member(b, a->items[i].name);
        PLW_TRY(twin && plw_value_equal(&a->items[i], twin));
    }
    return a->boolean == b->boolean;
}
