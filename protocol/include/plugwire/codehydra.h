/* Both roles of spec/codehydra.md and spec/codehydra-2.md. Each constructor returns NULL when
 * memory runs out. */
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

/* The host of version 2 also takes send_config, send_request and answer_call. It keeps each
 * workspace's metadata itself, and reports the other calls as `api_call` events. */
plw_machine *plw_codehydra_v2_host_new(const plw_config *config, plw_path_style style);

/* The plugin of version 2 also reports `prompt`, `status_bar` and `terminal` events, and takes
 * answer_prompt, close_terminal and call_api. Its commands end by plw_codehydra_plugin_finish.
 * Its only task, which needs no answer, says that it has acked `shutdown` and left. */
plw_machine *plw_codehydra_v2_plugin_new(const plw_config *config, unsigned port,
                                         plw_str workspace);

#ifdef __cplusplus
}
#endif
#endif
