/* The server side of Socket.IO 5, for the main namespace. */
#ifndef PLUGWIRE_SOCKETIO_SERVER_H
#define PLUGWIRE_SOCKETIO_SERVER_H

#include "socketio/engine.h"

/* A profile makes its peers larger, by starting its own struct with this one. */
typedef struct sio_peer {
    eio_session session;
    sio_assembler assembler;
    plw_timer connect_timer;
    bool joined;
} sio_peer;

typedef struct sio_server_handlers {
    size_t peer_size;
    /* Calls plw_sio_admit or plw_sio_refuse. `auth` is empty if the peer sent none. */
    void (*on_connect)(sio_peer *peer, plw_raw auth);
    void (*on_event)(sio_peer *peer, const sio_packet *event);
    void (*on_ack)(sio_peer *peer, const sio_packet *ack);
    /* An admitted peer is gone. It may connect again. */
    void (*on_leave)(sio_peer *peer);
} sio_server_handlers;

typedef struct sio_server {
    eio_server engine;
    const sio_server_handlers *handlers;
} sio_server;

void plw_sio_server_init(sio_server *server, plw_machine *core, const char *path,
                         const sio_server_handlers *handlers);
/* Closes every transport without DISCONNECT, so that the peers try to come back. */
void plw_sio_server_stop(sio_server *server);
/* Calls on_leave for each admitted peer. */
void plw_sio_server_destroy(sio_server *server);

void plw_sio_admit(sio_peer *peer);
void plw_sio_refuse(sio_peer *peer, plw_str reason);
/* May lead to on_leave before it returns. */
void plw_sio_send(sio_peer *peer, const sio_packet *packet);
/* Sends DISCONNECT, which tells the peer to stay away, and closes its transport. */
void plw_sio_dismiss(sio_peer *peer, const char *why);

#endif
