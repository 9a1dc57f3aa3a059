/* A Socket.IO 5 client on Engine.IO 4's WebSocket transport, for the main namespace. It comes
 * back after losing its transport, and stays away after DISCONNECT or CONNECT_ERROR. */
#ifndef PLUGWIRE_SOCKETIO_CLIENT_H
#define PLUGWIRE_SOCKETIO_CLIENT_H

#include "common/backoff.h"
#include "socketio/packet.h"

/* Set the members up to `on_leave`, then call plw_sio_client_start. Callbacks get `core`. */
typedef struct sio_client {
    plw_machine *core;
    unsigned port;
    const char *path;
    plw_raw auth;
    plw_backoff backoff;
    void (*on_join)(plw_machine *core);
    void (*on_event)(plw_machine *core, const sio_packet *event);
    void (*on_ack)(plw_machine *core, const sio_packet *ack); /* May be NULL. */
    void (*on_leave)(plw_machine *core);

    enum {
        SIO_PAUSING,
        SIO_OPENING,
        SIO_JOINING,
        SIO_JOINED,
        SIO_ENDED
    } state;
    plw_link link;
    plw_timer timer;
    plw_ms silence_allowed;
    uint64_t max_payload; /* The most that the host takes in one message. */
    sio_assembler assembler;
} sio_client;

void plw_sio_client_start(sio_client *client);
void plw_sio_client_receive(sio_client *client, const plw_input *input);
/* False, and nothing is sent, if the host would refuse the packet for its size. */
bool plw_sio_client_send(sio_client *client, const sio_packet *packet);
void plw_sio_client_stop(sio_client *client);

#endif
