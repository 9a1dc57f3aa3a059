/* The open workspaces. Only their own adapter's notifications change their status. */
#include "agent/host.h"

#include "plugwire/internal/text.h"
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

/* The start of a call's context. The action's id follows. */
typedef struct errand {
    uint64_t serial;
    uint64_t port;
} errand;

static agent_driver_overall overall(const agent_driver_counts *counts) {
    if (counts->busy)
        return counts->idle ? AGENT_DRIVER_OVERALL_MIXED : AGENT_DRIVER_OVERALL_BUSY;
    return counts->idle ? AGENT_DRIVER_OVERALL_IDLE : AGENT_DRIVER_OVERALL_NONE;
}

static agent_driver_workspace_state state_of(const open_workspace *workspace) {
    static const agent_driver_workspace_state_status statuses[] = {
        [AGENT_V1_STATUS_NONE] = AGENT_DRIVER_WORKSPACE_STATE_STATUS_NONE,
        [AGENT_V1_STATUS_IDLE] = AGENT_DRIVER_WORKSPACE_STATE_STATUS_IDLE,
        [AGENT_V1_STATUS_BUSY] = AGENT_DRIVER_WORKSPACE_STATE_STATUS_BUSY};
    return (agent_driver_workspace_state){.workspace = workspace->path,
                                          .agent = workspace->type->name,
                                          .status = statuses[workspace->status]};
}

static void set_status(agent_host *self, open_workspace *workspace, agent_v1_status status) {
    if (status == workspace->status)
        return;
    self->counts.idle -= workspace->status == AGENT_V1_STATUS_IDLE;
    self->counts.busy -= workspace->status == AGENT_V1_STATUS_BUSY;
    self->counts.idle += status == AGENT_V1_STATUS_IDLE;
    self->counts.busy += status == AGENT_V1_STATUS_BUSY;
    workspace->status = status;
    plw_str line;
    agent_driver_status_event event = {
        .changed = state_of(workspace), .status = overall(&self->counts), .counts = self->counts};
    if (agent_driver_status_event_encode(&line, &event, &self->core.scratch, NULL) == PLW_OK)
        plw_core_event(&self->core, PLW_EVENT_REPORT, line);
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

static plw_status send(open_workspace *workspace, const char *method, plw_raw params, errand about,
                       plw_raw id, void (*next)(rpc_peer *, const rpc_outcome *), plw_error *err) {
    plw_str context = plw_core_join(workspace->type->peer.core, PLW_KEY_OF(about), id);
    if (context.size < sizeof about)
        return plw_error_set(err, PLW_ERR_MEMORY, "out of memory");
    return plw_agents_call(
        workspace->type,
        (rpc_request){.method = method, .params = params, .on_outcome = next, .context = context},
        err);
}

/* Returns the action's id. */
static plw_raw unpack(const rpc_outcome *outcome, errand *about) {
    memcpy(about, outcome->context.data, sizeof *about);
    return (plw_raw){outcome->context.data + sizeof *about, outcome->context.size - sizeof *about};
}

static void on_last_outcome(rpc_peer *peer, const rpc_outcome *given) {
    errand about;
    rpc_outcome outcome = *given;
    plw_raw id = unpack(given, &about);
    if (about.port)
        outcome.result = plw_core_format(peer->core, "{\"port\":%" PRIu64 "}", about.port);
    plw_rpc_answer_action(peer->core, id, &outcome);
}

static plw_status connect_provider(open_workspace *workspace, plw_raw address, errand about,
                                   plw_raw id, plw_error *err) {
    plw_arena *scratch = &workspace->type->peer.core->scratch;
    agent_v1_server_address server;
    plw_raw params;
    if (agent_v1_server_address_decode(&server, address, scratch, err) != PLW_OK)
        return err->code;
    about.port = server.port;
    agent_v1_workspace_port target = {.workspace = workspace->path, .port = server.port};
    if (agent_v1_workspace_port_encode(&params, &target, scratch, err) != PLW_OK)
        return err->code;
    return send(workspace, "connect", params, about, id, on_last_outcome, err);
}

static plw_status stop_server(open_workspace *workspace, plw_raw id,
                              void (*next)(rpc_peer *, const rpc_outcome *), plw_error *err) {
    plw_raw params;
    agent_v1_workspace_params named = {.workspace = workspace->path};
    if (agent_v1_workspace_params_encode(&params, &named, &workspace->type->peer.core->scratch,
                                         err) != PLW_OK)
        return err->code;
    return send(workspace, "stopServer", params, (errand){0}, id, next, err);
}

static void ignore_outcome(rpc_peer *peer, const rpc_outcome *outcome) {
    (void)peer;
    (void)outcome;
}

/* Without a valid response a server may run all the same, and nobody could close it any more. */
static void abandon(agent_host *self, open_workspace *workspace, rpc_outcome_kind why) {
    plw_error err;
    if (why == RPC_TIMEOUT || why == RPC_INVALID)
        stop_server(workspace, PLW_STR(""), ignore_outcome, &err);
    forget(self, workspace);
}

static void on_started(rpc_peer *peer, const rpc_outcome *outcome) {
    agent_host *self = (agent_host *)peer->core;
    errand about;
    plw_error err;
    plw_raw id = unpack(outcome, &about);
    open_workspace *workspace;
    DL_SEARCH_SCALAR(self->workspaces, workspace, serial, about.serial);
    if (workspace)
        workspace->opening--;
    if (outcome->kind != RPC_RESULT) {
        if (workspace && !workspace->has_run && !workspace->opening)
            abandon(self, workspace, outcome->kind);
        plw_rpc_answer_action(&self->core, id, outcome);
    } else if (!workspace) {
        plw_rpc_answer_action(
            &self->core, id,
            &(rpc_outcome){.kind = RPC_GONE, .message = PLW_STR("the workspace has been closed")});
    } else {
        workspace->has_run = workspace->is_known = true;
        if (connect_provider(workspace, outcome->result, about, id, &err) != PLW_OK)
            plw_core_refuse(&self->core, id, plw_core_describe(&self->core, "connect", &err));
    }
}

/* A new adapter's process has never heard of the workspace's environment, so it gets a start. */
static plw_status start(open_workspace *workspace, bool again, plw_raw id, plw_error *err) {
    plw_arena *scratch = &workspace->type->peer.core->scratch;
    again = again && workspace->is_known;
    agent_v1_start_params wanted = {.workspace = workspace->path,
                                    .has_environment = !again && workspace->environment.data};
    plw_raw params;
    if ((wanted.has_environment &&
         agent_v1_variables_decode(&wanted.environment, workspace->environment, scratch, err) !=
             PLW_OK) ||
        agent_v1_start_params_encode(&params, &wanted, scratch, err) != PLW_OK ||
        send(workspace, again ? "restartServer" : "startServer", params,
             (errand){.serial = workspace->serial}, id, on_started, err) != PLW_OK)
        return err->code;
    workspace->opening++;
    return PLW_OK;
}

static plw_status normalize(agent_host *self, plw_str *path, plw_error *err) {
    plw_status status = plw_path_normalize(path, *path, PLW_PATH_POSIX, &self->core.scratch);
    *err = (plw_error){status, "the path is not absolute", PLW_NO_OFFSET, "/workspace"};
    return status;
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
    plw_error_set(err, PLW_ERR_MEMORY, "out of memory");
    return NULL;
}

plw_status plw_workspaces_open(void *owner, plw_raw id, plw_str line, plw_error *err) {
    agent_host *self = owner;
    agent_driver_open_workspace asked;
    plw_raw environment;
    if (agent_driver_open_workspace_decode(&asked, line, &self->core.scratch, err) != PLW_OK ||
        agent_driver_variables_encode(&environment, &asked.environment, &self->core.scratch, err) !=
            PLW_OK ||
        normalize(self, &asked.workspace, err) != PLW_OK)
        return err->code;
    open_workspace *workspace = plw_map_get(&self->by_path, asked.workspace);
    agent_type *own = workspace ? workspace->type : plw_agents_awaited_by(self, asked.workspace);
    bool is_taken = workspace || own;
    agent_type *type = is_taken && !asked.has_agent
                           ? own
                           : plw_agents_find(self, asked.has_agent, asked.agent, err);
    if (!type)
        return err->code;
    if (is_taken && own != type)
        return plw_error_set(err, PLW_ERR_STATE, "it is open with another agent type");
    if (!type->is_ready)
        return plw_agents_postpone(type, (agent_action){id, line, asked.workspace, false}, err);
    if (!workspace && !(workspace = enrol(self, asked.workspace, type, err)))
        return err->code;
    if (asked.has_environment)
        plw_agent_keep(&self->core, &workspace->environment, environment);
    plw_status status = start(workspace, false, id, err);
    if (status != PLW_OK && !workspace->has_run && !workspace->opening)
        forget(self, workspace);
    return status;
}

static plw_status close_workspace(agent_host *self, open_workspace *workspace, plw_raw id,
                                  plw_error *err) {
    if (!workspace->type->is_ready)
        plw_rpc_answer_action(&self->core, id, &(rpc_outcome){.result = PLW_STR("{}")});
    else if (stop_server(workspace, id, on_last_outcome, err) != PLW_OK)
        return err->code;
    forget(self, workspace);
    return PLW_OK;
}

plw_status plw_workspaces_change(void *owner, plw_raw id, plw_str line, plw_error *err) {
    agent_host *self = owner;
    agent_driver_change_workspace asked;
    if (agent_driver_change_workspace_decode(&asked, line, &self->core.scratch, err) != PLW_OK ||
        normalize(self, &asked.workspace, err) != PLW_OK)
        return err->code;
    open_workspace *workspace = plw_map_get(&self->by_path, asked.workspace);
    agent_action action = {id, line, asked.workspace,
                           asked.action == AGENT_DRIVER_CHANGE_WORKSPACE_ACTION_CLOSE_WORKSPACE};
    /* The action that opens it may still be waiting for its adapter. */
    agent_type *awaited = plw_agents_awaited_by(self, asked.workspace);
    if (awaited)
        return plw_agents_postpone(awaited, action, err);
    if (!workspace)
        return plw_error_set(err, PLW_ERR_STATE, "that workspace is not open");
    if (action.is_close)
        return close_workspace(self, workspace, id, err);
    return workspace->type->is_ready ? start(workspace, true, id, err)
                                     : plw_agents_postpone(workspace->type, action, err);
}

plw_status plw_workspaces_get_status(void *owner, plw_raw id, plw_str line, plw_error *err) {
    agent_host *self = owner;
    plw_str details;
    (void)line;
    agent_driver_workspace_state *states =
        plw_arena_alloc(&self->core.scratch, (self->by_path.count + 1) * sizeof *states);
    if (!states)
        return plw_error_set(err, PLW_ERR_MEMORY, "out of memory");
    agent_driver_overview overview = {
        .status = overall(&self->counts), .counts = self->counts, .workspaces.items = states};
    for (const open_workspace *each = self->workspaces; each; each = each->next)
        states[overview.workspaces.count++] = state_of(each);
    if (agent_driver_overview_encode(&details, &overview, &self->core.scratch, err) != PLW_OK)
        return err->code;
    plw_core_answer(&self->core, id, details);
    return PLW_OK;
}

/* NULL unless it is open with that adapter. */
static open_workspace *find_own(rpc_peer *peer, plw_str path) {
    open_workspace *found = plw_map_get(&((agent_host *)peer->core)->by_path, path);
    return found && &found->type->peer == peer ? found : NULL;
}

static plw_status take_status(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    agent_v1_status_changed changed;
    if (agent_v1_status_changed_decode(&changed, message->text, &peer->core->scratch, err) !=
        PLW_OK)
        return err->code;
    open_workspace *workspace = find_own(peer, changed.params.workspace);
    if (workspace)
        set_status((agent_host *)peer->core, workspace, changed.params.status);
    return PLW_OK;
}

static plw_status take_stop(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    plw_arena *scratch = &peer->core->scratch;
    agent_v1_server_stopped stopped;
    plw_str line;
    if (agent_v1_server_stopped_decode(&stopped, message->text, scratch, err) != PLW_OK)
        return err->code;
    if (!find_own(peer, stopped.params.workspace))
        return PLW_OK;
    agent_driver_server_stopped event = {.workspace = stopped.params.workspace,
                                         .has_error = stopped.params.has_error};
    if ((event.has_error && agent_v1_agent_error_encode(&event.error, &stopped.params.error,
                                                        scratch, err) != PLW_OK) ||
        agent_driver_server_stopped_encode(&line, &event, scratch, err) != PLW_OK)
        return err->code;
    plw_core_event(peer->core, PLW_EVENT_REPORT, line);
    return PLW_OK;
}

const rpc_method plw_workspaces_notifications[] = {
    {"statusChanged", take_status}, {"serverStopped", take_stop}, {0}};
