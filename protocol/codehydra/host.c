#include "codehydra/host.h"

#include "socketio_v1.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

PLW_DEFINE_ROLE(plw_codehydra_host, PLW_CODEHYDRA_HOST_LOG)

static host *host_of(const sio_peer *peer) {
    return (host *)peer->session.server->core;
}

workspace *plw_codehydra_find(host *self, plw_str path) {
    return plw_core_succeeds(&self->core,
                             plw_path_normalize(&path, path, self->style, &self->core.scratch))
               ? plw_map_get(&self->workspaces, path)
               : NULL;
}

static plw_status read_auth(host *self, plw_raw json, plw_str *path, plw_error *err) {
    codehydra_v1_auth auth;
    plw_arena *scratch = &self->core.scratch;
    plw_status status =
        codehydra_v1_auth_decode(&auth, json.size ? json : PLW_STR("{}"), scratch, err);
    if (status != PLW_OK)
        return status;
    status = plw_path_normalize(path, auth.workspacePath, self->style, scratch);
    *err = (plw_error){status, "the path is not absolute", PLW_NO_OFFSET, "/workspacePath"};
    return status;
}

static bool enrol(host *self, workspace *joining, plw_str path) {
    char *copy = malloc(path.size);
    if (!copy)
        return false;
    joining->path = (plw_str){memcpy(copy, path.data, path.size), path.size};
    if (plw_map_put(&self->workspaces, joining->path, joining)) {
        self->core.held += path.size;
        return true;
    }
    free(copy);
    return false;
}

void plw_codehydra_admit(sio_peer *peer, plw_raw auth) {
    host *self = host_of(peer);
    workspace *joining = (workspace *)peer;
    plw_str path;
    plw_error err;
    if (read_auth(self, auth, &path, &err) != PLW_OK) {
        plw_core_log(&self->core, "session %" PRIu64 " refused: %s", peer->session.serial,
                     err.reason);
        plw_sio_refuse(peer, plw_core_describe(&self->core, "Invalid auth", &err));
        return;
    }
    if (!plw_core_has_room(&self->core, path.size, path.size)) {
        plw_sio_refuse(peer, PLW_STR("The host has no room for so long a path"));
        return;
    }
    workspace *older = plw_map_get(&self->workspaces, path);
    if (older)
        plw_sio_dismiss(&older->peer, "a newer plugin has its workspace");
    if (!enrol(self, joining, path)) {
        plw_eio_drop(&peer->session, WEBSOCKET_GOING_AWAY, "out of memory");
        return;
    }
    plw_codehydra_requests_init(&joining->sent, &self->core, plw_codehydra_host_on_outcome);
    plw_core_log(&self->core, "session %" PRIu64 " connected", peer->session.serial);
    EMIT(&self->core, PLW_CODEHYDRA_HOST_CONNECTED, .as.workspace = path);
    plw_sio_admit(peer);
}

/* Version 1 gives the plugin no events, so any is an unknown one. */
static void on_event(sio_peer *peer, const sio_packet *event) {
    (void)peer;
    (void)event;
}

void plw_codehydra_take_leave(sio_peer *peer) {
    host *self = host_of(peer);
    workspace *gone = (workspace *)peer;
    plw_map_remove(&self->workspaces, gone->path);
    plw_codehydra_disconnect(&gone->sent, PLW_STR(CODEHYDRA_V1_ERROR_DISCONNECTED));
    EMIT(&self->core, PLW_CODEHYDRA_HOST_DISCONNECTED,
         .as.workspace = plw_core_copy(&self->core, gone->path));
    self->core.held -= gone->path.size;
    free((void *)gone->path.data);
}

bool plw_codehydra_host_is_connected(host *self, plw_str path, plw_ms now) {
    plw_core_enter(&self->core, now);
    bool is_connected = plw_codehydra_find(self, path);
    plw_core_leave(&self->core);
    return is_connected;
}

plw_status plw_codehydra_host_set_path_style(host *self, plw_path_style style, plw_error *err) {
    if (self->has_records)
        return plw_error_set(
            err, PLW_ERR_STATE,
            "the path style cannot change once a workspace has a config or metadata");
    if (self->workspaces.count)
        return plw_error_set(err, PLW_ERR_STATE,
                             "the path style cannot change while a plugin is connected");
    self->style = style;
    return PLW_OK;
}

void plw_codehydra_host_receive(void *self, const plw_input *input) {
    plw_eio_receive(&((host *)self)->server.engine, input);
}

void plw_codehydra_host_stop(void *self) {
    plw_sio_server_stop(&((host *)self)->server);
}

void plw_codehydra_host_destroy(void *self) {
    plw_sio_server_destroy(&((host *)self)->server);
    plw_map_free(&((host *)self)->workspaces);
}

void *plw_codehydra_host_make(size_t size, const plw_behaviour *behaviour,
                              const sio_server_handlers *handlers, const plw_config *config,
                              plw_path_style style, plw_error *err) {
    host *self = plw_core_new(size, behaviour, config, SOCKETIO_V1_MAX_PAYLOAD_BYTES, err);
    if (!self)
        return NULL;
    self->style = style;
    plw_sio_server_init(&self->server, &self->core, CODEHYDRA_V1_PATH, handlers);
    return self;
}

host *plw_codehydra_host_create(const plw_config *config, plw_path_style style, plw_error *err) {
    static const plw_behaviour behaviour = {"plw_codehydra_host", plw_codehydra_host_receive,
                                            plw_codehydra_host_stop, plw_codehydra_host_destroy,
                                            .http = PLW_SERVES_HTTP};
    static const sio_server_handlers handlers = {sizeof(workspace), plw_codehydra_admit, on_event,
                                                 plw_codehydra_take_ack, plw_codehydra_take_leave};
    return plw_codehydra_host_make(sizeof(host), &behaviour, &handlers, config, style, err);
}
