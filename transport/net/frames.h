/* The frames of RFC 6455, without I/O. libwebsockets 4.1 cannot read them for us: it shows neither
 * masks nor pings, drops some of the latter, and echoes a malformed close. */
#ifndef PLUGWIRE_WEBSOCKET_FRAMES_H
#define PLUGWIRE_WEBSOCKET_FRAMES_H

#include "support/bytes.h"

#define PLW_MASK_SIZE 4
#define PLW_MAX_CONTROL 125
#define PLW_MAX_FRAME_HEAD 14

typedef enum plw_opcode {
    WS_CONTINUATION = 0,
    WS_TEXT = 1,
    WS_BINARY = 2,
    WS_CLOSE = 8,
    WS_PING = 9,
    WS_PONG = 10
} plw_opcode;

/* Set the first two members; the rest starts as zeros. */
typedef struct plw_ws_reader {
    bool are_masked;
    size_t max_message;

    unsigned fault_code; /* The close code, once the peer has broken a rule. */
    const char *fault;
    plw_bytes message; /* As far as it has come. */
    size_t checked;    /* So much of that is known to be UTF-8. */
    plw_opcode kind;   /* Of that message; WS_CONTINUATION if none is begun. */
    unsigned char head[PLW_MAX_FRAME_HEAD];
    size_t head_size;
    bool in_payload;
    size_t size; /* Of the payload. */
    size_t taken;
    char control[PLW_MAX_CONTROL];
} plw_ws_reader;

/* A whole message, or a control frame. */
typedef struct plw_ws_frame {
    plw_opcode kind;
    plw_str data;    /* It lasts until the next call, and as long as the input. */
    plw_bytes owned; /* The caller clears it once it is done with `data`. */
} plw_ws_frame;

/* Takes bytes off the *size at *input, which it unmasks in place, until it has a frame. False if
 * they run out first, or on a fault. */
bool plw_ws_next(plw_ws_reader *frames, char **input, size_t *size, plw_ws_frame *frame);

/* Adds one final frame. `mask` is NULL for a server. False, with nothing added, without memory. */
bool plw_ws_write(plw_bytes *out, plw_opcode kind, plw_str data, const unsigned char *mask);

#endif
