#include "intents.h"

#include "intent_table.h"
#include "settings_file.h"

#include "plugwire/internal/memory.h"
#include "plugwire/value.h"

#include <cJSON.h>
#include <string.h>

static const char built_in[] =
    "{\"intents\": {"
    "\"editor/close\": {\"command\": \"workbench.action.closeWindow\"},"
    "\"editor/toggleZenMode\": {\"command\": \"workbench.action.toggleZenMode\"},"
    "\"editor/openFile\": {\"command\": \"" OPEN_COMMAND "\", \"args\": [\"path\", \"line\"]}}}";

/* cJSON would cut a name there. */
static bool holds_nul(plw_str text) {
    return memchr(text.data, '\0', text.size);
}

/* The schema comes first, because cJSON takes a name twice and cannot say where a fault is. */
static int check(plw_str text, const char *path, plw_arena *arena, const plw_arguments *arguments) {
    intent_table_file file;
    plw_error err;
    if (intent_table_file_decode(&file, text, arena, &err) != PLW_OK)
        return settings_file_blame(path, text, &err, arguments);
    for (size_t i = 0; i < file.intents.extra.count; i++)
        if (holds_nul(file.intents.extra.items[i].name))
            return plw_usage_error(arguments, "%s: /intents: a method holds U+0000", path);
    return PLW_GO_ON;
}

int intents_load(intents **table, const char *path, const plw_arguments *arguments) {
    plw_str text = PLW_STR_INIT("");
    plw_arena arena;
    plw_arena_init(&arena);
    int result = path ? settings_file_read(&text, path, &arena, arguments) : PLW_GO_ON;
    if (path && result == PLW_GO_ON)
        result = check(text, path, &arena, arguments);
    if (result == PLW_GO_ON)
        *table = path ? cJSON_ParseWithLength(text.data, text.size) : cJSON_Parse(built_in);
    if (result == PLW_GO_ON && !*table)
        result = plw_usage_error(arguments, "%s has half a surrogate pair, or memory ran out",
                                 path ? path : "the table");
    plw_arena_free(&arena);
    return result;
}

void intents_free(intents *table) {
    cJSON_Delete(table);
}

/* An absent member is null, or no argument if none follows it. */
static plw_status pick_arguments(driver_v1_arguments *args, const cJSON *names,
                                 const plw_value *params, plw_arena *arena) {
    plw_raw *items = plw_arena_alloc(arena, (size_t)cJSON_GetArraySize(names) * sizeof *items + 1);
    size_t count = 0;
    if (!items)
        return PLW_ERR_MEMORY;
    args->items = items;
    for (const cJSON *name = names ? names->child : NULL; name; name = name->next) {
        const plw_value *value = plw_value_member(params, plw_str_from(name->valuestring));
        items[count] = PLW_STR("null");
        if (value && plw_value_encode(&items[count], value, arena, NULL) != PLW_OK)
            return PLW_ERR_MEMORY;
        count++;
        args->count = value ? count : args->count;
    }
    return PLW_OK;
}

plw_status intents_translate(driver_v1_command *command, const intents *table, plw_str message,
                             plw_arena *arena) {
    plw_value root;
    plw_status status = plw_value_decode(&root, message, arena, NULL);
    if (status != PLW_OK)
        return status;
    plw_str method = plw_value_member(&root, PLW_STR("method"))->text;
    const char *key = plw_arena_copy(arena, method);
    if (!key)
        return PLW_ERR_MEMORY;
    const cJSON *entry =
        cJSON_GetObjectItemCaseSensitive(cJSON_GetObjectItemCaseSensitive(table, "intents"), key);
    if (!entry || holds_nul(method))
        return PLW_ERR_UNKNOWN;
    *command = (driver_v1_command){
        .command = plw_str_from(cJSON_GetObjectItemCaseSensitive(entry, "command")->valuestring)};
    return pick_arguments(&command->args, cJSON_GetObjectItemCaseSensitive(entry, "args"),
                          plw_value_member(&root, PLW_STR("params")), arena);
}
