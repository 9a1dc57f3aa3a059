/* What version 2 adds to the plugin: plugin.c sets the workspace up and ends it, window.c serves
 * the `ui:` requests, and api.c makes the calls. */
#ifndef PLUGWIRE_CODEHYDRA_V2_PLUGIN_H
#define PLUGWIRE_CODEHYDRA_V2_PLUGIN_H

#include "codehydra/plugin.h"
#include "codehydra/v2/events.h"
#include "window_driver.h"

typedef struct plugin_v2 {
    plugin base;
    plw_calls calls;
    plw_calls prompts; /* The caller of each is its ack id. */
    bool configured;
    bool agent_open;
    bool agent_open_as_told; /* What the host has last been told of that. */
} plugin_v2;

/* Does nothing for any other message than a `ui:` request. */
void plw_codehydra_show(plugin_v2 *self, const codehydra_v2_host_message *message,
                        const sio_packet *event);
plw_status plw_codehydra_answer_prompt(void *owner, plw_raw id, plw_str line, plw_error *err);
plw_status plw_codehydra_call_api(void *owner, plw_raw id, plw_str line, plw_error *err);

static inline void plw_codehydra_ack_event(plugin_v2 *self, const sio_packet *event,
                                           codehydra_v1_result result) {
    if (event->has_id)
        plw_codehydra_ack(&self->base, event->id, result);
}

#endif
