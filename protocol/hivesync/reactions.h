/* What the plugin shows its user. No text of the host's gets into it, except for a token. */
#ifndef PLUGWIRE_HIVESYNC_REACTIONS_H
#define PLUGWIRE_HIVESYNC_REACTIONS_H

#include "hivesync/shared.h"
#include "hivesync_driver.h"

/* Does nothing for a message that the user does not see. */
void plw_hivesync_react(plw_machine *core, const hivesync_v1_host_message *message);
void plw_hivesync_show_status(plw_machine *core, hivesync_driver_status_state state);
void plw_hivesync_show_error(plw_machine *core, const hivesync_v1_error_payload *error);
/* `side_known` says whether `update_host` means anything. */
void plw_hivesync_show_upgrade_notice(plw_machine *core, bool side_known, bool update_host);

#endif
