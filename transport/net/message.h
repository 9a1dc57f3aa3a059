/* Reads one HTTP/1.1 request or response from bytes, as RFC 9112 has it. llhttp is no help there:
 * it refuses some lawful lengths, codings and chunk extensions, and takes other protocols' lines.
 */
#ifndef PLUGWIRE_MESSAGE_H
#define PLUGWIRE_MESSAGE_H

#include "net/fields.h"
#include "support/bytes.h"

#define PLW_MAX_HTTP_HEAD 65536
#define PLW_MAX_HEADERS 128

typedef enum plw_message_event {
    MESSAGE_PARTIAL, /* The input has run out. */
    MESSAGE_HEAD,
    MESSAGE_PIECE, /* Of the body. */
    MESSAGE_END,
    MESSAGE_FAULT
} plw_message_event;

/* All zeros is ready for a request. For a response, set `is_response`. */
typedef struct plw_message {
    bool is_response;

    unsigned minor;  /* Of its version. */
    unsigned status; /* A response's. After a fault, the one that refuses a request. */
    const char *fault;
    bool is_head;     /* Its method is HEAD. */
    plw_bytes start;  /* A request's method and target, with a space between. */
    plw_bytes fields; /* As in fields.h. */
    size_t field_count;
    uint64_t remaining; /* Of the body or the chunk. UINT64_MAX stands for any more than that. */

    enum {
        AT_START_LINE,
        AT_FIELD,
        IN_BODY,
        IN_BODY_UNTIL_CLOSE,
        AT_CHUNK_SIZE,
        IN_CHUNK,
        AT_CHUNK_END,
        AT_TRAILER,
        AT_END,
        AT_FAULT
    } place;
    plw_bytes line;    /* One that has come in part. */
    size_t line_bytes; /* Of all lines since the start, or since the last chunk. */
} plw_message;

/* Takes bytes off *input up to the next event. Call it until that is no head and no piece. */
plw_message_event plw_message_feed(plw_message *message, plw_str *input, plw_str *piece);
/* Returns MESSAGE_FAULT. */
plw_message_event plw_message_refuse(plw_message *message, unsigned status, const char *reason);

/* These need the head. */
plw_str plw_message_fields(const plw_message *message);
bool plw_message_keeps_connection(const plw_message *message);

/* Frees what it holds, and leaves all zeros. */
void plw_message_clear(plw_message *message);

#endif
