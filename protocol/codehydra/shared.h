/* What both roles of both versions have in common. */
#ifndef PLUGWIRE_CODEHYDRA_SHARED_H
#define PLUGWIRE_CODEHYDRA_SHARED_H

#include "codehydra_v1.h"
#include "common/calls.h"
#include "socketio/packet.h"

codehydra_v1_result plw_codehydra_failure(plw_str error);
void plw_codehydra_report_presence(plw_machine *core, bool connected, plw_str workspace);

/* Gives the packet those attachments, which are in base64, and checks its placeholders. */
plw_status plw_codehydra_attach(plw_machine *core, sio_packet *packet, const plw_str *attachments,
                                size_t count, plw_error *err);

/* A kind of event that is acked. It is the `about` of each call that waits for such an ack. */
typedef struct request_kind {
    const char *name;
    /* What the ack must be besides a result; may be NULL. */
    plw_status (*check_ack)(plw_raw payload, plw_arena *arena, plw_error *err);
    const char *timed_out; /* The error that says so. */
} request_kind;

/* Each of these answers the action that made a request. `ack` is NULL for a result of our own. */
void plw_codehydra_answer(plw_machine *core, plw_raw id, codehydra_v1_result result,
                          const sio_packet *ack);
void plw_codehydra_settle(plw_calls *requests, const sio_packet *ack);
void plw_codehydra_time_out(plw_call *request);
void plw_codehydra_fail_all(plw_calls *requests, plw_str error);

#endif
