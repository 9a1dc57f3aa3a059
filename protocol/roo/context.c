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
        return plw_core_fault(err, PLW_ERR_VALUE, pointer, "expected a path inside the workspace");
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

static plw_status fire(roo_host *host, const char *kind, plw_str value, plw_ms now) {
    plw_core_enter(&host->core, now);
    plw_roo_fire(host, kind, value);
    return plw_core_leave(&host->core);
}

plw_status plw_roo_host_start_up(roo_host *self, plw_ms now) {
    self->has_started = true;
    return fire(self, "onStartup", PLW_STR(""), now);
}

plw_status plw_roo_host_run_command(roo_host *self, plw_str command, plw_ms now) {
    return fire(self, "onCommand:", command, now);
}

static plw_status change(roo_host *host, const roo_v1_task_context *context, const char *kind,
                         plw_str value, plw_error *err) {
    if (plw_roo_set_context(host, context, err) != PLW_OK)
        return err->code;
    plw_roo_fire(host, kind, value);
    return PLW_OK;
}

plw_status plw_roo_host_change_mode(roo_host *self, plw_str mode, plw_ms now, plw_error *err) {
    roo_v1_task_context context = self->context;
    context.currentMode = mode;
    return PLW_CALL(&self->core, change(self, &context, "onModeChange:", mode, err));
}

plw_status plw_roo_host_start_task(roo_host *self, plw_str task_id, plw_str prompt,
                                   const roo_v1_history *history, plw_ms now, plw_error *err) {
    roo_v1_task_context context = self->context;
    context.taskId = task_id;
    context.userPrompt = prompt;
    context.llmInteractionHistory = history ? *history : (roo_v1_history){0};
    return PLW_CALL(&self->core, change(self, &context, "onTaskStart", PLW_STR(""), err));
}

static plw_status open_file(roo_host *host, plw_str path, plw_str language, plw_error *err) {
    roo_v1_task_context context = host->context;
    roo_v1_strings before = context.activeFiles;
    plw_str files[MOST_ACTIVE_FILES];
    size_t count = 0;
    if (plw_roo_confine(host, &path, &host->core.scratch, "/path", err) != PLW_OK)
        return err->code;
    for (size_t i = before.count == MOST_ACTIVE_FILES; i < before.count; i++)
        if (!plw_str_equal(before.items[i], path))
            files[count++] = before.items[i];
    files[count++] = path;
    context.activeFiles = (roo_v1_strings){files, count};
    return change(host, &context, "onLanguage:", language, err);
}

plw_status plw_roo_host_open_file(roo_host *self, plw_str path, plw_str language, plw_ms now,
                                  plw_error *err) {
    return PLW_CALL(&self->core, open_file(self, path, language, err));
}
