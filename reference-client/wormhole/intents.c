#include "intents.h"

#include "intent_table.h"
#include "program/settings.h"

#include "plugwire/cjson.h"
#include "plugwire/value.h"

#include <cJSON.h>
#include <string.h>

static const char built_in[] =
    "{\"intents\": {"
    "\"editor/close\": {\"command\": \"workbench.action.closeWindow\"},"
    "\"editor/toggleZenMode\": {\"command\": \"workbench.action.toggleZenMode\"},"
    "\"editor/openFile\": {\"command\": \"" OPEN_COMMAND "\", \"args\": [\"path\", \"line\"]}}}";

int intents_load(intents **table, const char *path, const plw_arguments *arguments) {
    plw_str text = {built_in, sizeof built_in - 1};
    intent_table_file checked;
    plw_arena arena;
    plw_error err;
    plw_arena_init(&arena);
    int result = path ? plw_settings_read(&text, path, &arena, arguments) : PLW_GO_ON;
    if (result == PLW_GO_ON && (intent_table_file_decode(&checked, text, &arena, &err) != PLW_OK ||
                                plw_raw_to_cjson(table, text, &arena, &err) != PLW_OK))
        result = plw_settings_blame(path ? path : "the built-in table", text, &err, arguments);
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
    /* cJSON reads a name only up to its first NUL. */
    if (!entry || strlen(key) != method.size)
        return PLW_ERR_UNKNOWN;
    *command = (driver_v1_command){
        .command = plw_str_from(cJSON_GetObjectItemCaseSensitive(entry, "command")->valuestring)};
    return pick_arguments(&command->args, cJSON_GetObjectItemCaseSensitive(entry, "args"),
                          plw_value_member(&root, PLW_STR("params")), arena);
}
