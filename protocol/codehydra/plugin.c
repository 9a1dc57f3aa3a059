#include "codehydra/plugin.h"

PLW_DEFINE_ROLE(plw_codehydra_plugin, PLW_CODEHYDRA_PLUGIN_LOG)

static const char *try_ack(plugin *self, uint64_t id, codehydra_v1_result result,
                           plw_codehydra_attachments attachments) {
    sio_packet packet = {.type = SIO_ACK, .has_id = true, .id = id};
    plw_error err;
    if (codehydra_v1_command_reply_encode(&packet.payload, &(codehydra_v1_command_reply){result},
                                          &self->core.scratch, &err) != PLW_OK ||
        plw_codehydra_attach(&self->core, &packet, attachments, &err) != PLW_OK)
        return err.reason;
    return plw_sio_client_send(&self->client, &packet) ? NULL : "it is larger than the host takes";
}

static void ack_with(plugin *self, uint64_t id, codehydra_v1_result result,
                     const plw_codehydra_attachments *attachments) {
    static const plw_codehydra_attachments none;
    const char *fault = try_ack(self, id, result, attachments ? *attachments : none);
    if (fault)
        try_ack(self, id,
                plw_codehydra_failure(
                    plw_core_format(&self->core, "The result cannot be sent: %s", fault)),
                none);
}

void plw_codehydra_ack(plugin *self, uint64_t id, codehydra_v1_result result) {
    ack_with(self, id, result, NULL);
}

static plw_status end_run(plugin *self, uint64_t call, const codehydra_v1_result *result,
                          const plw_codehydra_attachments *attachments, plw_error *err) {
    plw_call *run = plw_call_find(&self->running, call);
    if (!run)
        return plw_error_set(err, PLW_ERR_STATE, "no command waits for a result under that number");
    ack_with(self, plw_call_end(run), *result, attachments);
    return PLW_OK;
}

plw_status plw_codehydra_plugin_submit_result(plugin *self, uint64_t call,
                                              const codehydra_v1_result *result,
                                              const plw_codehydra_attachments *attachments,
                                              plw_ms now, plw_error *err) {
    return PLW_CALL(&self->core, end_run(self, call, result, attachments, err));
}

void plw_codehydra_run(plugin *self, const codehydra_v1_command_request *request,
                       const sio_packet *event) {
    plw_call *run = plw_call_begin_tagged(&self->running, event->id, PLW_NEVER);
    if (run)
        EMIT(&self->core, PLW_CODEHYDRA_PLUGIN_COMMAND,
             .as.command = {run->number, *request, plw_codehydra_attachments_of(event)});
    if (run && !event->has_id)
        plw_call_end(run);
    if (!run && event->has_id)
        plw_codehydra_ack(self, event->id,
                          plw_codehydra_failure(PLW_STR("Too many commands are running")));
}

void plw_codehydra_refuse_request(plugin *self, const sio_packet *event, const plw_error *err) {
    plw_machine *core = &self->core;
    plw_core_log(core, "an invalid request of %zu bytes: %s", event->payload.size, err->reason);
    if (event->has_id)
        plw_codehydra_ack(self, event->id,
                          plw_codehydra_failure(plw_core_describe(core, "Invalid request", err)));
}

static void on_event(plw_machine *core, const sio_packet *event) {
    codehydra_v1_host_message message;
    plw_error err;
    if (codehydra_v1_host_message_decode(&message, event->payload, &core->scratch, &err) != PLW_OK)
        plw_codehydra_refuse_request((plugin *)core, event, &err);
    else if (message.kind == CODEHYDRA_V1_HOST_MESSAGE_COMMAND)
        plw_codehydra_run((plugin *)core, &message.as.command.request, event);
}

static void on_join(plw_machine *core) {
    plw_core_log(core, "connected");
    EMIT(core, PLW_CODEHYDRA_PLUGIN_CONNECTED, .as.workspace = ((plugin *)core)->workspace);
}

/* Ack ids start anew on the next connection, where an old one would settle the wrong command. */
void plw_codehydra_plugin_leave(plw_machine *core) {
    plw_calls_clear(&((plugin *)core)->running);
    EMIT(core, PLW_CODEHYDRA_PLUGIN_DISCONNECTED, .as.workspace = ((plugin *)core)->workspace);
}

void plw_codehydra_plugin_receive(void *self, const plw_input *input) {
    plw_sio_client_receive(&((plugin *)self)->client, input);
}

void plw_codehydra_plugin_stop(void *self) {
    plw_sio_client_stop(&((plugin *)self)->client);
}

void plw_codehydra_plugin_destroy(void *self) {
    plw_codehydra_plugin_stop(self);
    plw_arena_free(&((plugin *)self)->settings);
}

void *plw_codehydra_plugin_make(size_t size, const plw_behaviour *behaviour,
                                const plw_config *config, unsigned port, plw_str workspace,
                                plw_error *err) {
    if (plw_core_check_port(port, err) != PLW_OK)
        return NULL;
    plugin *self = plw_core_new(size, behaviour, config, PLW_DEFAULT_MAX_SIZE, err);
    if (!self)
        return NULL;
    plw_arena_init(&self->settings);
    self->workspace = (plw_str){
        plw_core_check(&self->core, plw_arena_copy(&self->settings, workspace)), workspace.size};
    self->running.core = &self->core;
    self->client = (sio_client){
        .core = &self->core,
        .port = port,
        .path = CODEHYDRA_V1_PATH,
        .backoff = {.first = CODEHYDRA_V1_FIRST_RETRY_MS, .longest = CODEHYDRA_V1_LONGEST_RETRY_MS},
        .on_join = on_join,
        .on_event = on_event,
        .on_leave = plw_codehydra_plugin_leave};
    plw_sio_client_start(&self->client);
    return plw_core_made(&self->core,
                         codehydra_v1_auth_encode(&self->client.auth,
                                                  &(codehydra_v1_auth){.workspacePath = workspace},
                                                  &self->settings, err),
                         err);
}

plugin *plw_codehydra_plugin_create(const plw_config *config, unsigned port, plw_str workspace,
                                    plw_error *err) {
    static const plw_behaviour behaviour = {"plw_codehydra_plugin", plw_codehydra_plugin_receive,
                                            plw_codehydra_plugin_stop, plw_codehydra_plugin_destroy,
                                            .http = PLW_NO_HTTP};
    return plw_codehydra_plugin_make(sizeof(plugin), &behaviour, config, port, workspace, err);
}
