/* The host's lines: driver.c takes the actions, and driver_events.c tells the events. */
#ifndef PLUGWIRE_ROO_DRIVER_H
#define PLUGWIRE_ROO_DRIVER_H

#include "common/driver.h"

#include "plugwire/roo.h"

void plw_roo_tell_host(plw_telling *out, const void *event);
plw_status plw_roo_spell_findings(roo_driver_finding_list *out, const plw_roo_finding *findings,
                                  size_t count, plw_arena *arena, plw_error *err);

#endif
