/* One OpenCode server for each workspace. A new process starts only when the last one has gone. */
#include "agent/adapter.h"

#include <inttypes.h>

/* None of these is the protocol's, so none is scaled. */
#define FIRST_PAUSE_MS 25
#define LONGEST_PAUSE_MS 250
/* OpenCode takes connections before it is ready, and never answers those. */
#define PROBE_MS 2000
/* Servers that start together on a new home race to make its database, and the losers exit. */
#define MOST_ATTEMPTS 3
#define ATTEMPT_PAUSE_MS 500

#define START_FAILED AGENT_V1_ERROR_CODE_SERVER_START_FAILED

bool plw_server_has_process(const agent_server *server) {
    return server->state != SERVER_DOWN && server->state != SERVER_PAUSED;
}

static void stop_probing(agent_workspace *workspace) {
    plw_timers *timers = &workspace->adapter->core.timers;
    plw_timer_cancel(timers, &workspace->server.next_probe);
    plw_timer_cancel(timers, &workspace->server.next_attempt);
    plw_timer_cancel(timers, &workspace->server.deadline);
    plw_core_hang_up(&workspace->adapter->core, &workspace->server.probe, 0);
}

static void launch(agent_workspace *workspace) {
    adapter *self = workspace->adapter;
    agent_server *server = &workspace->server;
    plw_agent_server wanted = {.binary = self->binary.data
                                             ? plw_core_copy(&self->core, self->binary)
                                             : PLW_STR("opencode"),
                               .workspace = plw_core_copy(&self->core, workspace->path),
                               .port = server->port};
    if (!plw_login_prepare(workspace, &wanted.environment)) {
        server->state = SERVER_DOWN;
        server->port = 0;
        plw_waiters_fail(self, &server->starts, START_FAILED,
                         PLW_STR("the server's password and variables cannot be made"));
        return;
    }
    server->state = SERVER_STARTING;
    server->keeps_port = server->port != 0;
    server->is_spawned = false;
    wanted.task = server->task = ++self->last_task;
    server->last_status = 0;
    server->pause = FIRST_PAUSE_MS;
    plw_core_after(&self->core, &server->deadline,
                   plw_core_scaled(&self->core, AGENT_V1_HEALTH_TIMEOUT_MS));
    EMIT(&self->core, PLW_AGENT_ADAPTER_START_SERVER, .as.server = wanted);
}

static void terminate(agent_workspace *workspace) {
    agent_server *server = &workspace->server;
    if (server->state == SERVER_DOWN || server->state == SERVER_STOPPING)
        return;
    server->state = server->state == SERVER_PAUSED ? SERVER_DOWN : SERVER_STOPPING;
    stop_probing(workspace);
    if (server->state == SERVER_STOPPING)
        EMIT(&workspace->adapter->core, PLW_AGENT_ADAPTER_STOP_SERVER,
             .as.server.task = server->task);
}

static void give_up(agent_workspace *workspace, agent_v1_error_code code, plw_str why) {
    plw_waiters_fail(workspace->adapter, &workspace->server.starts, code, why);
    terminate(workspace);
    workspace->server.port = 0;
}

void plw_server_end(agent_workspace *workspace) {
    plw_provider_end(workspace);
    give_up(workspace, START_FAILED, PLW_STR("the server was stopped before it was healthy"));
}

static void on_deadline(void *owner) {
    agent_workspace *workspace = owner;
    plw_machine *core = &workspace->adapter->core;
    unsigned status = workspace->server.last_status;
    plw_str why = plw_core_format(core, "the server was not healthy within %" PRIu64 " ms",
                                  plw_core_scaled(core, AGENT_V1_HEALTH_TIMEOUT_MS));
    if (status)
        why =
            plw_core_join(core, why, plw_core_format(core, "; it answered with status %u", status));
    plw_core_log(core, "%s", why.data);
    give_up(workspace, AGENT_V1_ERROR_CODE_TIMEOUT, why);
}

static void greet(agent_workspace *workspace) {
    agent_server *server = &workspace->server;
    unsigned major;
    const char *target = plw_greeting_target(&server->greeting, &major);
    plw_core_hang_up(&workspace->adapter->core, &server->probe, 0);
    server->probe =
        plw_adapter_request(workspace->adapter, server->port, major, target, NULL, false);
    plw_core_after(&workspace->adapter->core, &server->next_probe, PROBE_MS);
}

static void probe(void *owner) {
    agent_workspace *workspace = owner;
    workspace->server.greeting = (greeting){0};
    greet(workspace);
}

/* It waits for the servers that it may have lost to. Those of other adapters get only the pause. */
static void try_again(void *owner) {
    agent_workspace *workspace = owner;
    const agent_workspace *each = workspace->adapter->workspaces;
    while (each && (each->server.state != SERVER_STARTING ||
                    each->server.task > workspace->server.last_rival))
        each = each->next;
    if (each)
        plw_core_after(&workspace->adapter->core, &workspace->server.next_attempt,
                       ATTEMPT_PAUSE_MS);
    else
        launch(workspace);
}

void plw_server_init(agent_workspace *workspace) {
    workspace->server.next_probe = (plw_timer){.fire = probe, .owner = workspace};
    workspace->server.next_attempt = (plw_timer){.fire = try_again, .owner = workspace};
    workspace->server.deadline = (plw_timer){.fire = on_deadline, .owner = workspace};
}

static void answer_starts(agent_workspace *workspace) {
    adapter *self = workspace->adapter;
    agent_v1_server_address address = {.port = workspace->server.port};
    plw_waiters_respond(self, &workspace->server.starts,
                        PLW_JSON(&self->core, agent_v1_server_address, &address));
}

static void become_healthy(agent_workspace *workspace) {
    adapter *self = workspace->adapter;
    agent_server *server = &workspace->server;
    agent_v1_workspace_port started = {.workspace = workspace->path, .port = server->port};
    stop_probing(workspace);
    server->state = SERVER_RUNNING;
    server->is_announced = true;
    plw_core_log(&self->core, "server %" PRIu64 " is healthy on port %u", server->task,
                 server->port);
    plw_rpc_notify(&self->host, "serverStarted",
                   PLW_JSON(&self->core, agent_v1_workspace_port, &started));
    answer_starts(workspace);
}

void plw_server_receive(agent_workspace *workspace, const plw_input *input) {
    plw_machine *core = &workspace->adapter->core;
    agent_server *server = &workspace->server;
    greeting_result result = GREETING_NOT_READY;
    plw_str why;
    if (input->kind == PLW_INPUT_RESPONSE) {
        server->last_status = input->code;
        result = plw_greeting_take(&server->greeting, core, input, &why);
    }
    if (result == GREETING_KNOWN) {
        become_healthy(workspace);
    } else if (result == GREETING_GOES_ON) {
        greet(workspace);
    } else if (result == GREETING_REFUSED) {
        give_up(workspace, START_FAILED, plw_core_join(core, PLW_STR("the server "), why));
    } else {
        plw_core_hang_up(&workspace->adapter->core, &server->probe, 0);
        plw_core_after(core, &server->next_probe, server->pause);
        server->pause = server->pause < LONGEST_PAUSE_MS / 2 ? server->pause * 2 : LONGEST_PAUSE_MS;
    }
}

static agent_workspace *find_task(const adapter *self, uint64_t task) {
    agent_workspace *each = self->workspaces;
    while (each && (each->server.task != task || !plw_server_has_process(&each->server)))
        each = each->next;
    return each;
}

plw_status plw_agent_adapter_report_spawned(adapter *self, uint64_t task, unsigned port,
                                            plw_ms now) {
    plw_machine *machine = &self->core;
    plw_core_enter(machine, now);
    agent_workspace *workspace = find_task(self, task);
    if (workspace && workspace->server.state == SERVER_STARTING) {
        workspace->server.port = port;
        workspace->server.is_spawned = true;
        workspace->server.may_move = false;
        plw_core_after(machine, &workspace->server.next_probe, FIRST_PAUSE_MS);
    }
    return plw_core_leave(machine);
}

static void pause_start(agent_workspace *workspace) {
    agent_server *server = &workspace->server;
    stop_probing(workspace);
    server->state = SERVER_PAUSED;
    server->last_rival = workspace->adapter->last_task;
    if (!server->keeps_port)
        server->port = 0;
    plw_core_after(&workspace->adapter->core, &server->next_attempt, ATTEMPT_PAUSE_MS);
}

static void take_end(agent_workspace *workspace, plw_str why) {
    adapter *self = workspace->adapter;
    agent_server *server = &workspace->server;
    bool crashed = server->state == SERVER_RUNNING;
    if (server->state == SERVER_STARTING && server->is_spawned &&
        ++server->failed_attempts < MOST_ATTEMPTS) {
        pause_start(workspace);
        return;
    }
    if (server->state == SERVER_STARTING) {
        if (!server->may_move)
            plw_waiters_fail(self, &server->starts, START_FAILED, why);
        server->port = 0;
    }
    server->may_move = false;
    stop_probing(workspace);
    server->state = SERVER_DOWN;
    if (server->is_announced) {
        agent_v1_stopped_params stopped = {
            .workspace = workspace->path,
            .has_error = crashed,
            .error = {.code = AGENT_V1_ERROR_CODE_CONNECTION_FAILED, .message = why}};
        /* Also after a stop, since a provider may have connected while the process lingered. */
        plw_provider_end(workspace);
        plw_rpc_notify(&self->host, "serverStopped",
                       PLW_JSON(&self->core, agent_v1_stopped_params, &stopped));
    }
    server->is_announced = false;
    plw_waiters_respond(self, &server->stops, PLW_STR("{}"));
    if (server->starts)
        launch(workspace);
}

plw_status plw_agent_adapter_report_ended(adapter *self, uint64_t task, const char *how,
                                          plw_ms now) {
    plw_machine *machine = &self->core;
    plw_core_enter(machine, now);
    agent_workspace *workspace = find_task(self, task);
    if (workspace) {
        plw_core_log(machine, "server %" PRIu64 " %s", task, how);
        take_end(workspace, plw_core_format(machine, "the server %s", how));
    }
    return plw_core_leave(machine);
}

static void want(agent_workspace *workspace, rpc_ticket ticket) {
    if (!workspace->server.starts)
        workspace->server.failed_attempts = 0;
    plw_waiters_add(workspace->adapter, &workspace->server.starts, ticket);
    if (workspace->server.state == SERVER_RUNNING)
        answer_starts(workspace);
    else if (workspace->server.state == SERVER_DOWN)
        launch(workspace);
}

plw_status plw_server_start(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    adapter *self = plw_adapter_of(peer);
    RPC_READ(agent_v1_start_server, asked);
    plw_raw environment = PLW_JSON(&self->core, agent_v1_variables, &asked.params.environment);
    agent_workspace *workspace =
        plw_adapter_need(self, asked.params.workspace, message->ticket, START_FAILED);
    if (!workspace)
        return PLW_OK;
    agent_server *server = &workspace->server;
    if (server->state != SERVER_RUNNING && !server->starts) {
        plw_agent_keep(&self->core, &server->environment, environment);
        server->port = 0;
    }
    want(workspace, message->ticket);
    return PLW_OK;
}

plw_status plw_server_restart(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    adapter *self = plw_adapter_of(peer);
    RPC_READ(agent_v1_restart_server, asked);
    agent_workspace *workspace =
        plw_adapter_need(self, asked.params.workspace, message->ticket, START_FAILED);
    if (!workspace)
        return PLW_OK;
    if (workspace->server.state == SERVER_RUNNING) {
        plw_provider_end(workspace);
        terminate(workspace);
    } else if (workspace->server.state == SERVER_DOWN) {
        workspace->server.may_move = workspace->server.port != 0;
    }
    want(workspace, message->ticket);
    return PLW_OK;
}

plw_status plw_server_stop(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    adapter *self = plw_adapter_of(peer);
    RPC_READ(agent_v1_stop_server, asked);
    agent_workspace *workspace = plw_adapter_find(self, asked.params.workspace);
    if (workspace)
        plw_server_end(workspace);
    if (workspace && workspace->server.state != SERVER_DOWN)
        plw_waiters_add(self, &workspace->server.stops, message->ticket);
    else
        plw_rpc_respond(peer, message->ticket, PLW_STR("{}"));
    return PLW_OK;
}

plw_status plw_server_is_running(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    RPC_READ(agent_v1_is_running, asked);
    const agent_workspace *found = plw_adapter_find(plw_adapter_of(peer), asked.params.workspace);
    plw_rpc_respond(peer, message->ticket,
                    found && found->server.state == SERVER_RUNNING
                        ? PLW_STR("{\"running\":true}")
                        : PLW_STR("{\"running\":false}"));
    return PLW_OK;
}

bool plw_server_cancel(agent_workspace *workspace, rpc_ticket ticket) {
    if (!plw_waiters_remove(&workspace->server.starts, ticket))
        return false;
    if (!workspace->server.starts)
        terminate(workspace);
    return true;
}
