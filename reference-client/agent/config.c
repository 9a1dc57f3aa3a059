/* OpenCode's configuration. Values go into the template's tree, so no value can break its JSON. */
#include "agent/effects.h"

#include "support/bytes.h"
#include "user_file.h"

#include <cJSON.h>
#include <errno.h>
#include <fnmatch.h>
#include <string.h>

static const char template[] =
    "{\"$schema\": \"https://opencode.ai/config.json\","
    " \"mcp\": {\"host\": {\"type\": \"remote\", \"url\": \"http://127.0.0.1:{env:MCP_PORT}/mcp\","
    "                      \"enabled\": true}}}";

/* The variable whose {env:NAME} starts at `at`, if one does. */
static const agent_v1_variables_member *placeholder(const char *at,
                                                    const agent_v1_variables *variables) {
    static const char opening[] = "{env:";
    if (strncmp(at, opening, strlen(opening)) != 0)
        return NULL;
    plw_str name = {at + strlen(opening), strcspn(at + strlen(opening), "}")};
    for (size_t i = 0; name.data[name.size] && i < variables->extra.count; i++)
        if (plw_str_equal(name, variables->extra.items[i].name))
            return &variables->extra.items[i];
    return NULL;
}

static bool fill_string(cJSON *node, const agent_v1_variables *variables) {
    plw_bytes filled = {0};
    bool fine = true;
    for (const char *at = node->valuestring; fine && *at;) {
        const agent_v1_variables_member *found = placeholder(at, variables);
        fine = plw_bytes_add(&filled, found ? found->value : (plw_str){at, 1});
        at = found ? strchr(at, '}') + 1 : at + 1;
    }
    fine =
        fine && plw_bytes_add(&filled, (plw_str){"", 1}) && cJSON_SetValuestring(node, filled.data);
    plw_bytes_clear(&filled);
    return fine;
}

static bool fill(cJSON *node, const agent_v1_variables *variables) {
    for (cJSON *child = node->child; child; child = child->next)
        if (!fill(child, variables))
            return false;
    return !cJSON_IsString(node) || fill_string(node, variables);
}

static cJSON *url_in(const cJSON *tree) {
    const cJSON *servers = cJSON_GetObjectItemCaseSensitive(tree, "mcp");
    return cJSON_GetObjectItemCaseSensitive(cJSON_GetObjectItemCaseSensitive(servers, "host"),
                                            "url");
}

/* OpenCode refuses a member that it does not know, so the file can carry no mark. It is ours if it
 * is the template with some port, or empty, as mktemp leaves it. */
static bool is_ours(const plw_user_file *file, plw_str old) {
    cJSON *found = cJSON_ParseWithLength(old.data, old.size);
    cJSON *url = url_in(found);
    bool is_template = cJSON_IsString(url) &&
                       fnmatch("http://127.0.0.1:*/mcp", url->valuestring, 0) == 0 &&
                       cJSON_SetValuestring(url, url_in(file->context)->valuestring) &&
                       cJSON_Compare(file->context, found, true);
    cJSON_Delete(found);
    return is_template || !old.size;
}

const char *agent_write_config(const char *path, const agent_v1_variables *variables) {
    if (path[0] != '/')
        return "the path is not absolute on this system";
    cJSON *tree = cJSON_Parse(template);
    char *text = tree && fill(tree, variables) ? cJSON_Print(tree) : NULL;
    plw_user_file file = {.path = path, .is_ours = is_ours, .context = tree, .folder_mode = 0777};
    int error = ENOMEM;
    if (text) {
        file.content = (plw_str){text, strlen(text) + 1};
        text[file.content.size - 1] = '\n';
        error = plw_user_files_write(&file, 1, NULL);
    }
    cJSON_free(text);
    cJSON_Delete(tree);
    return error ? plw_user_file_reason(error) : NULL;
}
