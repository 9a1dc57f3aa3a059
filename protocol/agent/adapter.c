#include "agent/adapter.h"

#include <stdlib.h>
#include <utlist.h>

PLW_DEFINE_ROLE(plw_agent_adapter, PLW_AGENT_ADAPTER_LOG)

adapter *plw_adapter_of(rpc_peer *peer) {
    return (adapter *)peer->core;
}

void plw_adapter_fail(adapter *self, rpc_ticket ticket, agent_v1_error_code code, plw_str message) {
    agent_v1_agent_error error = {.code = code, .message = message};
    plw_rpc_fail(&self->host, ticket, AGENT_V1_AGENT_ERROR, message,
                 PLW_JSON(&self->core, agent_v1_agent_error, &error));
}

void plw_waiters_add(adapter *self, waiter **list, rpc_ticket ticket) {
    waiter *added = plw_core_check(&self->core, malloc(sizeof *added));
    if (!added)
        return;
    added->ticket = ticket;
    LL_APPEND(*list, added);
}

static rpc_ticket take_first(waiter **list) {
    waiter *first = *list;
    rpc_ticket ticket = first->ticket;
    *list = first->next;
    free(first);
    return ticket;
}

bool plw_waiters_remove(waiter **list, rpc_ticket ticket) {
    while (*list && (*list)->ticket != ticket)
        list = &(*list)->next;
    return *list && take_first(list) == ticket;
}

void plw_waiters_respond(adapter *self, waiter **list, plw_raw result) {
    while (*list)
        plw_rpc_respond(&self->host, take_first(list), result);
}

void plw_waiters_fail(adapter *self, waiter **list, agent_v1_error_code code, plw_str message) {
    while (*list)
        plw_adapter_fail(self, take_first(list), code, message);
}

plw_link plw_adapter_request(adapter *self, unsigned port, unsigned major, const char *target,
                             const char *body, bool streamed) {
    plw_output request = {.kind = PLW_OUTPUT_REQUEST,
                          .link = self->core.next_link++,
                          .code = port,
                          .method = body ? "POST" : "GET",
                          .target = plw_str_from(target),
                          .headers = plw_login_header(self, port, major),
                          .content_type = body ? "application/json" : NULL,
                          .data = plw_str_from(body ? body : ""),
                          .streamed = streamed};
    plw_core_output(&self->core, request);
    return request.link;
}

agent_workspace *plw_adapter_find(const adapter *self, plw_str path) {
    agent_workspace *each = self->workspaces;
    while (each && !plw_str_equal(each->path, path))
        each = each->next;
    return each;
}

static void free_workspace(agent_workspace *gone) {
    waiter **lists[] = {&gone->server.starts, &gone->server.stops, &gone->provider.connects};
    for (size_t i = 0; i < PLW_COUNT_OF(lists); i++)
        while (*lists[i])
            take_first(lists[i]);
    plw_event_stream_clear(&gone->provider.events);
    plw_activity_clear(&gone->provider.activity);
    plw_agent_release(&gone->provider.directory);
    plw_agent_release(&gone->provider.session);
    plw_agent_release(&gone->provider.asked);
    plw_login_clear(&gone->server.login);
    plw_agent_release(&gone->server.environment);
    plw_agent_release(&gone->path);
    free(gone);
}

/* One that is not in use is kept for its session and its port, until its place is needed. */
static bool make_room(adapter *self) {
    if (self->workspace_count < self->core.config.max_peers)
        return true;
    agent_workspace *each = self->workspaces;
    while (each && (each->server.state != SERVER_DOWN || each->provider.step != PROVIDER_OFF))
        each = each->next;
    if (!each)
        return false;
    DL_DELETE(self->workspaces, each);
    self->workspace_count--;
    free_workspace(each);
    return true;
}

agent_workspace *plw_adapter_need(adapter *self, plw_str path, rpc_ticket ticket,
                                  agent_v1_error_code code) {
    agent_workspace *found = plw_adapter_find(self, path);
    if (found)
        return found;
    if (!make_room(self)) {
        plw_adapter_fail(self, ticket, code, PLW_STR("too many workspaces are in use"));
        return NULL;
    }
    agent_workspace *added = plw_core_check(&self->core, calloc(1, sizeof *added));
    if (!added || !plw_agent_keep(&self->core, &added->path, path)) {
        free(added);
        return NULL;
    }
    added->adapter = self;
    plw_server_init(added);
    plw_provider_init(added);
    DL_APPEND(self->workspaces, added);
    self->workspace_count++;
    return added;
}

static plw_status initialize(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    adapter *self = plw_adapter_of(peer);
    agent_v1_initialize_result about = {.protocolVersion = PLW_STR(AGENT_V1_VERSION),
                                        .agent = PLW_STR("opencode")};
    RPC_READ(agent_v1_initialize, asked);
    if (asked.params.has_binary)
        plw_agent_keep(&self->core, &self->binary, asked.params.binary);
    RPC_RESPOND(agent_v1_initialize_result, &about);
    return PLW_OK;
}

static bool on_cancel(rpc_peer *peer, rpc_ticket ticket) {
    for (agent_workspace *each = plw_adapter_of(peer)->workspaces; each; each = each->next)
        if (plw_server_cancel(each, ticket) || plw_provider_cancel(each, ticket))
            return true;
    return false;
}

static void on_gone(rpc_peer *peer) {
    EMIT(peer->core, .kind = PLW_AGENT_ADAPTER_HOST_GONE);
}

static void on_agreed(rpc_peer *peer) {
    EMIT(peer->core, PLW_AGENT_ADAPTER_VERSION_AGREED, .as.version = peer->agreed);
}

static void receive(void *machine, const plw_input *input) {
    adapter *self = machine;
    if (input->kind == PLW_INPUT_OPENED && self->host.state == RPC_CLOSED && !self->core.stopped)
        plw_rpc_open(&self->host, input->link);
    if (plw_rpc_receive(&self->host, input))
        return;
    for (agent_workspace *each = self->workspaces; each; each = each->next) {
        if (input->link == each->server.probe)
            plw_server_receive(each, input);
        else if (input->link == each->provider.stream || input->link == each->provider.query)
            plw_provider_receive(each, input);
    }
}

static void stop(void *machine) {
    adapter *self = machine;
    for (agent_workspace *each = self->workspaces; each; each = each->next)
        plw_server_end(each);
    plw_rpc_close(&self->host);
}

static void destroy(void *machine) {
    adapter *self = machine;
    plw_rpc_destroy(&self->host);
    for (agent_workspace *each = self->workspaces, *next; each; each = next) {
        next = each->next;
        free_workspace(each);
    }
    plw_agent_release(&self->wrapper);
    plw_agent_release(&self->binary);
    plw_login_clear(&self->login);
}

adapter *plw_agent_adapter_create(const plw_config *config,
                                  const plw_agent_adapter_options *options, plw_error *err) {
    static const rpc_method requests[] = {{"initialize", initialize},
                                          {"getSetupInfo", plw_setup_get_info},
                                          {"generateConfigFile", plw_setup_generate_config},
                                          {"getStartupCommands", plw_setup_get_commands},
                                          {"startServer", plw_server_start},
                                          {"stopServer", plw_server_stop},
                                          {"restartServer", plw_server_restart},
                                          {"isRunning", plw_server_is_running},
                                          {"connect", plw_provider_connect},
                                          {"disconnect", plw_provider_disconnect},
                                          {"getStatus", plw_provider_get_status},
                                          {"getSession", plw_provider_get_session},
                                          {"getEnvironmentVariables", plw_provider_get_variables},
                                          {0}};
    static const rpc_handlers handlers = {.version = AGENT_V1_VERSION,
                                          .requests = requests,
                                          .on_agreed = on_agreed,
                                          .on_cancel = on_cancel,
                                          .on_gone = on_gone};
    static const plw_behaviour behaviour = {"plw_agent_adapter", receive, stop, destroy,
                                            .http = PLW_NO_HTTP};
    if (!options || !options->wrapper) {
        plw_core_fault(err, PLW_ERR_MISSING, "/wrapper", "the adapter needs the wrapper's path");
        return NULL;
    }
    adapter *self = plw_core_new(sizeof *self, &behaviour, config, PLW_DEFAULT_MAX_SIZE, err);
    if (!self)
        return NULL;
    plw_rpc_init(&self->host, &self->core, &handlers, false);
    self->own_system = (agent_v1_system){.platform = options->platform, .arch = options->arch};
    plw_agent_keep(&self->core, &self->wrapper, plw_str_from(options->wrapper));
    if (options->credentials)
        plw_login_read(self, options->credentials);
    return plw_core_made(&self->core, PLW_OK, err);
}
