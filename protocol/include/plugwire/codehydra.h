/* Both roles of spec/codehydra.md. Each constructor returns NULL when memory runs out. */
#ifndef PLUGWIRE_CODEHYDRA_H
#define PLUGWIRE_CODEHYDRA_H

#include "codehydra_v1.h"
#include "plugwire/machine.h"
#include "plugwire/path.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Takes the actions send_command, is_connected and set_path_style. */
plw_machine *plw_codehydra_host_new(const plw_config *config, plw_path_style style);

/* Connects to `port` as soon as its time is advanced. `workspace` is sent as it is given;
 * NULL also follows if it is empty or not UTF-8. The machine reports each valid request as a
 * `command` event, for its owner to run. */
plw_machine *plw_codehydra_plugin_new(const plw_config *config, unsigned port, plw_str workspace);

/* Acks the `call` of a `command` event. `attachments`, in base64, are what placeholders in the
 * result stand for. A result that cannot be sent is acked as a failure that says why.
 * PLW_ERR_STATE if nobody waits for it: its connection is gone, or it asked for no ack. */
plw_status plw_codehydra_plugin_finish(plw_machine *machine, uint64_t call,
                                       const codehydra_v1_result *result,
                                       const plw_str *attachments, size_t attachment_count,
                                       plw_ms now);

#ifdef __cplusplus
}
#endif
#endif
