/* What version 2 adds to the host: host.c what it sends, and serving.c the plugins' calls. */
#ifndef PLUGWIRE_CODEHYDRA_V2_HOST_H
#define PLUGWIRE_CODEHYDRA_V2_HOST_H

#include "codehydra/host.h"
#include "codehydra/v2/events.h"
#include "codehydra/v2/records.h"

typedef struct host_v2 {
    host base;
    records records;
    uint64_t next_call;
} host_v2;

typedef struct workspace_v2 {
    workspace base;
    plw_calls served; /* Those that wait for answer_call. The caller of each is its ack id. */
} workspace_v2;

/* Moves an error from an `item` of a payload to the `member` of the action that it came from. */
plw_status plw_codehydra_blame_member(plw_error *err, const char *item, const char *member);

void plw_codehydra_begin_serving(workspace_v2 *joined);
void plw_codehydra_serve(sio_peer *peer, const sio_packet *event);
plw_status plw_codehydra_answer_call(void *owner, plw_raw id, plw_str line, plw_error *err);

#endif
