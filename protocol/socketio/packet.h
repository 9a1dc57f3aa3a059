/* Socket.IO 5 packets, which travel in Engine.IO messages. */
#ifndef PLUGWIRE_SOCKETIO_PACKET_H
#define PLUGWIRE_SOCKETIO_PACKET_H

#include "common/close_codes.h"
#include "common/core.h"

/* The first byte of an Engine.IO 4 packet. */
enum {
    EIO_OPEN = '0',
    EIO_CLOSE = '1',
    EIO_PING = '2',
    EIO_PONG = '3',
    EIO_MESSAGE = '4',
    EIO_UPGRADE = '5',
    EIO_NOOP = '6'
};

#define SIO_MAX_ATTACHMENTS 1024
/* Of a packet of the main namespace: all that precedes its payload. */
#define SIO_LONGEST_HEAD 32

/* An event or ack with attachments is a binary one on the wire. */
typedef enum sio_type {
    SIO_CONNECT,
    SIO_DISCONNECT,
    SIO_EVENT,
    SIO_ACK,
    SIO_CONNECT_ERROR
} sio_type;

typedef struct sio_packet {
    sio_type type;
    plw_str space; /* The namespace; empty for the main one. */
    bool has_id;
    uint64_t id;
    plw_raw payload; /* May be empty. */
    const plw_str *attachments;
    size_t attachment_count;
} sio_packet;

/* The Engine.IO message that carries the packet. Its attachments follow as binary messages. */
plw_str plw_sio_format(plw_machine *core, const sio_packet *packet);

/* Whether the payload is within `limit`, and so are the attachments together. */
bool plw_sio_fits(const sio_packet *packet, uint64_t limit);

/* NULL if every placeholder in the payload has its attachment, else the reason. */
const char *plw_sio_check_placeholders(plw_machine *core, const sio_packet *packet);

/* Holds a binary packet until its attachments have come. Starts as zeros. */
typedef struct sio_assembler {
    struct sio_partial *partial;
} sio_assembler;

typedef struct sio_outcome {
    bool complete; /* The packet is valid until the machine's current call ends. */
    sio_packet packet;
    const char *fault; /* The connection is to be closed, with `close_code`. */
    unsigned close_code;
} sio_outcome;

/* Takes the content of one Engine.IO message. */
sio_outcome plw_sio_assemble(plw_machine *core, sio_assembler *assembler, plw_str data,
                             bool binary);
void plw_sio_assembler_clear(sio_assembler *assembler);

#endif
