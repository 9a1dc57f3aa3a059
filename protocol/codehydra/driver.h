/* The driver's lines of version 1, which those of version 2 extend. */
#ifndef PLUGWIRE_CODEHYDRA_DRIVER_H
#define PLUGWIRE_CODEHYDRA_DRIVER_H

#include "common/driver.h"

#include "plugwire/codehydra.h"

plw_status plw_codehydra_send_command(plw_order *order);
plw_status plw_codehydra_is_connected(plw_order *order);
plw_status plw_codehydra_set_path_style(plw_order *order);
void plw_codehydra_tell_host(plw_telling *out, const void *event);
void plw_codehydra_tell_plugin(plw_telling *out, const void *event);

/* A line has its attachments in base64. */
plw_status plw_codehydra_read_attachments(plw_order *order, plw_codehydra_attachments *attachments);
const plw_str *plw_codehydra_spell_attachments(plw_telling *out, plw_codehydra_attachments given);

/* v2/driver_window.c and v2/driver_api.c */
void plw_codehydra_tell_ui(plw_telling *out, const plw_codehydra_ui *shown);
plw_status plw_codehydra_call_api(plw_order *order);
/* The payload of the event `name`, unchecked. `argument` is empty if it has none. */
plw_raw plw_codehydra_event(plw_arena *arena, const char *name, plw_raw argument);

#endif
