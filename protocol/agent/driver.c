/* The driver's lines, and the tasks as lines. */
#include "stdio/driver.h"

#include "agent_driver.h"
#include "stdio_driver.h"

#include "plugwire/agent.h"

#define TASK(out, number, KIND, ...)                                                               \
    PLW_TELL(out, PLW_EVENT_TASK, number, agent_tasks_task, AGENT_TASKS_TASK_##KIND, __VA_ARGS__)

static plw_status add_agent(plw_order *order) {
    PLW_READ(order, agent_driver_add_agent, asked, order->line);
    plw_agent_type type = {asked.agent, asked.command.items, asked.command.count, asked.binary};
    return plw_agent_host_add_type(order->owner, &type, order->now, &order->request, order->err);
}

static plw_status open_workspace(plw_order *order) {
    PLW_READ(order, agent_driver_open_workspace, asked, order->line);
    plw_raw text;
    if (agent_driver_variables_encode(&text, &asked.environment, order->arena, order->err) !=
        PLW_OK)
        return order->err->code;
    PLW_READ(order, agent_v1_variables, environment, text);
    return plw_agent_host_open_workspace(
        order->owner, asked.workspace, asked.has_agent ? &asked.agent : NULL,
        asked.has_environment ? &environment : NULL, order->now, &order->request, order->err);
}

static plw_status change_workspace(plw_order *order) {
    PLW_READ(order, agent_driver_change_workspace, asked, order->line);
    bool closes = asked.action == AGENT_DRIVER_CHANGE_WORKSPACE_ACTION_CLOSE_WORKSPACE;
    return (closes ? plw_agent_host_close_workspace : plw_agent_host_restart_workspace)(
        order->owner, asked.workspace, order->now, &order->request, order->err);
}

static plw_status call(plw_order *order) {
    PLW_READ(order, stdio_driver_call, asked, order->line);
    plw_raw params = asked.has_params ? asked.params : PLW_STR("{}");
    /* Every known method is letters, and anything else would need escapes. */
    if (strspn(asked.method.data, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") !=
        asked.method.size)
        return plw_error_set(order->err, PLW_ERR_UNKNOWN, "the host sends no such request");
    PLW_READ(order, agent_v1_host_message, message,
             plw_driver_format(order->arena,
                               "{\"jsonrpc\":\"2.0\",\"id\":0,\"method\":\"%s\",\"params\":%.*s}",
                               asked.method.data, PLW_SPAN(params)));
    return plw_agent_host_submit_request(order->owner, asked.has_plugin ? &asked.plugin : NULL,
                                         &message, asked.timeout_ms, order->now, &order->request,
                                         order->err);
}

static agent_driver_overall overall(agent_driver_counts counts) {
    if (counts.busy)
        return counts.idle ? AGENT_DRIVER_OVERALL_MIXED : AGENT_DRIVER_OVERALL_BUSY;
    return counts.idle ? AGENT_DRIVER_OVERALL_IDLE : AGENT_DRIVER_OVERALL_NONE;
}

static agent_driver_workspace_state state_of(const plw_agent_workspace *workspace) {
    static const agent_driver_workspace_state_status statuses[] = {
        [AGENT_V1_STATUS_NONE] = AGENT_DRIVER_WORKSPACE_STATE_STATUS_NONE,
        [AGENT_V1_STATUS_IDLE] = AGENT_DRIVER_WORKSPACE_STATE_STATUS_IDLE,
        [AGENT_V1_STATUS_BUSY] = AGENT_DRIVER_WORKSPACE_STATE_STATUS_BUSY};
    return (agent_driver_workspace_state){.workspace = workspace->path,
                                          .agent = workspace->agent,
                                          .status = statuses[workspace->status]};
}

static plw_status get_status(plw_order *order) {
    size_t count = plw_agent_host_list_workspaces(order->owner, NULL, 0);
    plw_agent_workspace *all = plw_arena_alloc(order->arena, (count + 1) * sizeof *all);
    agent_driver_workspace_state *states =
        plw_arena_alloc(order->arena, (count + 1) * sizeof *states);
    agent_driver_counts counts = {0};
    if (!all || !states)
        return plw_core_no_memory(order->err);
    plw_agent_host_list_workspaces(order->owner, all, count);
    for (size_t i = 0; i < count; i++) {
        states[i] = state_of(&all[i]);
        counts.idle += all[i].status == AGENT_V1_STATUS_IDLE;
        counts.busy += all[i].status == AGENT_V1_STATUS_BUSY;
    }
    return PLW_DETAILS(order, agent_driver_overview, .status = overall(counts), .counts = counts,
                       .workspaces = {states, count});
}

static void tell_status(plw_telling *out, const plw_agent_status *status) {
    agent_driver_counts counts = {.idle = status->idle, .busy = status->busy};
    PLW_REPORT(out, agent_driver_status_event, .changed = state_of(&status->changed),
               .status = overall(counts), .counts = counts);
}

static void tell_stop(plw_telling *out, const agent_v1_stopped_params *stopped) {
    plw_raw error = {0};
    if (!stopped->has_error || plw_telling_has(out, agent_v1_agent_error_encode(
                                                        &error, &stopped->error, out->arena, NULL)))
        PLW_REPORT(out, agent_driver_server_stopped, .workspace = stopped->workspace,
                   .has_error = stopped->has_error, .error = error);
}

static void tell_adapter(plw_telling *out, plw_agent_host_event_kind kind,
                         const plw_agent_process *adapter) {
    agent_driver_command words = {adapter->type.command, adapter->type.word_count};
    bool is_gone = kind == PLW_AGENT_HOST_ADAPTER_GONE;
    plw_raw command;
    if (kind == PLW_AGENT_HOST_STOP_ADAPTER)
        TASK(out, adapter->task, STOP_ADAPTER, .as.stop_adapter.extra.count = 0);
    else if (kind != PLW_AGENT_HOST_START_ADAPTER)
        PLW_REPORT(out, agent_driver_adapter_event, .agent = adapter->type.name,
                   .event = is_gone ? AGENT_DRIVER_ADAPTER_EVENT_EVENT_ADAPTER_GONE
                                    : AGENT_DRIVER_ADAPTER_EVENT_EVENT_ADAPTER_READY,
                   .has_reason = is_gone, .reason = adapter->reason);
    else if (plw_telling_has(out, agent_driver_command_encode(&command, &words, out->arena, NULL)))
        TASK(out, adapter->task, START_ADAPTER, .as.start_adapter.command = command);
}

static void tell_host(plw_telling *out, const void *event) {
    const plw_agent_host_event *told = event;
    if (told->kind == PLW_AGENT_HOST_VERSION_AGREED)
        plw_tell_version(out, told->as.version);
    else if (told->kind == PLW_AGENT_HOST_STATUS)
        tell_status(out, &told->as.status);
    else if (told->kind == PLW_AGENT_HOST_SERVER_STOPPED)
        tell_stop(out, &told->as.server_stopped);
    else if (told->kind == PLW_AGENT_HOST_OUTCOME)
        plw_rpc_tell_outcome(out, &told->as.outcome.rpc);
    else
        tell_adapter(out, told->kind, &told->as.adapter);
}

plw_machine *plw_agent_host_new(const plw_config *config) {
    static const plw_action actions[] = {{"add_agent", add_agent},
                                         {"open_workspace", open_workspace},
                                         {"restart_workspace", change_workspace},
                                         {"close_workspace", change_workspace},
                                         {"get_status", get_status},
                                         {"call", call},
                                         {0}};
    static const char *const events[] = {"status",       "server_stopped", "adapter_ready",
                                         "adapter_gone", "version_agreed", NULL};
    static const plw_dialect dialect = {actions, events, tell_host, NULL};
    return plw_driver_attach(plw_agent_host_create(config, NULL), &dialect);
}

plw_status plw_agent_host_add(plw_machine *machine, plw_str agent, const plw_str *command,
                              size_t word_count, const char *binary, plw_ms now, plw_error *err) {
    plw_agent_type type = {agent, command, word_count, plw_str_from(binary ? binary : "")};
    return plw_agent_host_add_type(plw_agent_host_of(machine), &type, now, NULL, err);
}

plw_status plw_agent_adapter_failed(plw_machine *machine, uint64_t task, const char *reason,
                                    plw_ms now) {
    return plw_agent_host_report_failure(plw_agent_host_of(machine), task, reason, now);
}

static void tell_plugin(plw_telling *out, const void *event) {
    const plw_agent_adapter_event *told = event;
    const plw_agent_server *server = &told->as.server;
    const plw_agent_config_file *file = &told->as.config;
    bool starts = told->kind == PLW_AGENT_ADAPTER_START_SERVER;
    plw_raw variables;
    if (told->kind == PLW_AGENT_ADAPTER_VERSION_AGREED)
        plw_tell_version(out, told->as.version);
    else if (told->kind == PLW_AGENT_ADAPTER_STOP_SERVER)
        TASK(out, server->task, STOP_SERVER, .as.stop_server.extra.count = 0);
    else if (told->kind == PLW_AGENT_ADAPTER_HOST_GONE)
        TASK(out, 0, QUIT, .as.quit.extra.count = 0);
    else if (!plw_telling_has(out, agent_v1_variables_encode(&variables,
                                                             starts ? &server->environment
                                                                    : &file->params.variables,
                                                             out->arena, NULL)))
        return;
    else if (starts)
        TASK(out, server->task, START_SERVER,
             .as.start_server = {.binary = server->binary,
                                 .workspace = server->workspace,
                                 .has_port = server->port != 0,
                                 .port = server->port,
                                 .environment = variables});
    else
        TASK(out, file->task, WRITE_CONFIG,
             .as.write_config = {.path = file->params.path, .variables = variables});
}

plw_machine *plw_agent_adapter_new(const plw_config *config,
                                   const plw_agent_adapter_options *options) {
    static const char *const events[] = {"version_agreed", NULL};
    static const plw_dialect dialect = {NULL, events, tell_plugin, NULL};
    return plw_driver_attach(plw_agent_adapter_create(config, options, NULL), &dialect);
}

plw_status plw_agent_server_spawned(plw_machine *machine, uint64_t task, unsigned port,
                                    plw_ms now) {
    return plw_agent_adapter_report_spawned(plw_agent_adapter_of(machine), task, port, now);
}

plw_status plw_agent_server_ended(plw_machine *machine, uint64_t task, const char *how,
                                  plw_ms now) {
    return plw_agent_adapter_report_ended(plw_agent_adapter_of(machine), task, how, now);
}

plw_status plw_agent_config_written(plw_machine *machine, uint64_t task, const char *error,
                                    plw_ms now) {
    return plw_agent_adapter_report_written(plw_agent_adapter_of(machine), task, error, now);
}
