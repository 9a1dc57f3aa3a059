/* No invalid request leaves the host, and no invalid result reaches its caller. */
#include "agent/host.h"

#include "stdio_driver.h"

#include "plugwire/internal/text.h"

#include <string.h>

#define CHECKER(name)                                                                              \
    static plw_status check_##name(plw_str text, plw_arena *arena, plw_error *err) {               \
        agent_v1_##name##_reply reply;                                                             \
        return agent_v1_##name##_reply_decode(&reply, text, arena, err);                           \
    }

CHECKER(get_setup_info)
CHECKER(generate_config_file)
CHECKER(start_server)
CHECKER(stop_server)
CHECKER(restart_server)
CHECKER(is_running)
CHECKER(connect)
CHECKER(disconnect)
CHECKER(get_status)
CHECKER(get_session)
CHECKER(get_startup_commands)
CHECKER(get_environment_variables)

typedef struct known_request {
    const char *method;
    plw_status (*check_reply)(plw_str text, plw_arena *arena, plw_error *err);
} known_request;

static const known_request requests[] = {
    {"getSetupInfo", check_get_setup_info},
    {"generateConfigFile", check_generate_config_file},
    {"startServer", check_start_server},
    {"stopServer", check_stop_server},
    {"restartServer", check_restart_server},
    {"isRunning", check_is_running},
    {"connect", check_connect},
    {"disconnect", check_disconnect},
    {"getStatus", check_get_status},
    {"getSession", check_get_session},
    {"getStartupCommands", check_get_startup_commands},
    {"getEnvironmentVariables", check_get_environment_variables}};

/* The start of each call's context. The caller's own follows. */
typedef struct checked_call {
    const known_request *request;
    void (*on_outcome)(rpc_peer *peer, const rpc_outcome *outcome);
} checked_call;

static const known_request *find_request(plw_str method) {
    for (size_t i = 0; i < PLW_COUNT_OF(requests); i++)
        if (plw_str_equal(method, plw_str_from(requests[i].method)))
            return &requests[i];
    return NULL;
}

static void check_outcome(rpc_peer *peer, const rpc_outcome *given) {
    checked_call call;
    rpc_outcome outcome = *given;
    plw_error err;
    memcpy(&call, given->context.data, sizeof call);
    outcome.context =
        (plw_str){given->context.data + sizeof call, given->context.size - sizeof call};
    if (outcome.kind == RPC_RESULT &&
        call.request->check_reply(outcome.text, &peer->core->scratch, &err) != PLW_OK)
        plw_rpc_invalidate(peer->core, &outcome, &err);
    if (outcome.kind == RPC_TIMEOUT)
        plw_agents_doubt((agent_type *)peer);
    call.on_outcome(peer, &outcome);
}

static plw_status check_request(plw_machine *core, const char *method, plw_raw params,
                                plw_error *err) {
    agent_v1_host_message message;
    plw_str text =
        plw_core_format(core, "{\"jsonrpc\":\"2.0\",\"id\":0,\"method\":\"%s\",\"params\":%.*s}",
                        method, (int)params.size, params.data);
    plw_core_use_wire_limits(core);
    return agent_v1_host_message_decode(&message, text, &core->scratch, err);
}

plw_status plw_agents_call(agent_type *type, rpc_request request, plw_error *err) {
    plw_machine *core = type->peer.core;
    checked_call call = {find_request(plw_str_from(request.method)), request.on_outcome};
    if (check_request(core, request.method, request.params, err) != PLW_OK)
        return err->code;
    request.on_outcome = check_outcome;
    request.context = plw_core_join(core, PLW_KEY_OF(call), request.context);
    if (request.context.size < sizeof call)
        return plw_error_set(err, PLW_ERR_MEMORY, "out of memory");
    if (!request.timeout)
        request.timeout = plw_core_scaled(core, AGENT_V1_CALL_TIMEOUT_MS);
    return plw_rpc_call(&type->peer, &request, NULL, err);
}

static void answer(rpc_peer *peer, const rpc_outcome *outcome) {
    plw_rpc_answer_action(peer->core, outcome->context, outcome);
}

plw_status plw_agents_call_action(void *owner, plw_raw id, plw_str line, plw_error *err) {
    agent_host *self = owner;
    stdio_driver_call asked;
    if (stdio_driver_call_decode(&asked, line, &self->core.scratch, err) != PLW_OK)
        return err->code;
    const known_request *known = find_request(asked.method);
    if (!known)
        return plw_error_set(err, PLW_ERR_UNKNOWN, "the host sends no such request");
    agent_type *type = plw_agents_find(self, asked.has_plugin, asked.plugin, err);
    if (!type)
        return err->code;
    if (!type->is_ready)
        return plw_agents_postpone(type, (agent_action){.id = id, .line = line}, err);
    return plw_agents_call(type,
                           (rpc_request){.method = known->method,
                                         .params = asked.has_params ? asked.params : PLW_STR("{}"),
                                         .timeout = asked.has_timeout_ms ? asked.timeout_ms : 0,
                                         .on_outcome = answer,
                                         .context = id},
                           err);
}
