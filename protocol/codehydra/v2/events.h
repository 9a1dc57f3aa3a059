/* The events of version 2, by name. */
#ifndef PLUGWIRE_CODEHYDRA_V2_EVENTS_H
#define PLUGWIRE_CODEHYDRA_V2_EVENTS_H

#include "codehydra/shared.h"
#include "codehydra_v2.h"

/* `shutdown` or a `ui:` request; NULL for any other name. */
const request_kind *plw_codehydra_request_named(plw_str name);
bool plw_codehydra_waits_for_user(const request_kind *request);

/* A plugin's event. One that gets no ack has no `timed_out`. NULL for a reply or an unknown one. */
const request_kind *plw_codehydra_call_of(codehydra_v2_plugin_message_kind kind);

/* The payload of the event `name`, unchecked. `argument` is empty if it has none. */
plw_raw plw_codehydra_event(plw_machine *core, const char *name, plw_raw argument);

/* The decoder blames the whole array for being short. This names the argument that it lacks. */
void plw_codehydra_place_missing_argument(plw_error *err);

#endif
