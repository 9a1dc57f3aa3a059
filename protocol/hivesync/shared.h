/* What both roles do alike. */
#ifndef PLUGWIRE_HIVESYNC_SHARED_H
#define PLUGWIRE_HIVESYNC_SHARED_H

#include "common/core.h"

#include "plugwire/hivesync.h"
#include "plugwire/version.h"

#define HIVESYNC_CONTENT_TYPE "application/json"

enum {
    WEBSOCKET_NORMAL = 1000,
    WEBSOCKET_GOING_AWAY = 1001,
    WEBSOCKET_POLICY = 1008,
    WEBSOCKET_FAULT = 1011
};

/* Our own, with its text in the scratch arena. */
hivesync_v1_handshake plw_hivesync_handshake(plw_machine *core);
/* Judges a peer's handshake, and reports `version_agreed` if it is accepted. */
plw_agreement plw_hivesync_agree(plw_machine *core, const hivesync_v1_handshake *theirs);

/* The message's request_id, whatever its type. Its `data` is NULL if it has none. */
plw_str plw_hivesync_id_of(plw_machine *core, plw_str message);

bool plw_hivesync_holds_jwt(plw_str text);

/* Reports *line if `status`, which is that of encoding it, is PLW_OK. */
void plw_hivesync_report(plw_machine *core, plw_status status, const plw_str *line);

#endif
