#include "plugwire/cjson.h"

#include "plugwire/internal/memory.h"
#include "plugwire/internal/number.h"
#include "plugwire/internal/text.h"
#include "plugwire/internal/writer.h"

#include <cJSON.h>
#include <string.h>

static const char no_memory[] = "out of memory";

typedef struct conversion {
    plw_arena *arena;
    const plw_value *bad_name;
} conversion;

static bool holds_nul(plw_str text) {
    return memchr(text.data, '\0', text.size) != NULL;
}

static cJSON *as_raw(const conversion *state, const plw_value *value) {
    plw_str json;
    return plw_value_encode(&json, value, state->arena, NULL) == PLW_OK ? cJSON_CreateRaw(json.data)
                                                                        : NULL;
}

static cJSON *convert(conversion *state, const plw_value *value);

static cJSON *fill(conversion *state, cJSON *container, const plw_value *value) {
    for (size_t i = 0; container && i < value->count; i++) {
        const plw_value *child = &value->items[i];
        bool is_member = value->kind == PLW_OBJECT;
        if (is_member && holds_nul(child->name))
            state->bad_name = child;
        cJSON *item = state->bad_name ? NULL : convert(state, child);
        if (!item || !(is_member ? cJSON_AddItemToObject(container, child->name.data, item)
                                 : cJSON_AddItemToArray(container, item))) {
            cJSON_Delete(item);
            cJSON_Delete(container);
            return NULL;
        }
    }
    return container;
}

static cJSON *convert(conversion *state, const plw_value *value) {
    double number;
    switch (value->kind) {
    case PLW_BOOLEAN:
        return cJSON_CreateBool(value->boolean);
    case PLW_NUMBER:
        return plw_number_survives_double(value->text) && plw_number_to_double(value->text, &number)
                   ? cJSON_CreateNumber(number)
                   : as_raw(state, value);
    case PLW_STRING:
        return holds_nul(value->text) ? as_raw(state, value) : cJSON_CreateString(value->text.data);
    case PLW_ARRAY:
        return fill(state, cJSON_CreateArray(), value);
    case PLW_OBJECT:
        return fill(state, cJSON_CreateObject(), value);
    default:
        return cJSON_CreateNull();
    }
}

plw_status plw_raw_to_cjson(cJSON **out, plw_raw raw, plw_arena *arena, plw_error *err) {
    plw_arena before = *arena;
    conversion state = {arena, NULL};
    plw_value tree;
    plw_status status = plw_value_decode(&tree, raw, arena, err);
    *out = status == PLW_OK ? convert(&state, &tree) : NULL;
    if (state.bad_name)
        status = plw_error_locate(err, PLW_ERR_LIMIT, "cJSON cannot hold a name with NUL", raw,
                                  state.bad_name->name_offset);
    else if (status == PLW_OK && !*out)
        status = plw_error_set(err, PLW_ERR_MEMORY, no_memory);
    plw_arena_rewind(arena, &before);
    return status;
}

static bool write_item(plw_writer *writer, const cJSON *item);

static bool write_members(plw_writer *writer, const cJSON *object) {
    plw_str *names = NULL;
    size_t count = 0;
    PLW_TRY(plw_write_object(writer, 0, NULL));
    for (const cJSON *member = object->child; member; member = member->next) {
        PLW_TRY(plw_write_needs(writer, member->string));
        names = plw_arena_append(writer->arena, names, count, sizeof *names);
        if (!names)
            return plw_write_fail(writer, PLW_ERR_MEMORY, no_memory);
        names[count++] = plw_str_from(member->string);
    }
    PLW_TRY(plw_write_check_names(writer, NULL, names, count, sizeof *names));
    for (const cJSON *member = object->child; member; member = member->next)
        PLW_TRY(plw_write_name(writer, plw_str_from(member->string)) && write_item(writer, member));
    return plw_write_object_end(writer);
}

static bool write_item(plw_writer *writer, const cJSON *item) {
    if (cJSON_IsObject(item))
        return write_members(writer, item);
    if (cJSON_IsArray(item)) {
        PLW_TRY(plw_write_array(writer, 0, NULL));
        for (const cJSON *child = item->child; child; child = child->next)
            PLW_TRY(plw_write_item(writer) && write_item(writer, child));
        return plw_write_array_end(writer);
    }
    if (cJSON_IsString(item) || cJSON_IsRaw(item)) {
        PLW_TRY(plw_write_needs(writer, item->valuestring));
        plw_str text = plw_str_from(item->valuestring);
        return cJSON_IsRaw(item) ? plw_write_raw(writer, text, NULL)
                                 : plw_write_string(writer, text, NULL);
    }
    if (cJSON_IsNumber(item))
        return plw_write_double(writer, item->valuedouble, NULL);
    if (cJSON_IsBool(item))
        return plw_write_bool(writer, cJSON_IsTrue(item));
    return cJSON_IsNull(item) ? plw_write_text(writer, PLW_STR("null"))
                              : plw_write_fail(writer, PLW_ERR_TYPE, "not a JSON value");
}

plw_status plw_raw_from_cjson(plw_raw *out, const cJSON *tree, plw_arena *arena, plw_error *err) {
    plw_writer writer;
    plw_write_begin(&writer, arena);
    if (plw_write_needs(&writer, tree))
        write_item(&writer, tree);
    return plw_write_finish(&writer, out, err);
}
