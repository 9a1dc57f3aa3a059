/* A decoder of codehydra's `command`, written on cJSON as one usually would, and its hook for
 * the fuzzer. It checks every member that the schema has, and is wrong all the same. */
#include "plugwire/fuzz.h"

#include <cjson/cJSON.h>
#include <stdbool.h>
#include <string.h>

static bool is_command(const cJSON *message) {
    const cJSON *name = cJSON_GetArrayItem(message, 0);
    const cJSON *request = cJSON_GetArrayItem(message, 1);
    const cJSON *command = cJSON_GetObjectItemCaseSensitive(request, "command");
    const cJSON *args = cJSON_GetObjectItemCaseSensitive(request, "args");
    return cJSON_IsArray(message) && cJSON_GetArraySize(message) == 2 && cJSON_IsString(name) &&
           strcmp(name->valuestring, "command") == 0 && cJSON_IsObject(request) &&
           cJSON_IsString(command) && (!args || cJSON_IsArray(args));
}

plw_fuzz_verdict plw_fuzz_testee(const plw_fuzz_call *call) {
    if (strcmp(call->type, "command") != 0)
        return PLW_FUZZ_NO_VERDICT;
    cJSON *message = cJSON_ParseWithLengthOpts(call->json, call->size + 1, NULL, true);
    bool accepted = is_command(message);
    if (accepted) {
        char *text = cJSON_PrintUnformatted(message);
        call->encoded(call, text, strlen(text));
        cJSON_free(text);
    }
    cJSON_Delete(message);
    return accepted ? PLW_FUZZ_ACCEPTED : PLW_FUZZ_REFUSED;
}
