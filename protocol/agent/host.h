/* What the host's files share: host.c keeps the adapters, host_requests.c checks what goes to and
 * from them, and host_workspaces.c keeps the workspaces and their status. */
#ifndef PLUGWIRE_AGENT_HOST_H
#define PLUGWIRE_AGENT_HOST_H

#include "agent/shared.h"

#define EMIT(core, ...) PLW_EMIT(core, plw_agent_host_event, __VA_ARGS__)

/* An agent type, and its adapter's process if it has one. */
typedef struct agent_type {
    rpc_peer peer;
    struct agent_type *next;
    plw_arena arena; /* Of `given`. */
    plw_agent_type given;
    uint64_t task; /* Also the link. 0 while there is no process. */
    bool is_ready;
    bool is_doubted; /* A call has timed out, and we are finding out whether it answers at all. */
    struct postponed *postponed;
    size_t postponed_count;
} agent_type;

typedef struct plw_agent_host {
    plw_machine core;
    agent_type *types;
    struct open_workspace *workspaces;
    plw_map by_path;
    uint64_t last_serial;
    size_t idle;
    size_t busy;
} agent_host;

/* A request of the owner's. It may have to wait for its adapter. */
typedef struct agent_request {
    /* On PLW_OK an outcome follows. NULL if the request only wants to know how the start went. */
    plw_status (*run)(agent_host *self, const struct agent_request *asked, plw_error *err);
    uint64_t request;
    agent_type *type;  /* NULL if the owner has named none. */
    plw_str workspace; /* Without `data` unless it opens, restarts or closes one. */
    plw_raw json;      /* The environment or the params. Without `data` if there are none. */
    agent_v1_host_message_kind kind;
    plw_ms timeout;
    bool is_close; /* It keeps its turn, but needs no adapter in the end. */
} agent_request;

/* host.c */
/* The type with that name, or with NULL the first. NULL sets *err. */
agent_type *plw_agents_find(agent_host *self, const plw_str *name, plw_error *err);
/* Numbers the request, and runs it. */
plw_status plw_agents_take(agent_host *self, agent_request asked, uint64_t *request,
                           plw_error *err);
/* Starts the adapter if need be, and runs the request again once it is ready. */
plw_status plw_agents_postpone(agent_type *type, agent_request asked, plw_error *err);
/* The type for whose adapter a request on that workspace waits, or NULL. */
agent_type *plw_agents_awaited_by(const agent_host *self, plw_str workspace);
/* Ends the adapter unless it answers a harmless request. */
void plw_agents_doubt(agent_type *type);
/* `result` may be NULL. */
void plw_agents_conclude(plw_machine *core, uint64_t request, const rpc_outcome *outcome,
                         const plw_agent_result *result);
void plw_agents_give_up(plw_machine *core, uint64_t request, const plw_error *why);

/* host_requests.c */
typedef struct agent_call {
    agent_v1_host_message_kind kind;
    void (*on_outcome)(agent_host *self, const struct agent_call *call, const rpc_outcome *outcome,
                       const plw_agent_result *result);
    uint64_t request;
    uint64_t serial; /* These two are for on_outcome. */
    uint64_t port;
} agent_call;

/* It sets the call's kind from the message. */
plw_status plw_agents_call(agent_type *type, agent_call call, const agent_v1_host_message *message,
                           plw_error *err);

/* host_workspaces.c */
extern const rpc_method plw_workspaces_notifications[];
void plw_workspaces_orphan(agent_host *self, const agent_type *type);
void plw_workspaces_destroy(agent_host *self);

#endif
