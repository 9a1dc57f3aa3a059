#include "codehydra/v2/host.h"

/* A reset is asked for once. To repeat it would leave the user's editors to the plugin's care. */
static void configure(host_v2 *self, workspace *target) {
    plw_machine *core = &self->base.core;
    plw_raw stored = plw_records_config(&self->records, target->path);
    codehydra_v2_config config = {
        .request = {.env.kind = CODEHYDRA_V2_ENVIRONMENT_NULL,
                    .agentType.kind = CODEHYDRA_V2_SETTINGS_AGENTTYPE_NULL}};
    sio_packet packet = {.type = SIO_EVENT};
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

static plw_status set_config(host_v2 *self, plw_str path, codehydra_v2_config config,
                             plw_error *err) {
    plw_machine *core = &self->base.core;
    sio_packet packet = {0};
    if (plw_codehydra_need_v2(self->base.is_v2, err) != PLW_OK ||
        codehydra_v2_config_encode(&packet.payload, &config, &core->scratch, err) != PLW_OK ||
        plw_codehydra_check_size(core, &packet, err) != PLW_OK)
        return err->code;
    plw_status status = plw_path_normalize(&path, path, self->base.style, &core->scratch);
    if (status != PLW_OK)
        return plw_core_fault(err, status, "/workspace", "the path is not absolute");
    const char *fault = plw_records_set_config(&self->records, path, packet.payload);
    self->base.has_records = self->records.all;
    if (fault)
        return plw_error_set(err, PLW_ERR_LIMIT, fault);
    workspace *target = plw_map_get(&self->base.workspaces, path);
    if (target)
        configure(self, target);
    return PLW_OK;
}

plw_status plw_codehydra_v2_host_submit_config(host *self, plw_str path,
                                               const codehydra_v2_settings *settings, plw_ms now,
                                               plw_error *err) {
    return PLW_CALL(&self->core,
                    set_config((host_v2 *)self, path, (codehydra_v2_config){*settings}, err));
}

static plw_status send_request(host *self, plw_codehydra_delivery delivery,
                               const codehydra_v2_host_message *message, uint64_t *request,
                               plw_error *err) {
    const request_kind *kind = plw_codehydra_request_of(message->kind);
    plw_raw payload;
    if (!kind)
        return plw_error_set(err, PLW_ERR_VALUE, "expected shutdown or one of the ui: requests");
    if (plw_codehydra_need_v2(self->is_v2, err) != PLW_OK ||
        codehydra_v2_host_message_encode(&payload, message, &self->core.scratch, err) != PLW_OK)
        return err->code;
    if (!delivery.timeout)
        delivery.timeout = plw_codehydra_waits_for_user(kind)
                               ? PLW_NEVER
                               : plw_core_scaled(&self->core, CODEHYDRA_V2_COMMAND_TIMEOUT_MS);
    return plw_codehydra_request(self, delivery, kind, payload, request, err);
}

plw_status plw_codehydra_v2_host_submit_request(host *self, const plw_codehydra_delivery *delivery,
                                                const codehydra_v2_host_message *message,
                                                plw_ms now, uint64_t *request, plw_error *err) {
    return PLW_CALL(&self->core, send_request(self, *delivery, message, request, err));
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

host *plw_codehydra_v2_host_create(const plw_config *config, plw_path_style style, plw_error *err) {
    static const plw_behaviour behaviour = {"plw_codehydra_host", plw_codehydra_host_receive,
                                            plw_codehydra_host_stop, destroy,
                                            .http = PLW_SERVES_HTTP};
    static const sio_server_handlers handlers = {
        sizeof(workspace_v2), on_connect, plw_codehydra_serve, plw_codehydra_take_ack, on_leave};
    host *self =
        plw_codehydra_host_make(sizeof(host_v2), &behaviour, &handlers, config, style, err);
    if (self)
        self->is_v2 = true;
    return self;
}
