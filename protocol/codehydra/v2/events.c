#include "codehydra/v2/events.h"

#define ACK_CHECK(event)                                                                           \
    static plw_status event(plw_raw payload, plw_arena *arena, plw_error *err) {                   \
        codehydra_v2_##event##_reply reply;                                                        \
        return codehydra_v2_##event##_reply_decode(&reply, payload, arena, err);                   \
    }

ACK_CHECK(ui_show_notification)
ACK_CHECK(ui_show_quick_pick)
ACK_CHECK(ui_show_input_box)
ACK_CHECK(api_workspace_get_status)
ACK_CHECK(api_workspace_get_agent_session)
ACK_CHECK(api_workspace_restart_agent_server)
ACK_CHECK(api_workspace_get_metadata)
ACK_CHECK(api_workspace_delete)
ACK_CHECK(api_workspace_create)

#define REQUEST(kind, name, check)                                                                 \
    [CODEHYDRA_V2_HOST_MESSAGE_##kind] = {name, check, CODEHYDRA_V2_ERROR_REQUEST_TIMED_OUT}

const request_kind *plw_codehydra_request_of(codehydra_v2_host_message_kind kind) {
    static const request_kind kinds[] = {
        REQUEST(SHUTDOWN, "shutdown", NULL),
        REQUEST(UI_SHOW_NOTIFICATION, "ui:showNotification", ui_show_notification),
        REQUEST(UI_STATUS_BAR_UPDATE, "ui:statusBarUpdate", NULL),
        REQUEST(UI_STATUS_BAR_DISPOSE, "ui:statusBarDispose", NULL),
        REQUEST(UI_SHOW_QUICK_PICK, "ui:showQuickPick", ui_show_quick_pick),
        REQUEST(UI_SHOW_INPUT_BOX, "ui:showInputBox", ui_show_input_box)};
    return kind < PLW_COUNT_OF(kinds) && kinds[kind].name ? &kinds[kind] : NULL;
}

bool plw_codehydra_waits_for_user(const request_kind *request) {
    return request->check_ack == ui_show_quick_pick || request->check_ack == ui_show_input_box;
}

#define CALL(kind, name, check)                                                                    \
    [CODEHYDRA_V2_PLUGIN_MESSAGE_API_WORKSPACE_##                                                  \
        kind] = {"api:workspace:" name, check, "Call timed out"}

const request_kind *plw_codehydra_call_of(codehydra_v2_plugin_message_kind kind) {
    static const request_kind calls[] = {
        CALL(GET_STATUS, "getStatus", api_workspace_get_status),
        CALL(GET_AGENT_SESSION, "getAgentSession", api_workspace_get_agent_session),
        CALL(RESTART_AGENT_SERVER, "restartAgentServer", api_workspace_restart_agent_server),
        CALL(GET_METADATA, "getMetadata", api_workspace_get_metadata),
        CALL(SET_METADATA, "setMetadata", NULL),
        CALL(EXECUTE_COMMAND, "executeCommand", NULL),
        CALL(OPEN_SYSTEM_PATH, "openSystemPath", NULL),
        CALL(DELETE, "delete", api_workspace_delete),
        CALL(CREATE, "create", api_workspace_create),
        [CODEHYDRA_V2_PLUGIN_MESSAGE_API_WORKSPACE_AGENT_LIFECYCLE] =
            {.name = "api:workspace:agentLifecycle"},
        [CODEHYDRA_V2_PLUGIN_MESSAGE_API_LOG] = {.name = "api:log"}};
    return kind < PLW_COUNT_OF(calls) ? &calls[kind] : NULL;
}

plw_status plw_codehydra_need_v2(bool is_v2, plw_error *err) {
    return is_v2 ? PLW_OK : plw_error_set(err, PLW_ERR_STATE, "version 1 has no such message");
}

void plw_codehydra_place_missing_argument(plw_error *err) {
    if (!err->pointer[0] && (err->code == PLW_ERR_RANGE || err->code == PLW_ERR_MISSING))
        *err = (plw_error){PLW_ERR_MISSING, "the argument is missing", err->offset, "/1"};
}
