/* The action call_api: the functions that a plugin exports, each of which sends one event. */
#include "codehydra/driver.h"

#include "codehydra/v2/events.h"
#include "driver_v1.h"
#include "window_driver.h"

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
        return plw_core_no_memory(err);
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

/* A function that fails returns a failure, so the action itself has been carried out. */
static plw_status return_failure(plw_order *order, plw_str error) {
    codehydra_v1_result failure = plw_codehydra_failure(error);
    plw_raw result;
    if (codehydra_v1_result_encode(&result, &failure, order->arena, order->err) != PLW_OK)
        return order->err->code;
    return PLW_DETAILS(order, window_driver_api_outcome, .has_result = true, .result = result);
}

plw_status plw_codehydra_call_api(plw_order *order) {
    PLW_READ(order, window_driver_call_api, asked, order->line);
    const function *called = function_named(asked.function);
    plw_error *err = order->err;
    codehydra_v2_plugin_message message;
    plw_raw argument;
    if (!called)
        return PLW_OK;
    const char *name = plw_codehydra_call_of(called->sends)->name;
    if (make_argument(&argument, called, asked.args, order->arena, err) != PLW_OK ||
        codehydra_v2_plugin_message_decode(&message,
                                           plw_codehydra_event(order->arena, name, argument),
                                           order->arena, err) != PLW_OK)
        return return_failure(order, plw_core_describe(order->machine, "Invalid call", err));
    if (plw_codehydra_v2_plugin_submit_call(order->owner, &message, order->now, &order->request,
                                            err) != PLW_OK)
        return return_failure(order, plw_str_from(err->reason));
    return PLW_OK;
}
