/* What version 2 adds to the plugin: plugin.c sets the workspace up, makes its calls and ends it,
 * and prompts.c serves the `ui:` requests. */
#ifndef PLUGWIRE_CODEHYDRA_V2_PLUGIN_H
#define PLUGWIRE_CODEHYDRA_V2_PLUGIN_H

#include "codehydra/plugin.h"
#include "codehydra/v2/events.h"

typedef struct plugin_v2 {
    plugin base;
    requests sent;
    plw_calls prompts; /* The tag of each is its ack id. */
    bool configured;
    bool agent_open;
    bool agent_open_as_told; /* What the host has last been told of that. */
} plugin_v2;

/* Does nothing for any other message than a `ui:` request. */
void plw_codehydra_show(plugin_v2 *self, const codehydra_v2_host_message *message,
                        const sio_packet *event);

static inline void plw_codehydra_ack_event(plugin_v2 *self, const sio_packet *event,
                                           codehydra_v1_result result) {
    if (event->has_id)
        plw_codehydra_ack(&self->base, event->id, result);
}

#endif
