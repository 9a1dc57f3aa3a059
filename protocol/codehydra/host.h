/* The host of version 1, on which that of version 2 is built. host.c keeps the workspaces, and
 * commands.c sends their requests. */
#ifndef PLUGWIRE_CODEHYDRA_HOST_H
#define PLUGWIRE_CODEHYDRA_HOST_H

#include "codehydra/shared.h"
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
    plw_calls requests;
} workspace;

/* A struct of `size` bytes that starts with a host. */
void *plw_codehydra_host_make(size_t size, const plw_behaviour *behaviour,
                              const sio_server_handlers *handlers, const plw_config *config,
                              plw_path_style style);

/* The connected workspace that `path` is a spelling of, or NULL. */
workspace *plw_codehydra_find(host *self, plw_str path);

typedef struct outgoing {
    plw_str workspace;
    const request_kind *kind;
    sio_packet packet; /* Only its payload and attachments count. */
    plw_ms timeout;
} outgoing;

/* Sends the request, and answers the action `id` when that has ended. */
plw_status plw_codehydra_request(host *self, plw_raw id, outgoing request, plw_error *err);
plw_status plw_codehydra_check_size(const plw_machine *core, const sio_packet *packet,
                                    plw_error *err);

/* Its handlers, */
void plw_codehydra_admit(sio_peer *peer, plw_raw auth);
void plw_codehydra_take_ack(sio_peer *peer, const sio_packet *packet);
void plw_codehydra_take_leave(sio_peer *peer);

/* its behaviour, */
void plw_codehydra_host_receive(void *self, const plw_input *input);
void plw_codehydra_host_stop(void *self);
void plw_codehydra_host_destroy(void *self);

/* and its actions. */
plw_status plw_codehydra_send_command(void *owner, plw_raw id, plw_str line, plw_error *err);
plw_status plw_codehydra_is_connected(void *owner, plw_raw id, plw_str line, plw_error *err);
plw_status plw_codehydra_set_path_style(void *owner, plw_raw id, plw_str line, plw_error *err);

#endif
