/* What both roles of both versions have in common. */
#ifndef PLUGWIRE_CODEHYDRA_SHARED_H
#define PLUGWIRE_CODEHYDRA_SHARED_H

#include "common/calls.h"
#include "socketio/packet.h"

#include "plugwire/codehydra.h"

codehydra_v1_result plw_codehydra_failure(plw_str error);
plw_codehydra_attachments plw_codehydra_attachments_of(const sio_packet *packet);
/* Gives the packet those attachments, and checks its placeholders. */
plw_status plw_codehydra_attach(plw_machine *core, sio_packet *packet,
                                plw_codehydra_attachments attachments, plw_error *err);

/* A kind of event that is acked. It is the `about` of each call that waits for such an ack. */
typedef struct request_kind {
    const char *name;
    /* What the ack must be besides a result; may be NULL. */
    plw_status (*check_ack)(plw_raw payload, plw_arena *arena, plw_error *err);
    const char *timed_out; /* The error that says so. */
} request_kind;

/* Our own requests. The tag of each call is its request's number. */
typedef struct requests {
    plw_calls calls;
    void (*on_outcome)(plw_machine *core, plw_codehydra_outcome outcome);
} requests;

void plw_codehydra_requests_init(requests *open, plw_machine *core,
                                 void (*on_outcome)(plw_machine *, plw_codehydra_outcome));
void plw_codehydra_settle(requests *open, const sio_packet *ack);
void plw_codehydra_disconnect(requests *open, plw_str error);

#endif
