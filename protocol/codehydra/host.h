/* The host of version 1, on which that of version 2 is built. host.c keeps the workspaces, and
 * commands.c sends their requests. */
#ifndef PLUGWIRE_CODEHYDRA_HOST_H
#define PLUGWIRE_CODEHYDRA_HOST_H

#include "codehydra/shared.h"
#include "socketio/server.h"

#define EMIT(core, ...) PLW_EMIT(core, plw_codehydra_host_event, __VA_ARGS__)

typedef struct plw_codehydra_host {
    plw_machine core;
    sio_server server;
    plw_path_style style;
    plw_map workspaces;
    bool is_v2;
    bool has_records; /* Version 2 keeps something under a path of the present style. */
} host;

typedef struct workspace {
    sio_peer peer;
    plw_str path; /* Normalised, and owned. */
    requests sent;
} workspace;

/* A struct of `size` bytes that starts with a host. */
void *plw_codehydra_host_make(size_t size, const plw_behaviour *behaviour,
                              const sio_server_handlers *handlers, const plw_config *config,
                              plw_path_style style, plw_error *err);

/* The connected workspace that `path` is a spelling of, or NULL. */
workspace *plw_codehydra_find(host *self, plw_str path);

/* `delivery` has the timeout that applies. */
plw_status plw_codehydra_request(host *self, plw_codehydra_delivery delivery,
                                 const request_kind *kind, plw_raw payload, uint64_t *request,
                                 plw_error *err);
void plw_codehydra_host_on_outcome(plw_machine *core, plw_codehydra_outcome outcome);
plw_status plw_codehydra_check_size(const plw_machine *core, const sio_packet *packet,
                                    plw_error *err);

/* Its handlers */
void plw_codehydra_admit(sio_peer *peer, plw_raw auth);
void plw_codehydra_take_ack(sio_peer *peer, const sio_packet *packet);
void plw_codehydra_take_leave(sio_peer *peer);

/* and its behaviour. */
void plw_codehydra_host_receive(void *self, const plw_input *input);
void plw_codehydra_host_stop(void *self);
void plw_codehydra_host_destroy(void *self);

#endif
