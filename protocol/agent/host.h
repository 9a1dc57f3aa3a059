/* What the host's files share: host.c keeps the adapters, host_requests.c checks what goes to and
 * from them, and host_workspaces.c keeps the workspaces and their status. */
#ifndef PLUGWIRE_AGENT_HOST_H
#define PLUGWIRE_AGENT_HOST_H

#include "agent/shared.h"

#include "agent_driver.h"

/* An agent type, and its adapter's process if it has one. */
typedef struct agent_type {
    rpc_peer peer;
    struct agent_type *next;
    plw_str name;
    plw_raw command;
    plw_str binary;
    uint64_t task; /* Also the link. 0 while there is no process. */
    bool is_ready;
    bool is_doubted; /* A call has timed out, and we are finding out whether it answers at all. */
    struct postponed *postponed;
    size_t postponed_count;
} agent_type;

typedef struct agent_host {
    plw_machine core;
    agent_type *types;
    struct open_workspace *workspaces;
    plw_map by_path;
    uint64_t last_serial;
    agent_driver_counts counts;
} agent_host;

/* An action that needs an adapter. Without a `line` it is add_agent, and wants the outcome. */
typedef struct agent_action {
    plw_raw id;
    plw_str line;
    plw_str workspace; /* Without `data` unless it opens, restarts or closes one. */
    bool is_close;     /* It keeps its turn, but needs no adapter in the end. */
} agent_action;

/* host.c */
/* The type with that name, or with none given the first. NULL sets *err. */
agent_type *plw_agents_find(agent_host *self, bool is_named, plw_str name, plw_error *err);
/* Starts the adapter if need be, and runs the action again once it is ready. */
plw_status plw_agents_postpone(agent_type *type, agent_action action, plw_error *err);
/* The type for whose adapter an action on that workspace waits, or NULL. */
agent_type *plw_agents_awaited_by(const agent_host *self, plw_str workspace);
/* Ends the adapter unless it answers a harmless request. */
void plw_agents_doubt(agent_type *type);

/* host_requests.c */
/* As plw_rpc_call, but the request must be valid, and a timeout of 0 is the protocol's. */
plw_status plw_agents_call(agent_type *type, rpc_request request, plw_error *err);
plw_status plw_agents_call_action(void *owner, plw_raw id, plw_str line, plw_error *err);

/* host_workspaces.c */
plw_status plw_workspaces_open(void *owner, plw_raw id, plw_str line, plw_error *err);
plw_status plw_workspaces_change(void *owner, plw_raw id, plw_str line, plw_error *err);
plw_status plw_workspaces_get_status(void *owner, plw_raw id, plw_str line, plw_error *err);
extern const rpc_method plw_workspaces_notifications[];
void plw_workspaces_orphan(agent_host *self, const agent_type *type);
void plw_workspaces_destroy(agent_host *self);

#endif
