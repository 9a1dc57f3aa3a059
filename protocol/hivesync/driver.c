/* The driver's lines. Those of the plugin have what its user is to see, and no text of the host's
 * gets into that, except for a token. */
#include "common/driver.h"

#include "hivesync_driver.h"

#include "plugwire/hivesync.h"

static plw_status push_suggestion(plw_order *order) {
    PLW_READ(order, hivesync_driver_push_suggestion, asked, order->line);
    hivesync_v1_ai_suggestion_ready_payload ready = {.job_id = asked.job_id,
                                                     .project_id = asked.project_id};
    return plw_hivesync_host_submit_suggestion(order->owner, &ready, order->now, order->err);
}

static void tell_host(plw_telling *out, const void *event) {
    const plw_hivesync_host_event *told = event;
    if (told->kind == PLW_HIVESYNC_HOST_REQUEST)
        plw_tell_task(out, told->as.request.task, told->as.request.text);
    else
        plw_tell_version(out, told->as.version);
}

plw_machine *plw_hivesync_host_new(const plw_config *config, const char *program_version) {
    static const plw_action actions[] = {{"push_suggestion", push_suggestion}, {0}};
    static const char *const events[] = {"version_agreed", NULL};
    static const plw_dialect dialect = {actions, events, tell_host, NULL};
    return plw_driver_attach(plw_hivesync_host_create(config, program_version, NULL), &dialect);
}

plw_status plw_hivesync_host_reply(plw_machine *machine, uint64_t task,
                                   const hivesync_v1_host_message *replies, size_t count,
                                   plw_ms now) {
    return plw_hivesync_host_submit_replies(plw_hivesync_host_of(machine), task, replies, count,
                                            now, NULL);
}

void plw_hivesync_host_note_preview(plw_machine *machine, uint64_t unix_seconds) {
    plw_hivesync_host_set_preview_time(plw_hivesync_host_of(machine), unix_seconds);
}

plw_status plw_hivesync_host_crash(plw_machine *machine, plw_ms now) {
    return plw_hivesync_host_submit_crash(plw_hivesync_host_of(machine), now);
}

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

static void show_error(plw_telling *out, plw_str code, bool has_timed_out) {
    const category *found = categories;
    while (found->code && !(plw_str_equal(code, plw_str_from(found->code)) &&
                            (has_timed_out || !found->only_if_timed_out)))
        found++;
    PLW_REPORT(out, hivesync_driver_show_error, .category = plw_str_from(found->name),
               .text = plw_str_from(found->text));
}

static void show_status(plw_telling *out, hivesync_driver_status_state state) {
    static const char *const texts[] = {
        [HIVESYNC_DRIVER_STATUS_STATE_CONNECTED] = "Desktop Connected",
        [HIVESYNC_DRIVER_STATUS_STATE_DISCONNECTED] = "Desktop Disconnected",
        [HIVESYNC_DRIVER_STATUS_STATE_UNAVAILABLE] = HIVESYNC_V1_UNAVAILABLE_TEXT};
    PLW_REPORT(out, hivesync_driver_status, .state = state, .text = plw_str_from(texts[state]));
}

static void show_upgrade_notice(plw_telling *out, plw_hivesync_outdated outdated) {
    static const char *const sides[] = {[PLW_HIVESYNC_OUTDATED_UNKNOWN] =
                                            "the desktop and this plugin",
                                        [PLW_HIVESYNC_OUTDATED_HOST] = "the desktop",
                                        [PLW_HIVESYNC_OUTDATED_PLUGIN] = "this plugin"};
    PLW_REPORT(out, hivesync_driver_show_upgrade_notice,
               .has_update = outdated != PLW_HIVESYNC_OUTDATED_UNKNOWN,
               .update = outdated == PLW_HIVESYNC_OUTDATED_HOST
                             ? HIVESYNC_DRIVER_SHOW_UPGRADE_NOTICE_UPDATE_HOST
                             : HIVESYNC_DRIVER_SHOW_UPGRADE_NOTICE_UPDATE_PLUGIN,
               .text = plw_driver_format(out->arena, "The versions do not match. Please update %s.",
                                         sides[outdated]));
}

#define END(out, request, OUTCOME)                                                                 \
    PLW_TELL(out, PLW_EVENT_ANSWER, request, hivesync_driver_ending,                               \
             .outcome = HIVESYNC_DRIVER_ENDING_OUTCOME_##OUTCOME)

static void show_refactoring(plw_telling *out, uint64_t request, bool is_applied, plw_str path) {
    if (is_applied) {
        PLW_REPORT(out, hivesync_driver_reload_file, .file_path = path,
                   .text = PLW_STR("The refactoring was applied."));
        END(out, request, REFACTOR_APPLIED);
    } else {
        PLW_REPORT(out, hivesync_driver_show_refactor_failure, .file_path = path,
                   .text = PLW_STR("The refactoring was not applied. Please resolve it by hand."));
        END(out, request, REFACTOR_FAILED);
    }
}

static void show_preview(plw_telling *out, uint64_t request,
                         const hivesync_v1_preview_ready_payload *ready) {
    PLW_REPORT(out, hivesync_driver_show_preview, .preview_token = ready->preview_token,
               .expires_at = ready->expires_at,
               .text = plw_driver_format(out->arena, "The preview is ready: %s",
                                         ready->preview_token.data));
    PLW_TELL(out, PLW_EVENT_ANSWER, request, hivesync_driver_ending,
             .outcome = HIVESYNC_DRIVER_ENDING_OUTCOME_PREVIEW_READY, .has_preview_token = true,
             .preview_token = ready->preview_token);
}

static void show_message(plw_telling *out, const hivesync_v1_host_message *message,
                         uint64_t request) {
    switch (message->kind) {
    case HIVESYNC_V1_HOST_MESSAGE_PREVIEW_READY:
        show_preview(out, request, &message->as.preview_ready.payload);
        break;
    case HIVESYNC_V1_HOST_MESSAGE_REFACTOR_APPLIED:
        show_refactoring(out, request, message->as.refactor_applied.payload.success,
                         message->as.refactor_applied.payload.file_path);
        break;
    case HIVESYNC_V1_HOST_MESSAGE_REFACTOR_FAILED:
        show_refactoring(out, request, false, message->as.refactor_failed.payload.file_path);
        break;
    case HIVESYNC_V1_HOST_MESSAGE_AI_SUGGESTION_READY:
        PLW_REPORT(out, hivesync_driver_open_suggestion,
                   .job_id = message->as.ai_suggestion_ready.payload.job_id,
                   .project_id = message->as.ai_suggestion_ready.payload.project_id);
        break;
    case HIVESYNC_V1_HOST_MESSAGE_DESKTOP_STATUS:
        show_status(out, message->as.desktop_status.payload.connected
                             ? HIVESYNC_DRIVER_STATUS_STATE_CONNECTED
                             : HIVESYNC_DRIVER_STATUS_STATE_DISCONNECTED);
        break;
    default:
        show_error(out, message->as.error.payload.code, message->as.error.payload.timed_out);
        END(out, request, ERROR);
    }
}

static void tell_plugin(plw_telling *out, const void *event) {
    const plw_hivesync_plugin_event *told = event;
    if (told->kind == PLW_HIVESYNC_PLUGIN_CONNECTED) {
        show_status(out, HIVESYNC_DRIVER_STATUS_STATE_CONNECTED);
    } else if (told->kind == PLW_HIVESYNC_PLUGIN_DISCONNECTED) {
        show_status(out, HIVESYNC_DRIVER_STATUS_STATE_DISCONNECTED);
    } else if (told->kind == PLW_HIVESYNC_PLUGIN_UNAVAILABLE) {
        show_status(out, HIVESYNC_DRIVER_STATUS_STATE_UNAVAILABLE);
    } else if (told->kind == PLW_HIVESYNC_PLUGIN_VERSION_AGREED) {
        plw_tell_version(out, told->as.version);
    } else if (told->kind == PLW_HIVESYNC_PLUGIN_MISMATCH) {
        show_upgrade_notice(out, told->as.outdated);
    } else if (told->kind == PLW_HIVESYNC_PLUGIN_MESSAGE) {
        show_message(out, &told->as.received.message, told->as.received.request);
    } else if (told->kind == PLW_HIVESYNC_PLUGIN_REFUSED) {
        show_error(out, PLW_STR("invalid_payload"), false);
        END(out, told->as.request, ERROR);
    } else if (told->kind == PLW_HIVESYNC_PLUGIN_SENT) {
        END(out, told->as.request, SENT);
    } else {
        END(out, told->as.request, LOST);
    }
}

static plw_status ask(plw_order *order) {
    PLW_READ(order, hivesync_driver_ask, asked, order->line);
    plw_raw payload;
    if (hivesync_driver_payload_encode(&payload, &asked.payload, order->arena, order->err) !=
        PLW_OK)
        return order->err->code;
    PLW_READ(order, hivesync_v1_plugin_message, message,
             plw_driver_format(order->arena, "{\"type\":\"%s\",\"payload\":%.*s}",
                               PLW_NAME(hivesync_driver_ask_action, asked.action).data,
                               PLW_SPAN(payload)));
    return plw_hivesync_plugin_submit_request(order->owner, &message, order->now, &order->request,
                                              order->err);
}

static plw_status reconnect(plw_order *order) {
    return plw_hivesync_plugin_reconnect(order->owner, order->now, order->err);
}

plw_machine *plw_hivesync_plugin_new(const plw_config *config, unsigned port,
                                     plw_hivesync_transport transport) {
    static const plw_action actions[] = {{"request_preview", ask},
                                         {"apply_refactor", ask},
                                         {"open_external_diff", ask},
                                         {"reconnect", reconnect},
                                         {0}};
    static const char *const events[] = {
        "status",      "version_agreed",      "show_preview",
        "reload_file", "open_suggestion",     "show_refactor_failure",
        "show_error",  "show_upgrade_notice", NULL};
    static const plw_dialect dialect = {actions, events, tell_plugin, NULL};
    return plw_driver_attach(plw_hivesync_plugin_create(config, port, transport, NULL), &dialect);
}
