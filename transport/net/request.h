/* Reads HTTP/1.1 requests from bytes, one at a time, within the limits and the local-only rules. */
#ifndef PLUGWIRE_REQUEST_H
#define PLUGWIRE_REQUEST_H

#include "net/bytes.h"

#include "plugwire/machine.h"

#include <llhttp.h>

#define PLW_MAX_HEADERS 128

typedef enum request_state {
    REQUEST_PARTIAL,
    REQUEST_AWAITS_CONTINUE, /* Send "100 Continue", then feed it again. */
    REQUEST_COMPLETE,
    REQUEST_REFUSED
} request_state;

typedef struct plw_request {
    llhttp_t parser;
    size_t max_body;
    const char *const *allowed_origins;

    plw_bytes head; /* The target, then each header's name and value; a NUL ends each. */
    plw_bytes body;
    size_t head_bytes; /* As they came on the wire. */
    size_t header_count;
    bool in_body;
    bool is_websocket;
    bool keep_alive;
    request_state state;
    unsigned refusal_status;
    const char *refusal;
} plw_request;

void plw_request_init(plw_request *request, size_t max_body, const char *const *allowed_origins);
/* Takes bytes off *input until they run out or the state is no longer REQUEST_PARTIAL. */
request_state plw_request_feed(plw_request *request, plw_str *input);
/* A complete request, without its link. It points into `request` and `headers`. */
plw_input plw_request_input(const plw_request *request, plw_header headers[PLW_MAX_HEADERS]);
/* The first header of that lower-case name; its `data` is NULL if there is none. */
plw_str plw_request_header(const plw_request *request, const char *name);
/* Frees what the last request held. */
void plw_request_clear(plw_request *request);

#endif
