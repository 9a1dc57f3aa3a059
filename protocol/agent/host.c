#include "agent/host.h"

#include <stdlib.h>
#include <utlist.h>

typedef struct postponed {
    struct postponed *prev;
    struct postponed *next;
    agent_request asked;
} postponed;

PLW_DEFINE_ROLE(plw_agent_host, PLW_AGENT_HOST_LOG)

static agent_host *host_of(const agent_type *type) {
    return (agent_host *)type->peer.core;
}

static void report(agent_type *type, plw_agent_host_event_kind kind, uint64_t task,
                   plw_str reason) {
    EMIT(type->peer.core, kind,
         .as.adapter = {task, type->given, plw_core_copy(type->peer.core, reason)});
}

void plw_agents_conclude(plw_machine *core, uint64_t request, const rpc_outcome *outcome,
                         const plw_agent_result *result) {
    plw_agent_outcome told = {.rpc = plw_rpc_outcome_of(core, request, outcome)};
    if (result && outcome->ending == PLW_RPC_RESULT)
        told.result = *result;
    EMIT(core, PLW_AGENT_HOST_OUTCOME, .as.outcome = told);
}

void plw_agents_give_up(plw_machine *core, uint64_t request, const plw_error *why) {
    rpc_outcome outcome = {PLW_RPC_UNSENT, .message = plw_core_describe(core, "not sent", why)};
    plw_agents_conclude(core, request, &outcome, NULL);
}

/* With no outcome the requests are only freed. */
static void settle(agent_type *type, const rpc_outcome *outcome, const plw_agent_result *result) {
    plw_machine *core = type->peer.core;
    postponed *each = type->postponed;
    plw_error err;
    type->postponed = NULL;
    type->postponed_count = 0;
    for (postponed *next; each; each = next) {
        next = each->next;
        agent_request *asked = &each->asked;
        bool runs = outcome && asked->run && (outcome->ending == PLW_RPC_RESULT || asked->is_close);
        if (runs && asked->run(host_of(type), asked, &err) != PLW_OK)
            plw_agents_give_up(core, asked->request, &err);
        else if (!runs && outcome)
            plw_agents_conclude(core, asked->request, outcome, result);
        plw_agent_release(&asked->workspace);
        plw_agent_release(&asked->json);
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
    report(type, PLW_AGENT_HOST_STOP_ADAPTER, task, PLW_STR(""));
    report(type, PLW_AGENT_HOST_ADAPTER_GONE, task, why->message);
    settle(type, why, NULL);
}

static void lose(agent_type *type, plw_str reason) {
    dismiss(type, &(rpc_outcome){.ending = PLW_RPC_GONE, .message = reason});
}

static void on_gone(rpc_peer *peer) {
    lose((agent_type *)peer, PLW_STR("the adapter has exited, or closed its output"));
}

static void on_agreed(rpc_peer *peer) {
    EMIT(peer->core, PLW_AGENT_HOST_VERSION_AGREED, .as.version = peer->agreed);
}

static void on_initialized(rpc_peer *peer, rpc_outcome *outcome) {
    agent_type *type = (agent_type *)peer;
    agent_v1_initialize_reply reply = {0};
    RPC_CHECK(peer, outcome, agent_v1_initialize_reply, &reply);
    if (outcome->ending == PLW_RPC_GONE)
        return;
    if (outcome->ending != PLW_RPC_RESULT) {
        dismiss(type, outcome);
        return;
    }
    type->is_ready = true;
    report(type, PLW_AGENT_HOST_ADAPTER_READY, type->task, PLW_STR(""));
    settle(type, outcome, &(plw_agent_result){.initialize_result = reply.result});
}

static void greet(agent_type *type) {
    plw_machine *core = type->peer.core;
    plw_error err;
    agent_v1_initialize_params params = {.protocolVersion = PLW_STR(AGENT_V1_VERSION),
                                         .has_binary = type->given.binary.size > 0,
                                         .binary = type->given.binary};
    rpc_request request = {.timeout = plw_core_scaled(core, AGENT_V1_CALL_TIMEOUT_MS),
                           .on_outcome = on_initialized};
    plw_rpc_open(&type->peer, type->task);
    if (agent_v1_initialize_params_encode(&request.params, &params, &core->scratch, &err) !=
            PLW_OK ||
        plw_rpc_initialize(&type->peer, &request, &err) != PLW_OK)
        lose(type, plw_core_describe(core, "cannot send initialize", &err));
}

static void on_verdict(rpc_peer *peer, rpc_outcome *outcome) {
    ((agent_type *)peer)->is_doubted = false;
    if (outcome->ending == PLW_RPC_TIMEOUT)
        lose((agent_type *)peer, PLW_STR("the adapter has stopped answering"));
}

void plw_agents_doubt(agent_type *type) {
    rpc_request request = {.method = "getStartupCommands",
                           .params = PLW_STR("{}"),
                           .timeout = plw_core_scaled(type->peer.core, AGENT_V1_CALL_TIMEOUT_MS),
                           .on_outcome = on_verdict};
    if (!type->is_doubted)
        type->is_doubted = plw_rpc_call(&type->peer, &request, NULL) == PLW_OK;
}

static void launch(agent_type *type) {
    plw_machine *core = type->peer.core;
    if (type->task)
        return;
    type->task = core->next_link++;
    report(type, PLW_AGENT_HOST_START_ADAPTER, type->task, PLW_STR(""));
}

plw_status plw_agents_postpone(agent_type *type, agent_request asked, plw_error *err) {
    plw_machine *core = type->peer.core;
    if (core->stopped)
        return plw_error_set(err, PLW_ERR_STATE, "the host is shutting down");
    if (type->postponed_count >= core->config.max_calls)
        return plw_error_set(err, PLW_ERR_LIMIT, "too many requests wait for this adapter");
    postponed *added = plw_core_check(core, calloc(1, sizeof *added));
    if (!added)
        return plw_core_no_memory(err);
    added->asked = asked;
    added->asked.type = type;
    added->asked.workspace = added->asked.json = (plw_str){0};
    plw_agent_keep(core, &added->asked.workspace, asked.workspace);
    plw_agent_keep(core, &added->asked.json, asked.json);
    DL_APPEND(type->postponed, added);
    type->postponed_count++;
    launch(type);
    return PLW_OK;
}

agent_type *plw_agents_awaited_by(const agent_host *self, plw_str workspace) {
    for (agent_type *type = self->types; type; type = type->next)
        for (const postponed *each = type->postponed; each; each = each->next)
            if (each->asked.workspace.data && plw_str_equal(each->asked.workspace, workspace))
                return type;
    return NULL;
}

agent_type *plw_agents_find(agent_host *self, const plw_str *name, plw_error *err) {
    agent_type *each = self->types;
    while (each && name && !plw_str_equal(each->given.name, *name))
        each = each->next;
    if (!each)
        plw_error_set(err, PLW_ERR_STATE,
                      name ? "there is no such agent type" : "no agent type has been added");
    return each;
}

plw_status plw_agents_take(agent_host *self, agent_request asked, uint64_t *request,
                           plw_error *err) {
    asked.request = plw_core_number(&self->core, NULL);
    plw_status status = asked.run(self, &asked, err);
    if (status == PLW_OK && request)
        *request = asked.request;
    return status;
}

static bool is_plain(plw_str text) {
    return !text.size || (plw_utf8_valid(text) && !memchr(text.data, '\0', text.size));
}

static plw_status check_type(agent_host *self, const plw_agent_type *given, plw_error *err) {
    bool has_command = given->word_count > 0;
    for (size_t i = 0; i < given->word_count; i++)
        has_command &= is_plain(given->command[i]);
    if (!given->name.size || !plw_utf8_valid(given->name))
        return plw_core_fault(err, PLW_ERR_VALUE, "/name", "expected a name in UTF-8");
    if (!has_command || !is_plain(given->binary))
        return plw_core_fault(err, PLW_ERR_VALUE, has_command ? "/binary" : "/command",
                              "expected words in UTF-8, without NUL");
    if (self->core.stopped || plw_agents_find(self, &given->name, NULL))
        return plw_error_set(err, PLW_ERR_STATE,
                             self->core.stopped
                                 ? "the host is shutting down"
                                 : "an agent type of that name has been added already");
    return PLW_OK;
}

static plw_str keep(agent_type *type, plw_str text) {
    const char *copy = plw_core_check(type->peer.core, plw_arena_copy(&type->arena, text));
    return copy ? (plw_str){copy, text.size} : PLW_STR("");
}

static plw_status add_type(agent_host *self, const plw_agent_type *given, uint64_t *request,
                           plw_error *err) {
    static const rpc_handlers handlers = {.version = AGENT_V1_VERSION,
                                          .notifications = plw_workspaces_notifications,
                                          .on_agreed = on_agreed,
                                          .on_gone = on_gone};
    plw_machine *core = &self->core;
    if (check_type(self, given, err) != PLW_OK)
        return err->code;
    agent_type *added = calloc(1, sizeof *added);
    if (!added)
        return plw_core_no_memory(err);
    plw_rpc_init(&added->peer, core, &handlers, true);
    plw_arena_init(&added->arena);
    LL_APPEND(self->types, added);
    plw_str *words =
        plw_core_check(core, plw_arena_alloc(&added->arena, given->word_count * sizeof *words));
    for (size_t i = 0; words && i < given->word_count; i++)
        words[i] = keep(added, given->command[i]);
    added->given = (plw_agent_type){keep(added, given->name), words, given->word_count,
                                    keep(added, given->binary)};
    launch(added);
    return request ? plw_agents_postpone(
                         added, (agent_request){.request = plw_core_number(core, request)}, err)
                   : PLW_OK;
}

plw_status plw_agent_host_add_type(agent_host *self, const plw_agent_type *type, plw_ms now,
                                   uint64_t *request, plw_error *err) {
    return PLW_CALL(&self->core, add_type(self, type, request, err));
}

static agent_type *find_task(const agent_host *self, uint64_t task) {
    agent_type *found;
    LL_SEARCH_SCALAR(self->types, found, task, task);
    return found;
}

plw_status plw_agent_host_report_failure(agent_host *self, uint64_t task, const char *reason,
                                         plw_ms now) {
    plw_machine *machine = &self->core;
    plw_core_enter(machine, now);
    agent_type *type = find_task(self, task);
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
        settle(each, NULL, NULL);
        plw_rpc_destroy(&each->peer);
        plw_arena_free(&each->arena);
        free(each);
    }
}

agent_host *plw_agent_host_create(const plw_config *config, plw_error *err) {
    static const plw_behaviour behaviour = {"plw_agent_host", receive, stop, destroy,
                                            .http = PLW_NO_HTTP};
    return plw_core_new(sizeof(agent_host), &behaviour, config, PLW_DEFAULT_MAX_SIZE, err);
}
