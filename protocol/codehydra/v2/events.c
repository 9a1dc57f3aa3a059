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

const request_kind *plw_codehydra_request_named(plw_str name) {
    static const request_kind requests[] = {
        {"shutdown", NULL, CODEHYDRA_V2_ERROR_REQUEST_TIMED_OUT},
        {"ui:showNotification", ui_show_notification, CODEHYDRA_V2_ERROR_REQUEST_TIMED_OUT},
        {"ui:statusBarUpdate", NULL, CODEHYDRA_V2_ERROR_REQUEST_TIMED_OUT},
        {"ui:statusBarDispose", NULL, CODEHYDRA_V2_ERROR_REQUEST_TIMED_OUT},
        {"ui:showQuickPick", ui_show_quick_pick, CODEHYDRA_V2_ERROR_REQUEST_TIMED_OUT},
        {"ui:showInputBox", ui_show_input_box, CODEHYDRA_V2_ERROR_REQUEST_TIMED_OUT}};
    for (size_t i = 0; i < PLW_COUNT_OF(requests); i++)
        if (plw_str_equal(name, plw_str_from(requests[i].name)))
            return &requests[i];
    return NULL;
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

plw_raw plw_codehydra_event(plw_machine *core, const char *name, plw_raw argument) {
    if (!argument.size)
        return plw_core_format(core, "[\"%s\"]", name);
    plw_str head = plw_core_format(core, "[\"%s\",", name);
    return plw_core_join(core, plw_core_join(core, head, argument), PLW_STR("]"));
}

void plw_codehydra_place_missing_argument(plw_error *err) {
    if (!err->pointer[0] && (err->code == PLW_ERR_RANGE || err->code == PLW_ERR_MISSING))
        *err = (plw_error){PLW_ERR_MISSING, "the argument is missing", err->offset, "/1"};
}
