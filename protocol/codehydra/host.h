/* What the host's two files share: host.c keeps the workspaces, commands.c their commands. */
#ifndef PLUGWIRE_CODEHYDRA_HOST_H
#define PLUGWIRE_CODEHYDRA_HOST_H

#include "common/calls.h"
#include "socketio/server.h"

#include "plugwire/codehydra.h"

typedef struct host {
    plw_machine core;
    sio_server server;
    plw_path_style style;
    plw_map workspaces;
} host;

typedef struct workspace {
    sio_peer peer;
    plw_str path; /* Normalised, and owned. */
    plw_calls commands;
} workspace;

/* The connected workspace that `path` is a spelling of, or NULL. */
workspace *plw_codehydra_find(host *self, plw_str path);

plw_status plw_codehydra_send_command(void *owner, plw_raw id, plw_str line, plw_error *err);
void plw_codehydra_take_ack(sio_peer *peer, const sio_packet *packet);
void plw_codehydra_begin_commands(host *self, workspace *joined);
void plw_codehydra_fail_commands(workspace *gone);

#endif
