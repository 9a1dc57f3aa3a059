#include "hivesync/reactions.h"

#define REPORT(core, type, ...)                                                                    \
    do {                                                                                           \
        plw_str line;                                                                              \
        hivesync_driver_##type event = {__VA_ARGS__};                                              \
        plw_core_report(                                                                           \
            core, hivesync_driver_##type##_encode(&line, &event, &(core)->scratch, NULL), &line);  \
    } while (0)

typedef struct category {
    const char *code;
    bool only_if_timed_out;
    const char *name;
    const char *text;
} category;

static const category categories[] = {
    {"build_failure", true, "desktop_timeout", "The preview took too long to build."},
    {"build_failure", false, "backend_error", "The preview could not be built."},
    {"patch_conflict", false, "editor_error", "A file changed meanwhile, so nothing was applied."},
    {"invalid_payload", false, "invalid_job", "The desktop did not understand the request."},
    {"no_project", false, "invalid_project", "The desktop does not have this project open."},
    {"desktop_crash", false, "desktop_unavailable", "The desktop has stopped working."},
    {NULL, false, "unknown_error", "The desktop reported a problem."},
};

void plw_hivesync_show_error(plw_machine *core, const hivesync_v1_error_payload *error) {
    const category *found = categories;
    while (found->code && !(plw_str_equal(error->code, plw_str_from(found->code)) &&
                            (error->timed_out || !found->only_if_timed_out)))
        found++;
    REPORT(core, show_error, .category = plw_str_from(found->name),
           .text = plw_str_from(found->text));
}

void plw_hivesync_show_status(plw_machine *core, hivesync_driver_status_state state) {
    static const char *const texts[] = {
        [HIVESYNC_DRIVER_STATUS_STATE_CONNECTED] = "Desktop Connected",
        [HIVESYNC_DRIVER_STATUS_STATE_DISCONNECTED] = "Desktop Disconnected",
        [HIVESYNC_DRIVER_STATUS_STATE_UNAVAILABLE] = HIVESYNC_V1_UNAVAILABLE_TEXT};
    REPORT(core, status, .state = state, .text = plw_str_from(texts[state]));
}

void plw_hivesync_show_upgrade_notice(plw_machine *core, bool side_known, bool update_host) {
    const char *side = update_host ? "the desktop" : "this plugin";
    REPORT(core, show_upgrade_notice, .has_update = side_known,
           .update = update_host ? HIVESYNC_DRIVER_SHOW_UPGRADE_NOTICE_UPDATE_HOST
                                 : HIVESYNC_DRIVER_SHOW_UPGRADE_NOTICE_UPDATE_PLUGIN,
           .text = plw_core_format(core, "The versions do not match. Please update %s.",
                                   side_known ? side : "the desktop and this plugin"));
}

static void show_refactor_failure(plw_machine *core, plw_str path) {
    REPORT(core, show_refactor_failure, .file_path = path,
           .text = PLW_STR("The refactoring was not applied. Please resolve it by hand."));
}

static void show_applied(plw_machine *core, const hivesync_v1_refactor_applied_payload *applied) {
    if (applied->success)
        REPORT(core, reload_file, .file_path = applied->file_path,
               .text = PLW_STR("The refactoring was applied."));
    else
        show_refactor_failure(core, applied->file_path);
}

static void show_preview(plw_machine *core, const hivesync_v1_preview_ready_payload *ready) {
    REPORT(core, show_preview, .preview_token = ready->preview_token,
           .expires_at = ready->expires_at,
           .text = plw_core_join(core, PLW_STR("The preview is ready: "), ready->preview_token));
}

void plw_hivesync_react(plw_machine *core, const hivesync_v1_host_message *message) {
    switch (message->kind) {
    case HIVESYNC_V1_HOST_MESSAGE_PREVIEW_READY:
        show_preview(core, &message->as.preview_ready.payload);
        break;
    case HIVESYNC_V1_HOST_MESSAGE_REFACTOR_APPLIED:
        show_applied(core, &message->as.refactor_applied.payload);
        break;
    case HIVESYNC_V1_HOST_MESSAGE_REFACTOR_FAILED:
        show_refactor_failure(core, message->as.refactor_failed.payload.file_path);
        break;
    case HIVESYNC_V1_HOST_MESSAGE_AI_SUGGESTION_READY:
        REPORT(core, open_suggestion, .job_id = message->as.ai_suggestion_ready.payload.job_id,
               .project_id = message->as.ai_suggestion_ready.payload.project_id);
        break;
    case HIVESYNC_V1_HOST_MESSAGE_DESKTOP_STATUS:
        plw_hivesync_show_status(core, message->as.desktop_status.payload.connected
                                           ? HIVESYNC_DRIVER_STATUS_STATE_CONNECTED
                                           : HIVESYNC_DRIVER_STATUS_STATE_DISCONNECTED);
        break;
    case HIVESYNC_V1_HOST_MESSAGE_ERROR:
        plw_hivesync_show_error(core, &message->as.error.payload);
        break;
    default:
        break;
    }
}
