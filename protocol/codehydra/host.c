#include "codehydra/host.h"

#include "codehydra_driver.h"
#include "socketio_v1.h"

#include "plugwire/internal/text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static host *host_of(const sio_peer *peer) {
    return (host *)peer->session.server->core;
}

workspace *plw_codehydra_find(host *self, plw_str path) {
    plw_status status = plw_path_normalize(&path, path, self->style, &self->core.scratch);
    self->core.exhausted |= status == PLW_ERR_MEMORY;
    return status == PLW_OK ? plw_map_get(&self->workspaces, path) : NULL;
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
    joining->requests.core = &self->core;
    joining->requests.on_timeout = plw_codehydra_time_out;
    plw_core_log(&self->core, "session %" PRIu64 " connected", peer->session.serial);
    plw_codehydra_report_presence(&self->core, true, path);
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
    plw_codehydra_fail_all(&gone->requests, PLW_STR(CODEHYDRA_V1_ERROR_DISCONNECTED));
    plw_codehydra_report_presence(&self->core, false, gone->path);
    self->core.held -= gone->path.size;
    free((void *)gone->path.data);
}

plw_status plw_codehydra_is_connected(void *owner, plw_raw id, plw_str line, plw_error *err) {
    host *self = owner;
    codehydra_driver_is_connected asked;
    plw_str details;
    if (codehydra_driver_is_connected_decode(&asked, line, &self->core.scratch, err) != PLW_OK)
        return err->code;
    codehydra_driver_connection_state state = {.connected =
                                                   plw_codehydra_find(self, asked.workspace)};
    if (codehydra_driver_connection_state_encode(&details, &state, &self->core.scratch, err) !=
        PLW_OK)
        return err->code;
    plw_core_answer(&self->core, id, details);
    return PLW_OK;
}

plw_status plw_codehydra_set_path_style(void *owner, plw_raw id, plw_str line, plw_error *err) {
    host *self = owner;
    codehydra_driver_set_path_style asked;
    if (codehydra_driver_set_path_style_decode(&asked, line, &self->core.scratch, err) != PLW_OK)
        return err->code;
    if (self->workspaces.count)
        return plw_error_set(err, PLW_ERR_STATE, "a plugin is connected under the present style");
    self->style = asked.style == CODEHYDRA_DRIVER_SET_PATH_STYLE_STYLE_WINDOWS ? PLW_PATH_WINDOWS
                                                                               : PLW_PATH_POSIX;
    plw_core_answer(&self->core, id, PLW_STR(""));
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
                              plw_path_style style) {
    host *self = plw_core_new(size, behaviour, config, SOCKETIO_V1_MAX_PAYLOAD_BYTES);
    if (!self)
        return NULL;
    self->style = style;
    plw_sio_server_init(&self->server, &self->core, CODEHYDRA_V1_PATH, handlers);
    return self;
}

plw_machine *plw_codehydra_host_new(const plw_config *config, plw_path_style style) {
    static const plw_action actions[] = {{"send_command", plw_codehydra_send_command},
                                         {"is_connected", plw_codehydra_is_connected},
                                         {"set_path_style", plw_codehydra_set_path_style},
                                         {0}};
    static const char *const events[] = {"connected", "disconnected", NULL};
    static const plw_behaviour behaviour = {plw_codehydra_host_receive,
                                            plw_codehydra_host_stop,
                                            plw_codehydra_host_destroy,
                                            actions,
                                            events,
                                            PLW_SERVES_HTTP};
    static const sio_server_handlers handlers = {sizeof(workspace), plw_codehydra_admit, on_event,
                                                 plw_codehydra_take_ack, plw_codehydra_take_leave};
    return plw_codehydra_host_make(sizeof(host), &behaviour, &handlers, config, style);
}
