/* The server side of Engine.IO 4: sessions over WebSocket or polling, with a heartbeat. */
#ifndef PLUGWIRE_SOCKETIO_ENGINE_H
#define PLUGWIRE_SOCKETIO_ENGINE_H

#include "socketio/packet.h"

#include "plugwire/internal/map.h"

#define EIO_ID_SIZE 20

typedef struct eio_server eio_server;

/* The layer above makes its sessions larger, by starting its own struct with this one. */
typedef struct eio_session {
    eio_server *server;
    struct eio_session *prev;
    struct eio_session *next;
    uint64_t serial; /* For logs, since the id is a secret. */
    char id[EIO_ID_SIZE];

    /* Each is 0 when there is none. */
    plw_link socket;
    plw_link poll;      /* A GET that is being held. */
    plw_link candidate; /* A WebSocket that is being tried for an upgrade. */
    bool probed;

    struct eio_waiting *outbox; /* Packets for the next poll. */
    size_t outbox_bytes;
    plw_timer poll_timer;

    bool awaiting_pong;
    bool ended; /* The layer above has been told; only the outbox may be left to fetch. */
    plw_timer timer;
    plw_timer upgrade_timer;
} eio_session;

/* Set the first six members; the rest starts as zeros. A session outlives any callback. */
struct eio_server {
    plw_machine *core;
    const char *path;
    size_t session_size;
    void (*on_open)(eio_session *session);
    void (*on_message)(eio_session *session, plw_str data, bool binary);
    void (*on_end)(eio_session *session);

    eio_session *sessions;
    plw_map by_id;
    plw_map by_link;
    uint64_t opened;
};

void plw_eio_receive(eio_server *server, const plw_input *input);
/* `packet` is a whole Engine.IO packet, or the bytes of a binary message. It may end the session.
 */
void plw_eio_send(eio_session *session, plw_str packet, bool binary);
/* What was sent before is still delivered. `why` goes to the log. */
void plw_eio_close(eio_session *session, unsigned close_code, const char *why);
/* Ends the session at once, without waiting for a poll. */
void plw_eio_drop(eio_session *session, unsigned close_code, const char *why);
/* Calls on_end for each session that is still open. */
void plw_eio_destroy(eio_server *server);

/* EIO_ID_SIZE random characters that are safe in a URL. */
void plw_eio_random_id(const plw_machine *core, char *id);

#endif
