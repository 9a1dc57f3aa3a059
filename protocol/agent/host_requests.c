/* No invalid request leaves the host, and no invalid result reaches its caller. */
#include "agent/host.h"

/* Each with its method, and the types of its params and its result. */
#define REQUESTS(EACH)                                                                             \
    EACH(GET_SETUP_INFO, get_setup_info, "getSetupInfo", system, setup_info)                       \
    EACH(GENERATE_CONFIG_FILE, generate_config_file, "generateConfigFile", config_params, nothing) \
    EACH(START_SERVER, start_server, "startServer", start_params, server_address)                  \
    EACH(STOP_SERVER, stop_server, "stopServer", workspace_params, nothing)                        \
    EACH(RESTART_SERVER, restart_server, "restartServer", workspace_params, server_address)        \
    EACH(IS_RUNNING, is_running, "isRunning", workspace_params, running)                           \
    EACH(CONNECT, connect, "connect", workspace_port, nothing)                                     \
    EACH(DISCONNECT, disconnect, "disconnect", workspace_params, nothing)                          \
    EACH(GET_STATUS, get_status, "getStatus", workspace_params, status_result)                     \
    EACH(GET_SESSION, get_session, "getSession", workspace_params, session_result)                 \
    EACH(GET_STARTUP_COMMANDS, get_startup_commands, "getStartupCommands", nothing,                \
         startup_commands)                                                                         \
    EACH(GET_ENVIRONMENT_VARIABLES, get_environment_variables, "getEnvironmentVariables",          \
         workspace_params, terminal_environment)

#define METHOD(KIND, name, method, ...) [AGENT_V1_HOST_MESSAGE_##KIND] = (method),
static const char *const methods[] = {REQUESTS(METHOD)};

#define ENCODE(KIND, name, method, params_type, result_type)                                       \
    case AGENT_V1_HOST_MESSAGE_##KIND:                                                             \
        return agent_v1_##params_type##_encode(params, &message->as.name.params, arena, err);

static plw_status encode_params(plw_raw *params, const agent_v1_host_message *message,
                                plw_arena *arena, plw_error *err) {
    switch (message->kind) {
        REQUESTS(ENCODE)
    default:
        return plw_error_set(err, PLW_ERR_UNKNOWN, "the host sends no such request");
    }
}

#define DECODE(KIND, name, method, params_type, result_type)                                       \
    case AGENT_V1_HOST_MESSAGE_##KIND: {                                                           \
        agent_v1_##name##_reply reply;                                                             \
        plw_status status = agent_v1_##name##_reply_decode(&reply, text, arena, err);              \
        out->result_type = reply.result;                                                           \
        return status;                                                                             \
    }

static plw_status decode_result(plw_agent_result *out, agent_v1_host_message_kind kind,
                                plw_str text, plw_arena *arena, plw_error *err) {
    switch (kind) {
        REQUESTS(DECODE)
    default:
        return plw_error_set(err, PLW_ERR_UNKNOWN, "the host sends no such request");
    }
}

static void check_outcome(rpc_peer *peer, rpc_outcome *outcome) {
    const agent_call *call = (const void *)outcome->context.data;
    plw_agent_result result = {0};
    plw_error err;
    if (outcome->ending == PLW_RPC_RESULT &&
        decode_result(&result, call->kind, outcome->text, &peer->core->scratch, &err) != PLW_OK)
        plw_rpc_invalidate(peer->core, outcome, &err);
    if (outcome->ending == PLW_RPC_TIMEOUT)
        plw_agents_doubt((agent_type *)peer);
    call->on_outcome((agent_host *)peer->core, call, outcome, &result);
}

static plw_status send(agent_type *type, agent_call call, plw_raw params, plw_ms timeout,
                       plw_error *err) {
    timeout = timeout ? timeout : plw_core_scaled(type->peer.core, AGENT_V1_CALL_TIMEOUT_MS);
    rpc_request request = {methods[call.kind], params, timeout, check_outcome, PLW_KEY_OF(call)};
    return plw_rpc_call(&type->peer, &request, err);
}

plw_status plw_agents_call(agent_type *type, agent_call call, const agent_v1_host_message *message,
                           plw_error *err) {
    plw_raw params = {0};
    call.kind = message->kind;
    if (encode_params(&params, message, &type->peer.core->scratch, err) != PLW_OK)
        return err->code;
    return send(type, call, params, 0, err);
}

static void conclude(agent_host *self, const agent_call *call, const rpc_outcome *outcome,
                     const plw_agent_result *result) {
    plw_agents_conclude(&self->core, call->request, outcome, result);
}

static plw_status run(agent_host *self, const agent_request *asked, plw_error *err) {
    (void)self;
    if (!asked->type->is_ready)
        return plw_agents_postpone(asked->type, *asked, err);
    return send(asked->type, (agent_call){asked->kind, conclude, .request = asked->request},
                asked->json, asked->timeout, err);
}

static plw_status submit(agent_host *self, const plw_str *agent,
                         const agent_v1_host_message *message, plw_ms timeout, uint64_t *request,
                         plw_error *err) {
    agent_request asked = {run, .kind = message->kind, .timeout = timeout};
    if (encode_params(&asked.json, message, &self->core.scratch, err) != PLW_OK ||
        !(asked.type = plw_agents_find(self, agent, err)))
        return err->code;
    return plw_agents_take(self, asked, request, err);
}

plw_status plw_agent_host_submit_request(agent_host *self, const plw_str *agent,
                                         const agent_v1_host_message *message, plw_ms timeout,
                                         plw_ms now, uint64_t *request, plw_error *err) {
    return PLW_CALL(&self->core, submit(self, agent, message, timeout, request, err));
}
