#include "codehydra/v2/host.h"

#include "codehydra2_driver.h"

#include "plugwire/internal/text.h"

#include <stdio.h>
#include <string.h>

plw_status plw_codehydra_blame_member(plw_error *err, const char *item, const char *member) {
    char inner[sizeof err->pointer];
    memcpy(inner, err->pointer, sizeof inner);
    const char *rest = strncmp(inner, item, strlen(item)) == 0 ? inner + strlen(item) : "";
    if (snprintf(err->pointer, sizeof inner, "%s%s", member, rest) >= (int)sizeof inner)
        snprintf(err->pointer, sizeof inner, "%s", member);
    return err->code;
}

/* A reset is asked for once. To repeat it would leave the user's editors to the plugin's care. */
static void configure(host_v2 *self, workspace *target) {
    plw_machine *core = &self->base.core;
    plw_raw stored = plw_records_config(&self->records, target->path);
    codehydra_v2_config config = {
        .request = {.env.kind = CODEHYDRA_V2_ENVIRONMENT_NULL,
                    .agentType.kind = CODEHYDRA_V2_SETTINGS_AGENTTYPE_NULL}};
    sio_packet packet = {.type = SIO_EVENT};
    plw_core_use_wire_limits(core);
    if ((stored.size &&
         codehydra_v2_config_decode(&config, stored, &core->scratch, NULL) != PLW_OK) ||
        codehydra_v2_config_encode(&packet.payload, &config, &core->scratch, NULL) != PLW_OK) {
        core->exhausted = true;
        return;
    }
    if (config.request.resetWorkspace) {
        config.request.resetWorkspace = false;
        if (codehydra_v2_config_encode(&stored, &config, &core->scratch, NULL) != PLW_OK ||
            plw_records_set_config(&self->records, target->path, stored))
            plw_core_log(core, "there is no room to note that a reset was sent");
    }
    plw_sio_send(&target->peer, &packet);
}

static plw_status send_config(void *owner, plw_raw id, plw_str line, plw_error *err) {
    host_v2 *self = owner;
    plw_machine *core = &self->base.core;
    codehydra2_driver_send_config asked;
    codehydra_v2_config config;
    plw_str path;
    if (codehydra2_driver_send_config_decode(&asked, line, &core->scratch, err) != PLW_OK)
        return err->code;
    sio_packet packet = {.payload = plw_codehydra_event(core, "config", asked.config)};
    plw_core_use_wire_limits(core);
    if (codehydra_v2_config_decode(&config, packet.payload, &core->scratch, err) != PLW_OK ||
        plw_codehydra_check_size(core, &packet, err) != PLW_OK)
        return plw_codehydra_blame_member(err, "/1", "/config");
    plw_status status =
        plw_path_normalize(&path, asked.workspace, self->base.style, &core->scratch);
    if (status != PLW_OK) {
        plw_error_set(err, status, "the path is not absolute");
        return plw_codehydra_blame_member(err, "", "/workspace");
    }
    const char *fault = plw_records_set_config(&self->records, path, packet.payload);
    if (fault)
        return plw_error_set(err, PLW_ERR_LIMIT, fault);
    workspace *target = plw_map_get(&self->base.workspaces, path);
    if (target)
        configure(self, target);
    plw_core_answer(core, id, PLW_STR(""));
    return PLW_OK;
}

static plw_ms timeout_of(const plw_machine *core, const codehydra2_driver_send_request *asked,
                         const request_kind *kind) {
    if (asked->has_timeout_ms)
        return asked->timeout_ms;
    return plw_codehydra_waits_for_user(kind)
               ? PLW_NEVER
               : plw_core_scaled(core, CODEHYDRA_V2_COMMAND_TIMEOUT_MS);
}

static plw_status send_request(void *owner, plw_raw id, plw_str line, plw_error *err) {
    host *self = owner;
    plw_machine *core = &self->core;
    codehydra2_driver_send_request asked;
    codehydra_v2_host_message message;
    if (codehydra2_driver_send_request_decode(&asked, line, &core->scratch, err) != PLW_OK)
        return err->code;
    const request_kind *kind = plw_codehydra_request_named(asked.name);
    if (!kind) {
        plw_error_set(err, PLW_ERR_VALUE, "expected shutdown or one of the ui: requests");
        return plw_codehydra_blame_member(err, "", "/name");
    }
    outgoing request = {.workspace = asked.workspace,
                        .kind = kind,
                        .packet.payload = plw_codehydra_event(
                            core, kind->name, asked.has_request ? asked.request : PLW_STR("")),
                        .timeout = timeout_of(core, &asked, kind)};
    plw_core_use_wire_limits(core);
    if (codehydra_v2_host_message_decode(&message, request.packet.payload, &core->scratch, err) !=
        PLW_OK) {
        plw_codehydra_place_missing_argument(err);
        return plw_codehydra_blame_member(err, "/1", "/request");
    }
    return plw_codehydra_request(self, id, request, err);
}

static plw_status set_path_style(void *owner, plw_raw id, plw_str line, plw_error *err) {
    if (((host_v2 *)owner)->records.all)
        return plw_error_set(err, PLW_ERR_STATE,
                             "a workspace is on record under the present style");
    return plw_codehydra_set_path_style(owner, id, line, err);
}

static void on_connect(sio_peer *peer, plw_raw auth) {
    plw_codehydra_admit(peer, auth);
    if (!peer->joined)
        return;
    plw_codehydra_begin_serving((workspace_v2 *)peer);
    configure((host_v2 *)peer->session.server->core, (workspace *)peer);
}

static void on_leave(sio_peer *peer) {
    plw_calls_clear(&((workspace_v2 *)peer)->served);
    plw_codehydra_take_leave(peer);
}

static void destroy(void *self) {
    plw_codehydra_host_destroy(self);
    plw_records_free(&((host_v2 *)self)->records);
}

plw_machine *plw_codehydra_v2_host_new(const plw_config *config, plw_path_style style) {
    static const plw_action actions[] = {{"send_command", plw_codehydra_send_command},
                                         {"is_connected", plw_codehydra_is_connected},
                                         {"set_path_style", set_path_style},
                                         {"send_config", send_config},
                                         {"send_request", send_request},
                                         {"answer_call", plw_codehydra_answer_call},
                                         {0}};
    static const char *const events[] = {"connected", "disconnected", "api_call", NULL};
    static const plw_behaviour behaviour = {plw_codehydra_host_receive,
                                            plw_codehydra_host_stop,
                                            destroy,
                                            actions,
                                            events,
                                            PLW_SERVES_HTTP};
    static const sio_server_handlers handlers = {
        sizeof(workspace_v2), on_connect, plw_codehydra_serve, plw_codehydra_take_ack, on_leave};
    return plw_codehydra_host_make(sizeof(host_v2), &behaviour, &handlers, config, style);
}
