/* The open workspaces. Only their own adapter's notifications change their status. */
#include "agent/host.h"

#include "plugwire/path.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

typedef struct open_workspace {
    struct open_workspace *prev;
    struct open_workspace *next;
    plw_str path;
    agent_type *type;
    agent_v1_status status;
    plw_raw environment;
    uint64_t serial;  /* Tells it from an earlier one that had its path. */
    unsigned opening; /* Starts that are under way. */
    bool has_run;     /* It has had a server, so it stays open until it is closed. */
    bool is_known;    /* The adapter's present process has started it. */
} open_workspace;

static plw_agent_workspace state_of(const open_workspace *workspace) {
    return (plw_agent_workspace){workspace->path, workspace->type->given.name, workspace->status};
}

static void set_status(agent_host *self, open_workspace *workspace, agent_v1_status status) {
    if (status == workspace->status)
        return;
    self->idle -= workspace->status == AGENT_V1_STATUS_IDLE;
    self->busy -= workspace->status == AGENT_V1_STATUS_BUSY;
    self->idle += status == AGENT_V1_STATUS_IDLE;
    self->busy += status == AGENT_V1_STATUS_BUSY;
    workspace->status = status;
    plw_agent_workspace changed = state_of(workspace);
    changed.path = plw_core_copy(&self->core, changed.path);
    EMIT(&self->core, PLW_AGENT_HOST_STATUS, .as.status = {changed, self->idle, self->busy});
}

static void free_workspace(open_workspace *gone) {
    plw_agent_release(&gone->path);
    plw_agent_release(&gone->environment);
    free(gone);
}

static void forget(agent_host *self, open_workspace *gone) {
    set_status(self, gone, AGENT_V1_STATUS_NONE);
    plw_map_remove(&self->by_path, gone->path);
    DL_DELETE(self->workspaces, gone);
    free_workspace(gone);
}

void plw_workspaces_destroy(agent_host *self) {
    for (open_workspace *each = self->workspaces, *next; each; each = next) {
        next = each->next;
        free_workspace(each);
    }
    plw_map_free(&self->by_path);
}

void plw_workspaces_orphan(agent_host *self, const agent_type *type) {
    for (open_workspace *each = self->workspaces; each; each = each->next)
        if (each->type == type) {
            each->is_known = false;
            set_status(self, each, AGENT_V1_STATUS_NONE);
        }
}

static void on_last_outcome(agent_host *self, const agent_call *call, const rpc_outcome *given,
                            const plw_agent_result *result) {
    rpc_outcome outcome = *given;
    plw_agent_result address = {.server_address.port = call->port};
    if (call->port)
        outcome.result = plw_core_format(&self->core, "{\"port\":%" PRIu64 "}", call->port);
    if (call->request)
        plw_agents_conclude(&self->core, call->request, &outcome, call->port ? &address : result);
}

/* `request` is 0 if nobody waits for it. */
static plw_status stop_server(open_workspace *workspace, uint64_t request, plw_error *err) {
    agent_v1_host_message message = {AGENT_V1_HOST_MESSAGE_STOP_SERVER,
                                     .as.stop_server.params.workspace = workspace->path};
    return plw_agents_call(workspace->type,
                           (agent_call){.on_outcome = on_last_outcome, .request = request},
                           &message, err);
}

/* Without a valid response a server may run all the same, and nobody could close it any more. */
static void abandon(agent_host *self, open_workspace *workspace, plw_rpc_ending why) {
    plw_error err;
    if (why == PLW_RPC_TIMEOUT || why == PLW_RPC_INVALID)
        stop_server(workspace, 0, &err);
    forget(self, workspace);
}

static void connect_provider(open_workspace *workspace, uint64_t port, uint64_t request) {
    agent_v1_host_message message = {
        AGENT_V1_HOST_MESSAGE_CONNECT,
        .as.connect.params = {.workspace = workspace->path, .port = port}};
    agent_call call = {.on_outcome = on_last_outcome, .request = request, .port = port};
    plw_error err;
    if (plw_agents_call(workspace->type, call, &message, &err) != PLW_OK)
        plw_agents_give_up(workspace->type->peer.core, request, &err);
}

static void on_started(agent_host *self, const agent_call *call, const rpc_outcome *outcome,
                       const plw_agent_result *result) {
    static const rpc_outcome closed = {PLW_RPC_GONE,
                                       .message = PLW_STR_INIT("the workspace has been closed")};
    open_workspace *workspace;
    DL_SEARCH_SCALAR(self->workspaces, workspace, serial, call->serial);
    if (workspace)
        workspace->opening--;
    if (outcome->ending != PLW_RPC_RESULT) {
        if (workspace && !workspace->has_run && !workspace->opening)
            abandon(self, workspace, outcome->ending);
        plw_agents_conclude(&self->core, call->request, outcome, NULL);
    } else if (!workspace) {
        plw_agents_conclude(&self->core, call->request, &closed, NULL);
    } else {
        workspace->has_run = workspace->is_known = true;
        connect_provider(workspace, result->server_address.port, call->request);
    }
}

/* A new adapter's process has never heard of the workspace's environment, so it gets a start. */
static plw_status start(open_workspace *workspace, bool again, uint64_t request, plw_error *err) {
    agent_v1_host_message message = {AGENT_V1_HOST_MESSAGE_RESTART_SERVER,
                                     .as.restart_server.params.workspace = workspace->path};
    agent_call call = {.on_outcome = on_started, .request = request, .serial = workspace->serial};
    if (!again || !workspace->is_known) {
        agent_v1_start_params wanted = {.workspace = workspace->path,
                                        .has_environment = workspace->environment.data};
        if (wanted.has_environment &&
            agent_v1_variables_decode(&wanted.environment, workspace->environment,
                                      &workspace->type->peer.core->scratch, err) != PLW_OK)
            return err->code;
        message = (agent_v1_host_message){AGENT_V1_HOST_MESSAGE_START_SERVER,
                                          .as.start_server.params = wanted};
    }
    if (plw_agents_call(workspace->type, call, &message, err) != PLW_OK)
        return err->code;
    workspace->opening++;
    return PLW_OK;
}

static open_workspace *enrol(agent_host *self, plw_str path, agent_type *type, plw_error *err) {
    if (self->by_path.count >= self->core.config.max_peers) {
        plw_error_set(err, PLW_ERR_LIMIT, "too many workspaces are open");
        return NULL;
    }
    open_workspace *added = malloc(sizeof *added);
    if (added)
        *added = (open_workspace){
            .type = type, .status = AGENT_V1_STATUS_NONE, .serial = ++self->last_serial};
    if (added && plw_agent_keep(&self->core, &added->path, path) &&
        plw_map_put(&self->by_path, added->path, added)) {
        DL_APPEND(self->workspaces, added);
        return added;
    }
    if (added)
        free_workspace(added);
    plw_core_no_memory(err);
    return NULL;
}

static plw_status run_open(agent_host *self, const agent_request *asked, plw_error *err) {
    open_workspace *workspace = plw_map_get(&self->by_path, asked->workspace);
    agent_type *own = workspace ? workspace->type : plw_agents_awaited_by(self, asked->workspace);
    agent_type *type = asked->type ? asked->type : own ? own : plw_agents_find(self, NULL, err);
    if (!type)
        return err->code;
    if ((workspace || own) && own != type)
        return plw_error_set(err, PLW_ERR_STATE, "the workspace is open with another agent type");
    if (!type->is_ready)
        return plw_agents_postpone(type, *asked, err);
    if (!workspace && !(workspace = enrol(self, asked->workspace, type, err)))
        return err->code;
    if (asked->json.data)
        plw_agent_keep(&self->core, &workspace->environment, asked->json);
    plw_status status = start(workspace, false, asked->request, err);
    if (status != PLW_OK && !workspace->has_run && !workspace->opening)
        forget(self, workspace);
    return status;
}

static plw_status run_change(agent_host *self, const agent_request *asked, plw_error *err) {
    open_workspace *workspace = plw_map_get(&self->by_path, asked->workspace);
    /* The request that opens it may still be waiting for its adapter. */
    agent_type *awaited = plw_agents_awaited_by(self, asked->workspace);
    if (awaited)
        return plw_agents_postpone(awaited, *asked, err);
    if (!workspace)
        return plw_error_set(err, PLW_ERR_STATE, "that workspace is not open");
    if (!asked->is_close)
        return workspace->type->is_ready ? start(workspace, true, asked->request, err)
                                         : plw_agents_postpone(workspace->type, *asked, err);
    if (!workspace->type->is_ready)
        plw_agents_conclude(&self->core, asked->request, &(rpc_outcome){.result = PLW_STR("{}")},
                            NULL);
    else if (stop_server(workspace, asked->request, err) != PLW_OK)
        return err->code;
    forget(self, workspace);
    return PLW_OK;
}

static plw_status take(agent_host *self, agent_request asked, uint64_t *request, plw_error *err) {
    plw_status status =
        plw_path_normalize(&asked.workspace, asked.workspace, PLW_PATH_POSIX, &self->core.scratch);
    return status == PLW_OK ? plw_agents_take(self, asked, request, err)
                            : plw_core_fault(err, status, "/workspace", "the path is not absolute");
}

static plw_status take_open(agent_host *self, plw_str workspace, const plw_str *agent,
                            const agent_v1_variables *environment, uint64_t *request,
                            plw_error *err) {
    agent_request asked = {run_open, .workspace = workspace};
    if ((environment &&
         agent_v1_variables_encode(&asked.json, environment, &self->core.scratch, err) != PLW_OK) ||
        (agent && !(asked.type = plw_agents_find(self, agent, err))))
        return err->code;
    return take(self, asked, request, err);
}

plw_status plw_agent_host_open_workspace(agent_host *self, plw_str workspace, const plw_str *agent,
                                         const agent_v1_variables *environment, plw_ms now,
                                         uint64_t *request, plw_error *err) {
    return PLW_CALL(&self->core, take_open(self, workspace, agent, environment, request, err));
}

plw_status plw_agent_host_restart_workspace(agent_host *self, plw_str workspace, plw_ms now,
                                            uint64_t *request, plw_error *err) {
    agent_request asked = {run_change, .workspace = workspace};
    return PLW_CALL(&self->core, take(self, asked, request, err));
}

plw_status plw_agent_host_close_workspace(agent_host *self, plw_str workspace, plw_ms now,
                                          uint64_t *request, plw_error *err) {
    agent_request asked = {run_change, .workspace = workspace, .is_close = true};
    return PLW_CALL(&self->core, take(self, asked, request, err));
}

size_t plw_agent_host_list_workspaces(const agent_host *self, plw_agent_workspace *workspaces,
                                      size_t room) {
    for (const open_workspace *each = self->workspaces; each && room; each = each->next, room--)
        *workspaces++ = state_of(each);
    return self->by_path.count;
}

/* NULL unless it is open with that adapter. */
static open_workspace *find_own(rpc_peer *peer, plw_str path) {
    open_workspace *found = plw_map_get(&((agent_host *)peer->core)->by_path, path);
    return found && &found->type->peer == peer ? found : NULL;
}

static plw_status take_status(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    RPC_READ(agent_v1_status_changed, changed);
    open_workspace *workspace = find_own(peer, changed.params.workspace);
    if (workspace)
        set_status((agent_host *)peer->core, workspace, changed.params.status);
    return PLW_OK;
}

static plw_status take_stop(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    RPC_READ(agent_v1_server_stopped, stopped);
    if (find_own(peer, stopped.params.workspace))
        EMIT(peer->core, PLW_AGENT_HOST_SERVER_STOPPED, .as.server_stopped = stopped.params);
    return PLW_OK;
}

const rpc_method plw_workspaces_notifications[] = {
    {"statusChanged", take_status}, {"serverStopped", take_stop}, {0}};
