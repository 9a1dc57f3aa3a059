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
    plw_calls served; /* Those that wait for a result. The tag of each is its ack id. */
} workspace_v2;

void plw_codehydra_begin_serving(workspace_v2 *joined);
void plw_codehydra_serve(sio_peer *peer, const sio_packet *event);

#endif
