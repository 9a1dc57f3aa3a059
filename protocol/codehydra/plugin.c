#include "codehydra/plugin.h"

#include "common/base64.h"
#include "driver_v1.h"

#include "plugwire/internal/memory.h"

#include <string.h>

static const char *try_ack(plugin *self, uint64_t id, codehydra_v1_result result,
                           const plw_str *attachments, size_t attachment_count) {
    sio_packet packet = {.type = SIO_ACK, .has_id = true, .id = id};
    plw_error err;
    plw_core_use_wire_limits(&self->core);
    if (codehydra_v1_command_reply_encode(&packet.payload, &(codehydra_v1_command_reply){result},
                                          &self->core.scratch, &err) != PLW_OK ||
        plw_codehydra_attach(&self->core, &packet, attachments, attachment_count, &err) != PLW_OK)
        return err.reason;
    return plw_sio_client_send(&self->client, &packet) ? NULL : "it is larger than the host takes";
}

static void ack_with(plugin *self, uint64_t id, codehydra_v1_result result,
                     const plw_str *attachments, size_t attachment_count) {
    const char *fault = try_ack(self, id, result, attachments, attachment_count);
    if (fault)
        try_ack(self, id,
                plw_codehydra_failure(
                    plw_core_format(&self->core, "The result cannot be sent: %s", fault)),
                NULL, 0);
}

void plw_codehydra_ack(plugin *self, uint64_t id, codehydra_v1_result result) {
    ack_with(self, id, result, NULL, 0);
}

plw_status plw_codehydra_plugin_finish(plw_machine *machine, uint64_t call,
                                       const codehydra_v1_result *result,
                                       const plw_str *attachments, size_t attachment_count,
                                       plw_ms now) {
    plugin *self = (plugin *)machine;
    uint64_t id;
    plw_core_enter(machine, now);
    plw_call *run = plw_call_find(&self->running, call);
    if (!run)
        return plw_core_leave_with(machine, PLW_ERR_STATE);
    memcpy(&id, run->caller.data, sizeof id);
    plw_call_end(run);
    ack_with(self, id, *result, attachments, attachment_count);
    return plw_core_leave(machine);
}

static void report_command(plw_machine *core, const codehydra_v1_command_request *request,
                           const sio_packet *packet, uint64_t call) {
    driver_v1_command event = {.command = request->command,
                               .args = {request->args.items, request->args.count},
                               .has_attachments = packet->attachment_count > 0,
                               .attachments.count = packet->attachment_count,
                               .has_call = true,
                               .call = call};
    plw_str line;
    plw_core_use_driver_limits(core);
    if (plw_base64_each(plw_base64_encode, &event.attachments.items, packet->attachments,
                        packet->attachment_count, &core->scratch) == PLW_OK &&
        driver_v1_command_encode(&line, &event, &core->scratch, NULL) == PLW_OK)
        plw_core_event(core, PLW_EVENT_REPORT, line);
    else
        core->exhausted = true;
}

void plw_codehydra_run(plugin *self, const codehydra_v1_command_request *request,
                       const sio_packet *event) {
    plw_call *run = plw_call_begin(&self->running, PLW_KEY_OF(event->id), PLW_NEVER);
    if (run)
        report_command(&self->core, request, event, run->number);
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
    plw_codehydra_report_presence(core, true, ((plugin *)core)->workspace);
}

/* Ack ids start anew on the next connection, where an old one would settle the wrong command. */
void plw_codehydra_plugin_leave(plw_machine *core) {
    plw_calls_clear(&((plugin *)core)->running);
    plw_codehydra_report_presence(core, false, ((plugin *)core)->workspace);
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
                                const plw_config *config, unsigned port, plw_str workspace) {
    plugin *self = plw_core_new(size, behaviour, config, PLW_DEFAULT_MAX_SIZE);
    if (!self)
        return NULL;
    plw_arena_init(&self->settings);
    self->workspace = (plw_str){plw_arena_copy(&self->settings, workspace), workspace.size};
    self->running.core = &self->core;
    self->client = (sio_client){
        .core = &self->core,
        .port = port,
        .path = CODEHYDRA_V1_PATH,
        .backoff = {.first = CODEHYDRA_V1_FIRST_RETRY_MS, .longest = CODEHYDRA_V1_LONGEST_RETRY_MS},
        .on_join = on_join,
        .on_event = on_event,
        .on_leave = plw_codehydra_plugin_leave};
    if (codehydra_v1_auth_encode(&self->client.auth,
                                 &(codehydra_v1_auth){.workspacePath = self->workspace},
                                 &self->settings, NULL) != PLW_OK) {
        plw_machine_free(&self->core);
        return NULL;
    }
    plw_sio_client_start(&self->client);
    return self;
}

plw_machine *plw_codehydra_plugin_new(const plw_config *config, unsigned port, plw_str workspace) {
    static const plw_action actions[] = {{0}};
    static const char *const events[] = {"connected", "disconnected", "command", NULL};
    static const plw_behaviour behaviour = {plw_codehydra_plugin_receive,
                                            plw_codehydra_plugin_stop,
                                            plw_codehydra_plugin_destroy,
                                            actions,
                                            events,
                                            PLW_NO_HTTP};
    return plw_codehydra_plugin_make(sizeof(plugin), &behaviour, config, port, workspace);
}
