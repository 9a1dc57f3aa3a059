/* Both roles of spec/hivesync.md. The rules at the top of plugwire/machine.h hold for every
 * function here. */
#ifndef PLUGWIRE_HIVESYNC_H
#define PLUGWIRE_HIVESYNC_H

#include "hivesync_v1.h"
#include "plugwire/machine.h"
#include "plugwire/version.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The host. It serves HTTP and WebSockets, and answers handshakes and pings itself. */

typedef struct plw_hivesync_host plw_hivesync_host;

typedef enum plw_hivesync_host_event_kind {
    PLW_HIVESYNC_HOST_LOG,
    PLW_HIVESYNC_HOST_VERSION_AGREED,
    PLW_HIVESYNC_HOST_REQUEST /* Do the work, and call plw_hivesync_host_submit_replies. */
} plw_hivesync_host_event_kind;

typedef struct plw_hivesync_request {
    uint64_t task;
    hivesync_v1_plugin_message message; /* request_preview, apply_refactor or open_external_diff. */
    plw_raw text;                       /* The message, as it was received. */
} plw_hivesync_request;

typedef struct plw_hivesync_host_event {
    plw_hivesync_host_event_kind kind;
    union {
        plw_str log;
        plw_version version;
        plw_hivesync_request request;
    } as;
} plw_hivesync_host_event;

/* It borrows `program_version` for as long as it lives, for its status messages. NULL if that is
 * NULL, the config has no `random`, or memory runs out. */
plw_hivesync_host *plw_hivesync_host_create(const plw_config *config, const char *program_version,
                                            plw_error *err);
/* The same object under each type. NULL stays NULL, and a machine of another role gives NULL. */
plw_machine *plw_hivesync_host_machine(plw_hivesync_host *self);
plw_hivesync_host *plw_hivesync_host_of(plw_machine *machine);
/* False if there is none. */
bool plw_hivesync_host_next_event(plw_hivesync_host *self, plw_hivesync_host_event *event);

/* Ends a REQUEST with its replies, of which there may be none, and puts the request's id into them.
 * They are dropped if their plugin has gone, and an invalid one is dropped with a log line.
 * PLW_ERR_STATE if there is no such task. */
plw_status plw_hivesync_host_submit_replies(plw_hivesync_host *self, uint64_t task_number,
                                            const hivesync_v1_host_message *replies, size_t count,
                                            plw_ms now, plw_error *err);
/* Tells every plugin. PLW_ERR_VALUE if a JWT is in it. */
plw_status plw_hivesync_host_submit_suggestion(plw_hivesync_host *self,
                                               const hivesync_v1_ai_suggestion_ready_payload *ready,
                                               plw_ms now, plw_error *err);
/* Stops the machine as plw_machine_stop does, but its last message is `desktop_crash`. */
plw_status plw_hivesync_host_submit_crash(plw_hivesync_host *self, plw_ms now);
/* For the status messages from now on. */
void plw_hivesync_host_set_preview_time(plw_hivesync_host *self, uint64_t unix_seconds);

/* The plugin. It connects as soon as its time is advanced, and does its own pings and retries. */

typedef struct plw_hivesync_plugin plw_hivesync_plugin;

typedef enum plw_hivesync_transport {
    PLW_HIVESYNC_EITHER, /* WebSocket, and HTTP when the upgrade is refused. */
    PLW_HIVESYNC_WEBSOCKET,
    PLW_HIVESYNC_HTTP
} plw_hivesync_transport;

typedef enum plw_hivesync_plugin_event_kind {
    PLW_HIVESYNC_PLUGIN_LOG,
    PLW_HIVESYNC_PLUGIN_CONNECTED,
    PLW_HIVESYNC_PLUGIN_DISCONNECTED,
    PLW_HIVESYNC_PLUGIN_UNAVAILABLE, /* The quick retries have failed. Slow ones follow. */
    PLW_HIVESYNC_PLUGIN_VERSION_AGREED,
    PLW_HIVESYNC_PLUGIN_MISMATCH, /* as.outdated. It has left, and does not retry. */
    PLW_HIVESYNC_PLUGIN_MESSAGE,  /* as.received */
    /* Each of these ends as.request without a reply. */
    PLW_HIVESYNC_PLUGIN_SENT,    /* An open_external_diff gets none. */
    PLW_HIVESYNC_PLUGIN_REFUSED, /* The host would not take its POST. */
    PLW_HIVESYNC_PLUGIN_LOST     /* There is no connection, or no longer. */
} plw_hivesync_plugin_event_kind;

/* Which side needs an update. */
typedef enum plw_hivesync_outdated {
    PLW_HIVESYNC_OUTDATED_UNKNOWN,
    PLW_HIVESYNC_OUTDATED_HOST,
    PLW_HIVESYNC_OUTDATED_PLUGIN
} plw_hivesync_outdated;

typedef struct plw_hivesync_received {
    /* No handshake, pong or unknown message. The text of an error is not for the user's eyes. */
    hivesync_v1_host_message message;
    uint64_t request; /* The one that it ends, or 0. */
} plw_hivesync_received;

typedef struct plw_hivesync_plugin_event {
    plw_hivesync_plugin_event_kind kind;
    union {
        plw_str log;
        plw_version version;
        plw_hivesync_outdated outdated;
        plw_hivesync_received received;
        uint64_t request;
    } as;
} plw_hivesync_plugin_event;

/* NULL if the port is none, the config has no `random`, or memory runs out. */
plw_hivesync_plugin *plw_hivesync_plugin_create(const plw_config *config, unsigned port,
                                                plw_hivesync_transport transport, plw_error *err);
/* As for the host. */
plw_machine *plw_hivesync_plugin_machine(plw_hivesync_plugin *self);
plw_hivesync_plugin *plw_hivesync_plugin_of(plw_machine *machine);
bool plw_hivesync_plugin_next_event(plw_hivesync_plugin *self, plw_hivesync_plugin_event *event);

/* Sends a request_preview, apply_refactor or open_external_diff, with a request_id of its own.
 * PLW_ERR_VALUE for another message or one with a JWT in it, and PLW_ERR_LIMIT if it is too large
 * or too many are open. */
plw_status plw_hivesync_plugin_submit_request(plw_hivesync_plugin *self,
                                              const hivesync_v1_plugin_message *message, plw_ms now,
                                              uint64_t *request, plw_error *err);
/* Leaves, and connects again at once, even after a MISMATCH. PLW_ERR_STATE once it is stopped. */
plw_status plw_hivesync_plugin_reconnect(plw_hivesync_plugin *self, plw_ms now, plw_error *err);

/* The same machines, speaking the driver's lines. Each gives NULL where its _create would. The
 * host's tasks are its REQUESTs, with the message as their text. */

plw_machine *plw_hivesync_host_new(const plw_config *config, const char *program_version);
plw_machine *plw_hivesync_plugin_new(const plw_config *config, unsigned port,
                                     plw_hivesync_transport transport);
/* As submit_replies, set_preview_time and submit_crash, on the machine of a host. */
plw_status plw_hivesync_host_reply(plw_machine *machine, uint64_t task,
                                   const hivesync_v1_host_message *replies, size_t count,
                                   plw_ms now);
void plw_hivesync_host_note_preview(plw_machine *machine, uint64_t unix_seconds);
plw_status plw_hivesync_host_crash(plw_machine *machine, plw_ms now);

#ifdef __cplusplus
}
#endif
#endif
