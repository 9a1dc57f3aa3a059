/* What the adapter's files share: adapter.c keeps the workspaces, and setup.c, servers.c and
 * provider.c each offer one of the three interfaces. */
#ifndef PLUGWIRE_AGENT_ADAPTER_H
#define PLUGWIRE_AGENT_ADAPTER_H

#include "agent/activity.h"
#include "agent/event_stream.h"
#include "agent/opencode.h"
#include "agent/shared.h"
#include "common/backoff.h"

/* A request that waits for something. */
typedef struct waiter {
    struct waiter *next;
    rpc_ticket ticket;
} waiter;

typedef struct agent_login {
    plw_str user;
    plw_str password;
} agent_login;

typedef struct agent_server {
    enum {
        SERVER_DOWN,
        SERVER_PAUSED, /* Between two attempts to start. */
        SERVER_STARTING,
        SERVER_RUNNING,
        SERVER_STOPPING
    } state;
    uint64_t task;
    unsigned port;   /* 0 if the next start may have any. */
    bool may_move;   /* The port is that of a server that has crashed, and another will do. */
    bool keeps_port; /* This attempt was given its port. */
    bool is_spawned;
    bool is_announced;
    unsigned failed_attempts;
    uint64_t last_rival; /* The latest task when the last attempt failed. */
    agent_login login;
    plw_raw environment;
    waiter *starts; /* While it is stopping, these wait for the next process. */
    waiter *stops;
    plw_link probe;
    greeting greeting;
    unsigned last_status; /* Of a health check; 0 if none was answered. */
    plw_ms pause;
    plw_timer next_probe;
    plw_timer next_attempt;
    plw_timer deadline;
} agent_server;

/* catch_up.c has the steps from PROVIDER_PLACE to PROVIDER_DOUBTS. */
typedef enum provider_step {
    PROVIDER_OFF,
    PROVIDER_PAUSED,
    PROVIDER_GREETING,
    PROVIDER_SUBSCRIBING,
    PROVIDER_PLACE,
    PROVIDER_OWN_SESSION,
    PROVIDER_SESSIONS,
    PROVIDER_NEW_SESSION,
    PROVIDER_STATUSES,
    PROVIDER_WAITING,
    PROVIDER_DOUBTS,
    PROVIDER_LIVE
} provider_step;

typedef struct agent_provider {
    provider_step step;
    bool is_connected; /* `connect` has succeeded, though the stream may be lost. */
    unsigned port;
    greeting greeting;
    const opencode_api *api; /* As the last greeting found it. */
    plw_str asked;           /* The latest request's target, for messages. */
    uint64_t page;           /* How many sessions it asks for. */
    size_t lists_read;
    agent_v1_status status;
    plw_str directory; /* The workspace as the server spells it. */
    plw_str session;   /* Kept while disconnected. */
    waiter *connects;
    plw_link stream;
    plw_link query;
    event_stream events;
    activity activity;
    plw_backoff backoff;
    plw_timer timer; /* Ends the pause, the attempt, or a look-up. */
} agent_provider;

#define EMIT(core, ...) PLW_EMIT(core, plw_agent_adapter_event, __VA_ARGS__)

typedef struct plw_agent_adapter {
    plw_machine core;
    rpc_peer host;
    plw_str wrapper;
    plw_str binary;    /* Without `data` unless the host has named it. */
    agent_login login; /* That of our user. */
    agent_v1_system own_system;
    struct agent_workspace *workspaces;
    size_t workspace_count;
    uint64_t last_task;
} adapter;

typedef struct agent_workspace {
    struct agent_workspace *prev;
    struct agent_workspace *next;
    adapter *adapter;
    plw_str path;
    agent_server server;
    agent_provider provider;
} agent_workspace;

/* adapter.c */
adapter *plw_adapter_of(rpc_peer *peer);
agent_workspace *plw_adapter_find(const adapter *self, plw_str path);
/* Finds or adds it. If there is no room, it fails the request with `code`, and returns NULL. */
agent_workspace *plw_adapter_need(adapter *self, plw_str path, rpc_ticket ticket,
                                  agent_v1_error_code code);
void plw_adapter_fail(adapter *self, rpc_ticket ticket, agent_v1_error_code code, plw_str message);
/* Opens a new link to an OpenCode of that major version. A `body` makes it a POST. */
plw_link plw_adapter_request(adapter *self, unsigned port, unsigned major, const char *target,
                             const char *body, bool streamed);

void plw_waiters_add(adapter *self, waiter **list, rpc_ticket ticket);
bool plw_waiters_remove(waiter **list, rpc_ticket ticket);
void plw_waiters_respond(adapter *self, waiter **list, plw_raw result);
void plw_waiters_fail(adapter *self, waiter **list, agent_v1_error_code code, plw_str message);

/* passwords.c */
void plw_login_read(adapter *self, const char *credentials);
void plw_login_clear(agent_login *login);
/* The variables of the server that is about to start. False if no password can be made. */
bool plw_login_prepare(agent_workspace *workspace, agent_v1_variables *environment);
/* For the server on that port: a header line or empty text, and a terminal's variables. */
plw_str plw_login_header(adapter *self, unsigned port, unsigned major);
size_t plw_login_variables(const adapter *self, unsigned port, unsigned major,
                           agent_v1_variables_member out[2]);

/* setup.c */
plw_status plw_setup_get_info(rpc_peer *peer, const rpc_message *message, plw_error *err);
plw_status plw_setup_generate_config(rpc_peer *peer, const rpc_message *message, plw_error *err);
plw_status plw_setup_get_commands(rpc_peer *peer, const rpc_message *message, plw_error *err);

/* servers.c */
plw_status plw_server_start(rpc_peer *peer, const rpc_message *message, plw_error *err);
plw_status plw_server_stop(rpc_peer *peer, const rpc_message *message, plw_error *err);
plw_status plw_server_restart(rpc_peer *peer, const rpc_message *message, plw_error *err);
plw_status plw_server_is_running(rpc_peer *peer, const rpc_message *message, plw_error *err);
bool plw_server_has_process(const agent_server *server);
void plw_server_init(agent_workspace *workspace);
void plw_server_receive(agent_workspace *workspace, const plw_input *input);
bool plw_server_cancel(agent_workspace *workspace, rpc_ticket ticket);
/* Ends the process, and fails the starts that wait. */
void plw_server_end(agent_workspace *workspace);

/* provider.c */
plw_status plw_provider_connect(rpc_peer *peer, const rpc_message *message, plw_error *err);
plw_status plw_provider_disconnect(rpc_peer *peer, const rpc_message *message, plw_error *err);
plw_status plw_provider_get_status(rpc_peer *peer, const rpc_message *message, plw_error *err);
plw_status plw_provider_get_session(rpc_peer *peer, const rpc_message *message, plw_error *err);
plw_status plw_provider_get_variables(rpc_peer *peer, const rpc_message *message, plw_error *err);
void plw_provider_init(agent_workspace *workspace);
void plw_provider_receive(agent_workspace *workspace, const plw_input *input);
bool plw_provider_cancel(agent_workspace *workspace, rpc_ticket ticket);
void plw_provider_end(agent_workspace *workspace);
void plw_provider_ask(agent_workspace *workspace, const char *target, const char *body);

/* catch_up.c */
void plw_catch_up_begin(agent_workspace *workspace);
/* `body` is null after a failure. False if it is not what the step needs. */
bool plw_catch_up_take(agent_workspace *workspace, unsigned status, const plw_value *body);
/* Asks about the next doubt. False if there is none. */
bool plw_catch_up_look_up(agent_workspace *workspace);

#endif
