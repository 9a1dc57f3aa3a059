#include "agent/host.h"

#include "plugwire/internal/text.h"

#include <stdlib.h>
#include <utlist.h>

typedef struct postponed {
    struct postponed *prev;
    struct postponed *next;
    agent_action action;
} postponed;

static agent_host *host_of(const agent_type *type) {
    return (agent_host *)type->peer.core;
}

static void report(agent_type *type, const plw_str *reason) {
    plw_machine *core = type->peer.core;
    plw_str line;
    agent_driver_adapter_event event = {.event =
                                            reason ? AGENT_DRIVER_ADAPTER_EVENT_EVENT_ADAPTER_GONE
                                                   : AGENT_DRIVER_ADAPTER_EVENT_EVENT_ADAPTER_READY,
                                        .agent = type->name,
                                        .has_reason = reason,
                                        .reason = reason ? *reason : PLW_STR("")};
    if (agent_driver_adapter_event_encode(&line, &event, &core->scratch, NULL) == PLW_OK)
        plw_core_event(core, PLW_EVENT_REPORT, line);
}

/* With no outcome the actions are only freed. */
static void settle(agent_type *type, const rpc_outcome *outcome) {
    plw_machine *core = type->peer.core;
    postponed *each = type->postponed;
    type->postponed = NULL;
    type->postponed_count = 0;
    for (postponed *next; each; each = next) {
        next = each->next;
        agent_action *action = &each->action;
        if (outcome && action->line.data && (outcome->kind == RPC_RESULT || action->is_close))
            plw_core_dispatch(core, core->behaviour->actions, core, action->line);
        else if (outcome)
            plw_rpc_answer_action(core, action->id, outcome);
        plw_agent_release(&action->id);
        plw_agent_release(&action->line);
        plw_agent_release(&action->workspace);
        free(each);
    }
}

static void dismiss(agent_type *type, const rpc_outcome *why) {
    uint64_t task = type->task;
    if (!task)
        return;
    type->task = 0;
    type->is_ready = type->is_doubted = false;
    plw_workspaces_orphan(host_of(type), type);
    plw_rpc_close(&type->peer);
    plw_agent_ask_owner(type->peer.core, task,
                        &(agent_tasks_task){.kind = AGENT_TASKS_TASK_STOP_ADAPTER});
    report(type, &why->message);
    settle(type, why);
}

static void lose(agent_type *type, plw_str reason) {
    dismiss(type, &(rpc_outcome){.kind = RPC_GONE, .message = reason});
}

static void on_gone(rpc_peer *peer) {
    lose((agent_type *)peer, PLW_STR("the adapter has exited, or closed its output"));
}

static void on_initialized(rpc_peer *peer, const rpc_outcome *given) {
    agent_type *type = (agent_type *)peer;
    agent_v1_initialize_reply reply;
    rpc_outcome outcome = *given;
    plw_error err;
    if (outcome.kind == RPC_RESULT &&
        agent_v1_initialize_reply_decode(&reply, outcome.text, &peer->core->scratch, &err) !=
            PLW_OK)
        plw_rpc_invalidate(peer->core, &outcome, &err);
    if (outcome.kind == RPC_GONE)
        return;
    if (outcome.kind != RPC_RESULT) {
        dismiss(type, &outcome);
        return;
    }
    type->is_ready = true;
    report(type, NULL);
    settle(type, &outcome);
}

static void greet(agent_type *type) {
    plw_machine *core = type->peer.core;
    plw_error err;
    agent_v1_initialize_params params = {.protocolVersion = PLW_STR(AGENT_V1_VERSION),
                                         .has_binary = type->binary.data,
                                         .binary = type->binary};
    rpc_request request = {.timeout = plw_core_scaled(core, AGENT_V1_CALL_TIMEOUT_MS),
                           .on_outcome = on_initialized};
    plw_rpc_open(&type->peer, type->task);
    if (agent_v1_initialize_params_encode(&request.params, &params, &core->scratch, &err) !=
            PLW_OK ||
        plw_rpc_initialize(&type->peer, &request, &err) != PLW_OK)
        lose(type, plw_core_describe(core, "cannot send initialize", &err));
}

static void on_verdict(rpc_peer *peer, const rpc_outcome *outcome) {
    ((agent_type *)peer)->is_doubted = false;
    if (outcome->kind == RPC_TIMEOUT)
        lose((agent_type *)peer, PLW_STR("the adapter has stopped answering"));
}

void plw_agents_doubt(agent_type *type) {
    rpc_request request = {.method = "getStartupCommands",
                           .params = PLW_STR("{}"),
                           .timeout = plw_core_scaled(type->peer.core, AGENT_V1_CALL_TIMEOUT_MS),
                           .on_outcome = on_verdict};
    if (!type->is_doubted)
        type->is_doubted = plw_rpc_call(&type->peer, &request, NULL, NULL) == PLW_OK;
}

static void launch(agent_type *type) {
    plw_machine *core = type->peer.core;
    if (type->task)
        return;
    type->task = core->next_link++;
    plw_agent_ask_owner(core, type->task,
                        &(agent_tasks_task){.kind = AGENT_TASKS_TASK_START_ADAPTER,
                                            .as.start_adapter.command = type->command});
}

plw_status plw_agents_postpone(agent_type *type, agent_action action, plw_error *err) {
    plw_machine *core = type->peer.core;
    if (core->stopped)
        return plw_error_set(err, PLW_ERR_STATE, "the host is shutting down");
    if (type->postponed_count >= core->config.max_calls)
        return plw_error_set(err, PLW_ERR_LIMIT, "too many actions wait for this adapter");
    postponed *added = plw_core_check(core, calloc(1, sizeof *added));
    if (!added)
        return plw_error_set(err, PLW_ERR_MEMORY, "out of memory");
    plw_agent_keep(core, &added->action.id, action.id);
    plw_agent_keep(core, &added->action.line, action.line);
    plw_agent_keep(core, &added->action.workspace, action.workspace);
    added->action.is_close = action.is_close;
    DL_APPEND(type->postponed, added);
    type->postponed_count++;
    launch(type);
    return PLW_OK;
}

agent_type *plw_agents_awaited_by(const agent_host *self, plw_str workspace) {
    for (agent_type *type = self->types; type; type = type->next)
        for (const postponed *each = type->postponed; each; each = each->next)
            if (each->action.workspace.data && plw_str_equal(each->action.workspace, workspace))
                return type;
    return NULL;
}

agent_type *plw_agents_find(agent_host *self, bool is_named, plw_str name, plw_error *err) {
    agent_type *each = self->types;
    while (each && is_named && !plw_str_equal(each->name, name))
        each = each->next;
    if (!each)
        plw_error_set(err, PLW_ERR_STATE,
                      is_named ? "there is no such agent type" : "no agent type has been added");
    return each;
}

static agent_type *add_type(agent_host *self, const agent_driver_add_agent *asked, plw_error *err) {
    static const rpc_handlers handlers = {.version = AGENT_V1_VERSION,
                                          .notifications = plw_workspaces_notifications,
                                          .on_gone = on_gone};
    plw_machine *core = &self->core;
    plw_raw command;
    if (agent_driver_command_encode(&command, &asked->command, &core->scratch, err) != PLW_OK)
        return NULL;
    if (core->stopped || plw_agents_find(self, true, asked->agent, NULL)) {
        plw_error_set(err, PLW_ERR_STATE,
                      core->stopped ? "the host is shutting down" : "that agent type exists");
        return NULL;
    }
    agent_type *added = plw_core_check(core, calloc(1, sizeof *added));
    if (!added) {
        plw_error_set(err, PLW_ERR_MEMORY, "out of memory");
        return NULL;
    }
    plw_rpc_init(&added->peer, core, &handlers, true);
    plw_agent_keep(core, &added->name, asked->agent);
    plw_agent_keep(core, &added->command, command);
    if (asked->has_binary)
        plw_agent_keep(core, &added->binary, asked->binary);
    LL_APPEND(self->types, added);
    launch(added);
    return added;
}

static plw_status add_agent(void *owner, plw_raw id, plw_str line, plw_error *err) {
    agent_host *self = owner;
    agent_driver_add_agent asked;
    if (agent_driver_add_agent_decode(&asked, line, &self->core.scratch, err) != PLW_OK)
        return err->code;
    agent_type *added = add_type(self, &asked, err);
    return added ? plw_agents_postpone(added, (agent_action){.id = id}, err) : err->code;
}

plw_status plw_agent_host_add(plw_machine *machine, plw_str agent, const plw_str *command,
                              size_t word_count, const char *binary, plw_ms now, plw_error *err) {
    agent_driver_add_agent asked = {.agent = agent,
                                    .command = {command, word_count},
                                    .has_binary = binary,
                                    .binary = plw_str_from(binary ? binary : "")};
    plw_error unwanted;
    plw_str checked;
    err = err ? err : &unwanted;
    plw_core_enter(machine, now);
    bool added =
        agent_driver_add_agent_encode(&checked, &asked, &machine->scratch, err) == PLW_OK &&
        add_type((agent_host *)machine, &asked, err);
    plw_status status = plw_core_leave(machine);
    return added ? status : err->code;
}

static agent_type *find_task(const agent_host *self, uint64_t task) {
    agent_type *found;
    LL_SEARCH_SCALAR(self->types, found, task, task);
    return found;
}

plw_status plw_agent_adapter_failed(plw_machine *machine, uint64_t task, const char *reason,
                                    plw_ms now) {
    plw_core_enter(machine, now);
    agent_type *type = find_task((agent_host *)machine, task);
    if (type)
        lose(type, plw_core_format(machine, "the adapter cannot be started: %s", reason));
    return plw_core_leave(machine);
}

static void receive(void *machine, const plw_input *input) {
    agent_type *type = find_task(machine, input->link);
    if (type && input->kind == PLW_INPUT_OPENED)
        greet(type);
    else if (type && !plw_rpc_receive(&type->peer, input) && input->kind == PLW_INPUT_CLOSED)
        on_gone(&type->peer);
    else if (!type && input->kind == PLW_INPUT_OPENED)
        plw_core_output(machine, (plw_output){.kind = PLW_OUTPUT_CLOSE, .link = input->link});
}

static void stop(void *machine) {
    for (agent_type *each = ((agent_host *)machine)->types; each; each = each->next)
        lose(each, PLW_STR("the host is shutting down"));
}

static void destroy(void *machine) {
    agent_host *self = machine;
    plw_workspaces_destroy(self);
    for (agent_type *each = self->types, *next; each; each = next) {
        next = each->next;
        settle(each, NULL);
        plw_rpc_destroy(&each->peer);
        plw_agent_release(&each->name);
        plw_agent_release(&each->command);
        plw_agent_release(&each->binary);
        free(each);
    }
}

plw_machine *plw_agent_host_new(const plw_config *config) {
    static const plw_action actions[] = {{"add_agent", add_agent},
                                         {"open_workspace", plw_workspaces_open},
                                         {"restart_workspace", plw_workspaces_change},
                                         {"close_workspace", plw_workspaces_change},
                                         {"get_status", plw_workspaces_get_status},
                                         {"call", plw_agents_call_action},
                                         {0}};
    static const char *const events[] = {"status",       "server_stopped", "adapter_ready",
                                         "adapter_gone", "version_agreed", NULL};
    static const plw_behaviour behaviour = {receive, stop, destroy, actions, events, PLW_NO_HTTP};
    return plw_core_new(sizeof(agent_host), &behaviour, config, PLW_DEFAULT_MAX_SIZE);
}
