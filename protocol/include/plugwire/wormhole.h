/* Both roles of spec/wormhole.md. The rules at the top of plugwire/machine.h hold for every
 * function here. */
#ifndef PLUGWIRE_WORMHOLE_H
#define PLUGWIRE_WORMHOLE_H

#include "plugwire/machine.h"
#include "wormhole_v1.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The host. It serves HTTP. Its owner must pass on PLW_INPUT_SENT and PLW_INPUT_CLOSED, which
 * decide whether a batch was delivered or goes back on its queue. */

typedef struct plw_wormhole_host plw_wormhole_host;

typedef enum plw_wormhole_host_event_kind {
    PLW_WORMHOLE_HOST_LOG,
    PLW_WORMHOLE_HOST_CONNECTED,   /* as.consumer */
    PLW_WORMHOLE_HOST_DISCONNECTED /* Likewise. */
} plw_wormhole_host_event_kind;

typedef struct plw_wormhole_consumer {
    plw_str project;
    plw_str role;
    plw_str id;         /* Empty if it gave none. */
    size_t undelivered; /* The messages that are lost with it. */
} plw_wormhole_consumer;

typedef struct plw_wormhole_host_event {
    plw_wormhole_host_event_kind kind;
    union {
        plw_str log;
        plw_wormhole_consumer consumer;
    } as;
} plw_wormhole_host_event;

/* NULL if the config has no `random`, or memory runs out. */
plw_wormhole_host *plw_wormhole_host_create(const plw_config *config, plw_error *err);
/* The same object under each type. NULL stays NULL, and a machine of another role gives NULL. */
plw_machine *plw_wormhole_host_machine(plw_wormhole_host *self);
plw_wormhole_host *plw_wormhole_host_of(plw_machine *machine);
/* False if there is none. */
bool plw_wormhole_host_next_event(plw_wormhole_host *self, plw_wormhole_host_event *event);

/* Queues a message for the project's consumers of the role `target`, or for all of them with "*".
 * *reached, if given, says for how many. PLW_ERR_STATE once the host is stopped. PLW_ERR_LIMIT if
 * the message is too large, if every target's queue has max_calls messages or max_queued bytes, or
 * if all queues together have max_total. */
plw_status plw_wormhole_host_submit_intent(plw_wormhole_host *self, plw_str project, plw_str target,
                                           const wormhole_v1_host_message *intent, plw_ms now,
                                           size_t *reached, plw_error *err);
/* The same for a method that the schemas need not know. */
plw_status plw_wormhole_host_submit_notification(plw_wormhole_host *self, plw_str project,
                                                 plw_str target,
                                                 const wormhole_v1_notification *notification,
                                                 plw_ms now, size_t *reached, plw_error *err);
bool plw_wormhole_host_has_consumer(plw_wormhole_host *self, plw_str project, plw_str role,
                                    plw_ms now);

/* The plugin. It polls as soon as its time is advanced, and goes on while an intent is running. */

typedef struct plw_wormhole_plugin plw_wormhole_plugin;

typedef enum plw_wormhole_plugin_event_kind {
    PLW_WORMHOLE_PLUGIN_LOG,
    PLW_WORMHOLE_PLUGIN_INTENT /* The next one comes after plw_wormhole_plugin_end_intent. */
} plw_wormhole_plugin_event_kind;

typedef struct plw_wormhole_intent {
    uint64_t task;
    wormhole_v1_host_message message;
    wormhole_v1_notification notification; /* The same, for a message of an unknown kind. */
    plw_raw text;                          /* The same, as it was received. */
} plw_wormhole_intent;

typedef struct plw_wormhole_plugin_event {
    plw_wormhole_plugin_event_kind kind;
    union {
        plw_str log;
        plw_wormhole_intent intent;
    } as;
} plw_wormhole_plugin_event;

/* The names are not percent-encoded. NULL if one is empty, the port is none, the config has no
 * `random`, or memory runs out. */
plw_wormhole_plugin *plw_wormhole_plugin_create(const plw_config *config, unsigned port,
                                                plw_str project, plw_str role, plw_error *err);
/* As for the host. */
plw_machine *plw_wormhole_plugin_machine(plw_wormhole_plugin *self);
plw_wormhole_plugin *plw_wormhole_plugin_of(plw_machine *machine);
bool plw_wormhole_plugin_next_event(plw_wormhole_plugin *self, plw_wormhole_plugin_event *event);

/* The intent has succeeded, failed or been skipped. PLW_ERR_STATE if `task` is not running. */
plw_status plw_wormhole_plugin_end_intent(plw_wormhole_plugin *self, uint64_t task, plw_ms now,
                                          plw_error *err);

/* The same machines, speaking the driver's lines. Each gives NULL where its _create would. The
 * plugin's tasks are its INTENTs, with the notification as their text. */

plw_machine *plw_wormhole_host_new(const plw_config *config);
plw_machine *plw_wormhole_plugin_new(const plw_config *config, unsigned port, plw_str project,
                                     plw_str role);
/* As end_intent, on the machine of a plugin. */
plw_status plw_wormhole_plugin_finish(plw_machine *machine, uint64_t task, plw_ms now);

#ifdef __cplusplus
}
#endif
#endif
