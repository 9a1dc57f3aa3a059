/* What both roles do alike. */
#ifndef PLUGWIRE_HIVESYNC_SHARED_H
#define PLUGWIRE_HIVESYNC_SHARED_H

#include "common/close_codes.h"
#include "common/core.h"

#include "plugwire/hivesync.h"

#define HIVESYNC_CONTENT_TYPE "application/json"

/* Our own, with its text in the scratch arena. */
hivesync_v1_handshake plw_hivesync_handshake(plw_machine *core);
plw_agreement plw_hivesync_agree(plw_version *agreed, const hivesync_v1_handshake *theirs);

/* The message's request_id, whatever its type. Its `data` is NULL if it has none. */
plw_str plw_hivesync_id_of(plw_machine *core, plw_str message);

/* PLW_ERR_VALUE if it holds one. */
plw_status plw_hivesync_refuse_jwt(plw_str text, plw_error *err);

#endif
