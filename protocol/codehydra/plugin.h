/* The plugin of version 1, on which that of version 2 is built. */
#ifndef PLUGWIRE_CODEHYDRA_PLUGIN_H
#define PLUGWIRE_CODEHYDRA_PLUGIN_H

#include "codehydra/shared.h"
#include "socketio/client.h"

#define EMIT(core, ...) PLW_EMIT(core, plw_codehydra_plugin_event, __VA_ARGS__)

typedef struct plw_codehydra_plugin {
    plw_machine core;
    sio_client client;
    plw_arena settings;
    plw_str workspace;
    plw_calls running; /* The tag of each is its ack id. */
    bool is_v2;
} plugin;

/* A struct of `size` bytes that starts with a plugin. Its client's callbacks may be replaced. */
void *plw_codehydra_plugin_make(size_t size, const plw_behaviour *behaviour,
                                const plw_config *config, unsigned port, plw_str workspace,
                                plw_error *err);

/* Sends the ack of event `id`. If the host would not take that, it sends a failure that says so. */
void plw_codehydra_ack(plugin *self, uint64_t id, codehydra_v1_result result);
void plw_codehydra_refuse_request(plugin *self, const sio_packet *event, const plw_error *err);
/* Has the owner run a command, and acks `event` with its result if that has an id. */
void plw_codehydra_run(plugin *self, const codehydra_v1_command_request *request,
                       const sio_packet *event);

void plw_codehydra_plugin_leave(plw_machine *core);
void plw_codehydra_plugin_receive(void *self, const plw_input *input);
void plw_codehydra_plugin_stop(void *self);
void plw_codehydra_plugin_destroy(void *self);

#endif
