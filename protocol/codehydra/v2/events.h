/* The events of version 2, by name. */
#ifndef PLUGWIRE_CODEHYDRA_V2_EVENTS_H
#define PLUGWIRE_CODEHYDRA_V2_EVENTS_H

#include "codehydra/shared.h"

/* `shutdown` or a `ui:` request; NULL for any other message. */
const request_kind *plw_codehydra_request_of(codehydra_v2_host_message_kind kind);
bool plw_codehydra_waits_for_user(const request_kind *request);

/* A plugin's event. One that gets no ack has no `timed_out`. NULL for a reply or an unknown one. */
const request_kind *plw_codehydra_call_of(codehydra_v2_plugin_message_kind kind);

/* Fails unless the handle `is_v2`. */
plw_status plw_codehydra_need_v2(bool is_v2, plw_error *err);

/* The decoder blames the whole array for being short. This names the argument that it lacks. */
void plw_codehydra_place_missing_argument(plw_error *err);

#endif
