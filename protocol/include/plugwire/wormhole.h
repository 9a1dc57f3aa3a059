/* Both roles of spec/wormhole.md. Each constructor returns NULL when memory runs out. */
#ifndef PLUGWIRE_WORMHOLE_H
#define PLUGWIRE_WORMHOLE_H

#include "plugwire/machine.h"
#include "wormhole_v1.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Takes the actions publish and has_consumer. Its owner must pass on PLW_INPUT_SENT and
 * PLW_INPUT_CLOSED, which decide whether a batch was delivered or goes back on its queue.
 * A publish is refused once every target's queue has max_calls messages or max_queued bytes, or
 * all queues together have max_total. */
plw_machine *plw_wormhole_host_new(const plw_config *config);

/* Polls `port` as soon as its time is advanced. The names are not encoded; NULL also follows if
 * one is empty. Each valid message becomes a PLW_EVENT_TASK whose text is a `notification`, for
 * the owner to translate and run. The next one comes when that is finished; polling goes on. */
plw_machine *plw_wormhole_plugin_new(const plw_config *config, unsigned port, plw_str project,
                                     plw_str role);

/* The intent has succeeded, failed or been skipped. PLW_ERR_STATE if `task` is not running. */
plw_status plw_wormhole_plugin_finish(plw_machine *machine, uint64_t task, plw_ms now);

#ifdef __cplusplus
}
#endif
#endif
