/* Reads whole requests from bytes, one at a time, within the limits and the local-only rules. */
#ifndef PLUGWIRE_REQUEST_H
#define PLUGWIRE_REQUEST_H

#include "net/message.h"

typedef enum request_state {
    REQUEST_PARTIAL,
    REQUEST_AWAITS_CONTINUE, /* Send "100 Continue", then feed it again. */
    REQUEST_COMPLETE,
    REQUEST_REFUSED /* The message's `status` and `fault` say why. */
} request_state;

typedef struct plw_request {
    size_t max_body;
    const char *const *allowed_origins;

    plw_message message;
    plw_str method; /* These two point into the message. */
    plw_str target; /* Without a scheme and a host. */
    plw_bytes body;
    bool is_websocket;
    request_state state;
} plw_request;

void plw_request_init(plw_request *request, size_t max_body, const char *const *allowed_origins);
/* Takes bytes off *input until they run out or the state is no longer REQUEST_PARTIAL. */
request_state plw_request_feed(plw_request *request, plw_str *input);
/* A complete request, without its link. It points into `request` and `headers`. */
plw_input plw_request_input(const plw_request *request, plw_header headers[PLW_MAX_HEADERS]);
/* How many bytes it holds. */
size_t plw_request_size(const plw_request *request);
/* Frees what the last request held. */
void plw_request_clear(plw_request *request);

#endif
