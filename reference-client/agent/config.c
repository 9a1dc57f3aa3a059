/* OpenCode's configuration. Values go into the template's tree, so no value can break its JSON. */
#include "agent/effects.h"

#include "net/bytes.h"

#include <cJSON.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

/* A failure shows when the file is opened. */
static void make_folders(char *path) {
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
}

/* Closes the descriptor. Returns 0 or an errno. */
static int write_all(int descriptor, const char *text) {
    FILE *file = fdopen(descriptor, "w");
    bool written =
        file && fprintf(file, "%s\n", text) >= 0 && fflush(file) == 0 && fsync(descriptor) == 0;
    int error = written ? 0 : errno;
    return (file ? fclose(file) : close(descriptor)) != 0 && !error ? errno : error;
}

/* Through a new file beside it. An old file keeps its mode, and a link to one stays a link. */
static const char *replace(const char *given, const char *text) {
    char path[PATH_MAX];
    char draft[PATH_MAX];
    struct stat old;
    uint64_t unique = 0;
    if (given[0] != '/')
        return "the path is not absolute on this system";
    if (!realpath(given, path) && snprintf(path, sizeof path, "%s", given) >= (int)sizeof path)
        return strerror(ENAMETOOLONG);
    bool exists = stat(path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return "something that is no file has its name";
    uv_random(NULL, NULL, &unique, sizeof unique, 0, NULL);
    if (snprintf(draft, sizeof draft, "%.*s/.plugwire-%016" PRIx64,
                 (int)(strrchr(path, '/') - path), path, unique) >= (int)sizeof draft)
        return strerror(ENAMETOOLONG);
    make_folders(path);
    int descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, exists ? 0600 : 0666);
    if (descriptor < 0)
        return strerror(errno);
    if (exists)
        fchmod(descriptor, old.st_mode & 07777);
    int error = write_all(descriptor, text);
    if (!error && rename(draft, path) != 0)
        error = errno;
    if (error)
        unlink(draft);
    return error ? strerror(error) : NULL;
}

const char *agent_write_config(const char *path, const agent_v1_variables *variables) {
    cJSON *tree = cJSON_Parse(template);
    char *text = tree && fill(tree, variables) ? cJSON_Print(tree) : NULL;
    const char *error = text ? replace(path, text) : strerror(ENOMEM);
    cJSON_free(text);
    cJSON_Delete(tree);
    return error;
}
