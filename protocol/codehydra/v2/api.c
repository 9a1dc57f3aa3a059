/* The functions that the plugin exports, each of which sends one event. */
#include "codehydra/v2/plugin.h"

#include "driver_v1.h"

#include "plugwire/internal/text.h"

#define MOST_PARAMETERS 2

typedef struct function {
    const char *name;
    const char *parameters[MOST_PARAMETERS]; /* The members that its first arguments become. */
    const char *level;                       /* Of a log line, as JSON. */
    codehydra_v2_plugin_message_kind sends;
    bool takes_options; /* One more argument, an object, holds further members. */
} function;

#define WORKSPACE(function, kind)                                                                  \
    .name = "codehydra.workspace." function,                                                       \
    .sends = CODEHYDRA_V2_PLUGIN_MESSAGE_API_WORKSPACE_##kind
#define LOG(word)                                                                                  \
    .name = "codehydra.log." word, .sends = CODEHYDRA_V2_PLUGIN_MESSAGE_API_LOG,                   \
    .parameters = {"message", "context"}, .level = "\"" word "\""

static const function functions[] = {
    {WORKSPACE("getStatus", GET_STATUS), .takes_options = true},
    {WORKSPACE("getAgentSession", GET_AGENT_SESSION)},
    {WORKSPACE("restartAgentServer", RESTART_AGENT_SERVER)},
    {WORKSPACE("getMetadata", GET_METADATA)},
    {WORKSPACE("setMetadata", SET_METADATA), .parameters = {"key", "value"}},
    {WORKSPACE("executeCommand", EXECUTE_COMMAND), .parameters = {"command", "args"}},
    {WORKSPACE("openSystemPath", OPEN_SYSTEM_PATH), .parameters = {"app", "path"}},
    {WORKSPACE("delete", DELETE), .takes_options = true},
    {WORKSPACE("create", CREATE), .parameters = {"name", "base"}, .takes_options = true},
    {LOG("silly")},
    {LOG("debug")},
    {LOG("info")},
    {LOG("warn")},
    {LOG("error")}};

static const function *function_named(plw_str name) {
    for (size_t i = 0; i < PLW_COUNT_OF(functions); i++)
        if (plw_str_equal(name, plw_str_from(functions[i].name)))
            return &functions[i];
    return NULL;
}

/* The event's argument. It is empty for a function that takes nothing, and an object otherwise. */
static plw_status make_argument(plw_raw *argument, const function *called,
                                window_driver_call_api_args args, plw_arena *arena,
                                plw_error *err) {
    driver_v1_details options = {0};
    size_t named = 0;
    while (named < MOST_PARAMETERS && called->parameters[named])
        named++;
    *argument = PLW_STR("");
    if (args.count > named + called->takes_options)
        return plw_error_set(err, PLW_ERR_UNEXPECTED, "there are too many arguments");
    if (!named && !called->takes_options)
        return PLW_OK;
    if (args.count > named && !plw_str_equal(args.items[named], PLW_STR("null")) &&
        driver_v1_details_decode(&options, args.items[named], arena, err) != PLW_OK)
        return err->code;

    plw_member *members =
        plw_arena_alloc(arena, (1 + named + options.extra.count) * sizeof *members);
    size_t count = 0;
    if (!members)
        return plw_error_set(err, PLW_ERR_MEMORY, "out of memory");
    if (called->level)
        members[count++] =
            (plw_member){.name = PLW_STR("level"), .value = plw_str_from(called->level)};
    for (size_t i = 0; i < named && i < args.count; i++)
        members[count++] =
            (plw_member){.name = plw_str_from(called->parameters[i]), .value = args.items[i]};
    for (size_t i = 0; i < options.extra.count; i++)
        members[count++] = options.extra.items[i];
    return driver_v1_details_encode(argument, &(driver_v1_details){.extra = {members, count}},
                                    arena, err);
}

/* Answers the action `id`, at once or with the ack, unless it returns why it sent nothing. */
static const char *send_call(plugin_v2 *self, plw_raw id, const request_kind *kind,
                             plw_raw payload) {
    plw_machine *core = &self->base.core;
    sio_packet packet = {.type = SIO_EVENT, .has_id = kind->timed_out, .payload = payload};
    plw_call *call = NULL;
    if (self->base.client.state != SIO_JOINED)
        return "Host not connected";
    if (packet.has_id) {
        call =
            plw_call_begin(&self->calls, id, plw_core_scaled(core, CODEHYDRA_V2_CALL_TIMEOUT_MS));
        if (!call)
            return "Too many calls are open";
        call->about = kind;
        packet.id = call->number;
    }
    if (!plw_sio_client_send(&self->base.client, &packet)) {
        if (call)
            plw_call_end(call);
        return "The call is larger than the host takes";
    }
    if (!call)
        plw_codehydra_answer(core, id, (codehydra_v1_result){.kind = CODEHYDRA_V1_RESULT_SUCCESS},
                             NULL);
    return NULL;
}

plw_status plw_codehydra_call_api(void *owner, plw_raw id, plw_str line, plw_error *err) {
    plw_machine *core = owner;
    window_driver_call_api asked;
    codehydra_v2_plugin_message message;
    plw_raw payload;
    if (window_driver_call_api_decode(&asked, line, &core->scratch, err) != PLW_OK)
        return err->code;
    const function *called = function_named(asked.function);
    if (!called) {
        plw_core_answer(core, id, PLW_STR(""));
        return PLW_OK;
    }
    const request_kind *kind = plw_codehydra_call_of(called->sends);
    plw_core_use_wire_limits(core);
    plw_status status = make_argument(&payload, called, asked.args, &core->scratch, err);
    if (status == PLW_OK) {
        payload = plw_codehydra_event(core, kind->name, payload);
        status = codehydra_v2_plugin_message_decode(&message, payload, &core->scratch, err);
    }
    if (status != PLW_OK) {
        plw_codehydra_answer(
            core, id, plw_codehydra_failure(plw_core_describe(core, "Invalid call", err)), NULL);
        return PLW_OK;
    }
    const char *fault = send_call(owner, id, kind, payload);
    if (fault)
        plw_codehydra_answer(core, id, plw_codehydra_failure(plw_str_from(fault)), NULL);
    return PLW_OK;
}
