/* The task's context, and the user's actions that change it or start extensions. */
#include "roo/host.h"

#include "plugwire/path.h"

#include <string.h>

#define MOST_ACTIVE_FILES 256

plw_status plw_roo_confine(const roo_host *host, plw_str *path, plw_arena *arena,
                           const char *pointer, plw_error *err) {
    plw_machine *core = (plw_machine *)&host->core;
    plw_str root = host->context.workspaceRoot;
    plw_str start = root.size > 1 ? plw_core_join(core, root, PLW_STR("/")) : root;
    plw_str whole = path->size && path->data[0] == '/' ? *path : plw_core_join(core, start, *path);
    if (memchr(whole.data, '\0', whole.size) ||
        plw_path_normalize(path, whole, PLW_PATH_POSIX, arena) != PLW_OK ||
        path->size <= start.size || memcmp(path->data, start.data, start.size) != 0)
        return plw_roo_fault(err, pointer, "expected a path inside the workspace");
    return PLW_OK;
}

plw_status plw_roo_set_context(roo_host *host, const roo_v1_task_context *wanted, plw_error *err) {
    roo_v1_task_context kept;
    plw_arena arena;
    plw_str text;
    plw_arena_init(&arena);
    plw_status status = roo_v1_task_context_encode(&text, wanted, &host->core.scratch, err);
    if (status == PLW_OK)
        status = roo_v1_task_context_decode(&kept, text, &arena, err);
    plw_arena_free(status == PLW_OK ? &host->context_arena : &arena);
    if (status == PLW_OK) {
        host->context_arena = arena;
        host->context = kept;
    }
    return status;
}

static plw_status announce(roo_host *host, plw_raw id, const char *kind, plw_str value) {
    plw_roo_fire(host, kind, value);
    plw_core_answer(&host->core, id, ROO_NO_DATA);
    return PLW_OK;
}

plw_status plw_roo_run_command(void *owner, plw_raw id, plw_str line, plw_error *err) {
    roo_host *host = owner;
    roo_driver_run_command asked;
    if (roo_driver_run_command_decode(&asked, line, &host->core.scratch, err) != PLW_OK)
        return err->code;
    return announce(host, id, "onCommand:", asked.command);
}

plw_status plw_roo_change_mode(void *owner, plw_raw id, plw_str line, plw_error *err) {
    roo_host *host = owner;
    roo_v1_task_context context = host->context;
    roo_driver_change_mode asked;
    if (roo_driver_change_mode_decode(&asked, line, &host->core.scratch, err) != PLW_OK)
        return err->code;
    context.currentMode = asked.mode;
    if (plw_roo_set_context(host, &context, err) != PLW_OK)
        return err->code;
    return announce(host, id, "onModeChange:", asked.mode);
}

plw_status plw_roo_start_task(void *owner, plw_raw id, plw_str line, plw_error *err) {
    roo_host *host = owner;
    roo_v1_task_context context = host->context;
    roo_driver_start_task asked;
    if (roo_driver_start_task_decode(&asked, line, &host->core.scratch, err) != PLW_OK ||
        roo_v1_history_decode(&context.llmInteractionHistory,
                              asked.has_history ? asked.history : PLW_STR("[]"),
                              &host->core.scratch, err) != PLW_OK)
        return err->code;
    context.taskId = asked.taskId;
    context.userPrompt = asked.userPrompt;
    if (plw_roo_set_context(host, &context, err) != PLW_OK)
        return err->code;
    return announce(host, id, "onTaskStart", PLW_STR(""));
}

plw_status plw_roo_open_file(void *owner, plw_raw id, plw_str line, plw_error *err) {
    roo_host *host = owner;
    roo_v1_task_context context = host->context;
    roo_v1_strings before = context.activeFiles;
    roo_driver_open_file asked;
    plw_str files[MOST_ACTIVE_FILES];
    size_t count = 0;
    if (roo_driver_open_file_decode(&asked, line, &host->core.scratch, err) != PLW_OK ||
        plw_roo_confine(host, &asked.path, &host->core.scratch, "/path", err) != PLW_OK)
        return err->code;
    for (size_t i = before.count == MOST_ACTIVE_FILES; i < before.count; i++)
        if (!plw_str_equal(before.items[i], asked.path))
            files[count++] = before.items[i];
    files[count++] = asked.path;
    context.activeFiles = (roo_v1_strings){files, count};
    if (plw_roo_set_context(host, &context, err) != PLW_OK)
        return err->code;
    return announce(host, id, "onLanguage:", asked.languageId);
}
