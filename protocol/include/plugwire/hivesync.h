/* Both roles of spec/hivesync.md. Each constructor returns NULL when memory runs out. */
#ifndef PLUGWIRE_HIVESYNC_H
#define PLUGWIRE_HIVESYNC_H

#include "hivesync_v1.h"
#include "plugwire/machine.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Takes the action push_suggestion. It borrows `program_version`, for its status messages.
 *
 * Each valid request_preview, apply_refactor and open_external_diff comes as PLW_EVENT_TASK, whose
 * text is that message. The owner does the work, and ends each task with plw_hivesync_host_reply.
 */
plw_machine *plw_hivesync_host_new(const plw_config *config, const char *program_version);

/* Sends a task's replies, of which there may be none, with the request's id put in. If its plugin
 * has gone they are dropped. PLW_ERR_STATE if there is no such task. */
plw_status plw_hivesync_host_reply(plw_machine *machine, uint64_t task,
                                   const hivesync_v1_host_message *replies, size_t count,
                                   plw_ms now);

/* For the status messages from now on. */
void plw_hivesync_host_note_preview(plw_machine *machine, uint64_t unix_seconds);

/* Stops the machine as plw_machine_stop does, but its last message is `desktop_crash`. */
plw_status plw_hivesync_host_crash(plw_machine *machine, plw_ms now);

typedef enum plw_hivesync_transport {
    PLW_HIVESYNC_EITHER, /* WebSocket, and HTTP when the upgrade is refused. */
    PLW_HIVESYNC_WEBSOCKET,
    PLW_HIVESYNC_HTTP
} plw_hivesync_transport;

/* Connects to `port` as soon as its time is advanced. It takes the three requests as actions, and
 * `reconnect`, and reports what the user is to see as events. */
plw_machine *plw_hivesync_plugin_new(const plw_config *config, unsigned port,
                                     plw_hivesync_transport transport);

#ifdef __cplusplus
}
#endif
#endif
