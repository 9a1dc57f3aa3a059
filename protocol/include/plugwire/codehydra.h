/* Both roles of spec/codehydra.md and spec/codehydra-2.md. The rules at the top of
 * plugwire/machine.h hold for every function here. One whose name has `v2` fails with
 * PLW_ERR_STATE on a handle of version 1. */
#ifndef PLUGWIRE_CODEHYDRA_H
#define PLUGWIRE_CODEHYDRA_H

#include "codehydra_v1.h"
#include "codehydra_v2.h"
#include "plugwire/machine.h"
#include "plugwire/path.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The bytes that the placeholders in a message stand for. A call fails with PLW_ERR_VALUE if a
 * placeholder has none, and with PLW_ERR_LIMIT if there are more than 1,024. */
typedef struct plw_codehydra_attachments {
    const plw_str *items;
    size_t count;
} plw_codehydra_attachments;

typedef enum plw_codehydra_ending {
    PLW_CODEHYDRA_ACKED, /* Or sent, for a message that gets no ack. */
    PLW_CODEHYDRA_NOT_CONNECTED,
    PLW_CODEHYDRA_DISCONNECTED,
    PLW_CODEHYDRA_TIMED_OUT,
    PLW_CODEHYDRA_INVALID_ACK
} plw_codehydra_ending;

/* How a request has ended. */
typedef struct plw_codehydra_outcome {
    uint64_t request;
    plw_codehydra_ending ending;
    /* Without a valid ack, a failure that says why. Its `data` has been checked, so the decoder
     * that the request calls for, such as codehydra_v2_picked_decode, accepts it. */
    codehydra_v1_result result;
    plw_codehydra_attachments attachments;
} plw_codehydra_outcome;

/* The host. It serves HTTP and WebSockets. */

typedef struct plw_codehydra_host plw_codehydra_host;

typedef enum plw_codehydra_host_event_kind {
    PLW_CODEHYDRA_HOST_LOG,
    PLW_CODEHYDRA_HOST_CONNECTED,    /* as.workspace, which is normalised. */
    PLW_CODEHYDRA_HOST_DISCONNECTED, /* Likewise. Its requests have ended already. */
    PLW_CODEHYDRA_HOST_OUTCOME,
    PLW_CODEHYDRA_HOST_CALL /* Only in version 2. The host serves the metadata calls itself. */
} plw_codehydra_host_event_kind;

typedef struct plw_codehydra_call {
    plw_str workspace;
    codehydra_v2_plugin_message message;
    plw_raw text; /* The message, as it was received. */
    plw_codehydra_attachments attachments;
    bool wants_result; /* Then pass `number` to plw_codehydra_v2_host_submit_result. */
    uint64_t number;
} plw_codehydra_call;

typedef struct plw_codehydra_host_event {
    plw_codehydra_host_event_kind kind;
    union {
        plw_str log;
        plw_str workspace;
        plw_codehydra_outcome outcome;
        plw_codehydra_call call;
    } as;
} plw_codehydra_host_event;

/* Where a request goes. Only `workspace` is required. */
typedef struct plw_codehydra_delivery {
    plw_str workspace; /* In any spelling. */
    plw_codehydra_attachments attachments;
    /* Never scaled. 0 for the protocol's, which is none for a quick pick or an input box. */
    plw_ms timeout;
} plw_codehydra_delivery;

/* NULL if the config has no `random`, or memory runs out. */
plw_codehydra_host *plw_codehydra_host_create(const plw_config *config, plw_path_style style,
                                              plw_error *err);
plw_codehydra_host *plw_codehydra_v2_host_create(const plw_config *config, plw_path_style style,
                                                 plw_error *err);
/* The same object under each type. NULL stays NULL, and a machine of another role gives NULL. */
plw_machine *plw_codehydra_host_machine(plw_codehydra_host *self);
plw_codehydra_host *plw_codehydra_host_of(plw_machine *machine);
/* False if there is none. */
bool plw_codehydra_host_next_event(plw_codehydra_host *self, plw_codehydra_host_event *event);

/* An OUTCOME follows, also if no plugin has the workspace. PLW_ERR_LIMIT if the message is too
 * large, or max_calls requests wait for that plugin. */
plw_status plw_codehydra_host_submit_command(plw_codehydra_host *self,
                                             const plw_codehydra_delivery *delivery,
                                             const codehydra_v1_command_request *command,
                                             plw_ms now, uint64_t *request, plw_error *err);
/* The same for `shutdown` and the `ui:` requests. PLW_ERR_VALUE for any other message. */
plw_status plw_codehydra_v2_host_submit_request(plw_codehydra_host *self,
                                                const plw_codehydra_delivery *delivery,
                                                const codehydra_v2_host_message *message,
                                                plw_ms now, uint64_t *request, plw_error *err);
/* Keeps the settings, and sends them to the workspace's plugin now and whenever one connects.
 * PLW_ERR_VALUE if the path is not absolute, and PLW_ERR_LIMIT if there is no room for them. */
plw_status plw_codehydra_v2_host_submit_config(plw_codehydra_host *self, plw_str path,
                                               const codehydra_v2_settings *settings, plw_ms now,
                                               plw_error *err);
/* Acks a CALL. PLW_ERR_STATE if that has timed out or its plugin has gone. The call stays open
 * after any other failure, such as `data` that does not suit it. */
plw_status plw_codehydra_v2_host_submit_result(plw_codehydra_host *self,
                                               const plw_codehydra_delivery *delivery,
                                               uint64_t call, const codehydra_v1_result *result,
                                               plw_ms now, plw_error *err);

/* False also for a path that is not absolute. */
bool plw_codehydra_host_is_connected(plw_codehydra_host *self, plw_str path, plw_ms now);
/* PLW_ERR_STATE once a workspace is connected, or has a config or metadata. */
plw_status plw_codehydra_host_set_path_style(plw_codehydra_host *self, plw_path_style style,
                                             plw_error *err);

/* The plugin. It connects to its host by WebSocket, as soon as its time is advanced. */

typedef struct plw_codehydra_plugin plw_codehydra_plugin;

typedef enum plw_codehydra_plugin_event_kind {
    PLW_CODEHYDRA_PLUGIN_LOG,
    PLW_CODEHYDRA_PLUGIN_CONNECTED,    /* as.workspace */
    PLW_CODEHYDRA_PLUGIN_DISCONNECTED, /* Likewise. It comes back unless it was sent away. */
    PLW_CODEHYDRA_PLUGIN_COMMAND,      /* Run it, and call plw_codehydra_plugin_submit_result. */
    /* The rest come only in version 2. */
    PLW_CODEHYDRA_PLUGIN_UI,
    PLW_CODEHYDRA_PLUGIN_OPEN_TERMINAL,   /* as.terminal, for the agent. */
    PLW_CODEHYDRA_PLUGIN_TERMINAL_CLOSED, /* By its user, or else close it now. */
    PLW_CODEHYDRA_PLUGIN_OUTCOME,
    PLW_CODEHYDRA_PLUGIN_SHUT_DOWN /* It has acked `shutdown`, and left for good. */
} plw_codehydra_plugin_event_kind;

typedef struct plw_codehydra_command {
    uint64_t call;
    codehydra_v1_command_request request;
    plw_codehydra_attachments attachments;
} plw_codehydra_command;

typedef struct plw_codehydra_ui {
    codehydra_v2_host_message message; /* One of the `ui:` requests. */
    /* For plw_codehydra_v2_plugin_submit_answer, if this is a quick pick, an input box, or a
     * notification with actions. The plugin acks the others itself. */
    uint64_t prompt;
} plw_codehydra_ui;

typedef struct plw_codehydra_terminal {
    codehydra_v2_settings_agentType_string agent;
    codehydra_v2_environment environment;
} plw_codehydra_terminal;

typedef struct plw_codehydra_plugin_event {
    plw_codehydra_plugin_event_kind kind;
    union {
        plw_str log;
        plw_str workspace;
        plw_codehydra_command command;
        plw_codehydra_ui ui;
        plw_codehydra_terminal terminal;
        plw_codehydra_outcome outcome;
    } as;
} plw_codehydra_plugin_event;

/* `workspace` is sent as it is given. NULL if it is empty or not UTF-8, the port is none, the
 * config has no `random`, or memory runs out. */
plw_codehydra_plugin *plw_codehydra_plugin_create(const plw_config *config, unsigned port,
                                                  plw_str workspace, plw_error *err);
plw_codehydra_plugin *plw_codehydra_v2_plugin_create(const plw_config *config, unsigned port,
                                                     plw_str workspace, plw_error *err);
/* As for the host. */
plw_machine *plw_codehydra_plugin_machine(plw_codehydra_plugin *self);
plw_codehydra_plugin *plw_codehydra_plugin_of(plw_machine *machine);
bool plw_codehydra_plugin_next_event(plw_codehydra_plugin *self, plw_codehydra_plugin_event *event);

/* Acks a COMMAND. `attachments` may be NULL. A result that cannot be sent is acked as a failure
 * that says why. PLW_ERR_STATE if nobody waits: the connection is gone, or no ack was asked for. */
plw_status plw_codehydra_plugin_submit_result(plw_codehydra_plugin *self, uint64_t call,
                                              const codehydra_v1_result *result,
                                              const plw_codehydra_attachments *attachments,
                                              plw_ms now, plw_error *err);
/* `answer` is the action, label or text that the user chose, or NULL if the prompt was dismissed.
 * One that is not UTF-8 is acked as a failure. PLW_ERR_STATE if no such prompt waits. */
plw_status plw_codehydra_v2_plugin_submit_answer(plw_codehydra_plugin *self, uint64_t prompt,
                                                 const plw_str *answer, plw_ms now, plw_error *err);
/* Sends an `api:` message. An OUTCOME follows, also if there is no connection. PLW_ERR_VALUE for
 * another message, and PLW_ERR_LIMIT if it is too large or max_calls are open. */
plw_status plw_codehydra_v2_plugin_submit_call(plw_codehydra_plugin *self,
                                               const codehydra_v2_plugin_message *message,
                                               plw_ms now, uint64_t *request, plw_error *err);
/* The user has closed the agent's terminal. PLW_ERR_STATE if that is not open. */
plw_status plw_codehydra_v2_plugin_close_terminal(plw_codehydra_plugin *self, plw_ms now,
                                                  plw_error *err);

/* The same machines, speaking the driver's lines. Each gives NULL where its _create would. The
 * only task of the plugin of version 2 is SHUT_DOWN. */

plw_machine *plw_codehydra_host_new(const plw_config *config, plw_path_style style);
plw_machine *plw_codehydra_v2_host_new(const plw_config *config, plw_path_style style);
plw_machine *plw_codehydra_plugin_new(const plw_config *config, unsigned port, plw_str workspace);
plw_machine *plw_codehydra_v2_plugin_new(const plw_config *config, unsigned port,
                                         plw_str workspace);
/* As plw_codehydra_plugin_submit_result, with attachments in base64 as the lines have them. */
plw_status plw_codehydra_plugin_finish(plw_machine *machine, uint64_t call,
                                       const codehydra_v1_result *result,
                                       const plw_str *attachments, size_t attachment_count,
                                       plw_ms now);

#ifdef __cplusplus
}
#endif
#endif
