/* What the Engine.IO server's files share. */
#ifndef PLUGWIRE_SOCKETIO_ENGINE_PRIVATE_H
#define PLUGWIRE_SOCKETIO_ENGINE_PRIVATE_H

#include "socketio/engine.h"

/* engine_session.c */
eio_session *plw_eio_open(eio_server *server, plw_link link, bool websocket);
/* Points one of the session's link members at `link`, which may be 0. */
void plw_eio_attach(eio_session *session, plw_link *slot, plw_link link);
void plw_eio_take_packet(eio_session *session, plw_str packet, bool binary);
void plw_eio_try_upgrade(eio_session *session, plw_link link);
void plw_eio_take_upgrade_packet(eio_session *session, const plw_input *input);
void plw_eio_give_up_upgrade(eio_session *session);

/* engine_polling.c */
/* False if the outbox is full. */
bool plw_eio_queue(eio_session *session, plw_str packet, bool binary);
/* Answers the held poll if there is something to say, or if it must not be held. */
void plw_eio_serve_poll(eio_session *session);
/* Hands the outbox to the session's WebSocket, or discards it if there is none. */
void plw_eio_empty_outbox(eio_session *session);
void plw_eio_take_post(eio_session *session, const plw_input *request);
void plw_eio_respond(plw_machine *core, plw_link link, unsigned status, plw_str text);

/* engine_server.c */
enum eio_refusal {
    EIO_UNKNOWN_TRANSPORT = 0,
    EIO_UNKNOWN_SESSION = 1,
    EIO_WRONG_METHOD = 2,
    EIO_BAD_REQUEST = 3,
    EIO_WRONG_VERSION = 5
};
void plw_eio_refuse(plw_machine *core, plw_link link, enum eio_refusal code);

#endif
