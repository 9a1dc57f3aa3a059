#include "plugwire/codehydra.h"

#include "codehydra/shared.h"
#include "common/base64.h"
#include "common/calls.h"
#include "driver_v1.h"
#include "socketio/client.h"

#include "plugwire/internal/memory.h"

#include <string.h>

typedef struct plugin {
    plw_machine core;
    sio_client client;
    plw_arena settings;
    plw_str workspace;
    plw_calls running; /* The caller of each is its ack id. */
} plugin;

static const char *try_ack(plugin *self, sio_packet *packet, codehydra_v1_result result) {
    plw_error err;
    plw_core_use_wire_limits(&self->core);
    if (codehydra_v1_command_reply_encode(&packet->payload, &(codehydra_v1_command_reply){result},
                                          &self->core.scratch, &err) != PLW_OK)
        return err.reason;
    const char *fault = plw_sio_check_placeholders(&self->core, packet);
    if (fault)
        return fault;
    return plw_sio_client_send(&self->client, packet) ? NULL : "it is larger than the host takes";
}

static void ack_failure(plugin *self, uint64_t id, plw_str error) {
    try_ack(self, &(sio_packet){.type = SIO_ACK, .has_id = true, .id = id},
            plw_codehydra_failure(error));
}

plw_status plw_codehydra_plugin_finish(plw_machine *machine, uint64_t call,
                                       const codehydra_v1_result *result,
                                       const plw_str *attachments, size_t attachment_count,
                                       plw_ms now) {
    plugin *self = (plugin *)machine;
    sio_packet packet = {.type = SIO_ACK, .has_id = true, .attachment_count = attachment_count};
    plw_core_enter(machine, now);
    plw_call *run = plw_call_find(&self->running, call);
    if (!run)
        return plw_core_leave(machine) == PLW_OK ? PLW_ERR_STATE : PLW_ERR_MEMORY;
    memcpy(&packet.id, run->caller.data, sizeof packet.id);
    plw_call_end(run);
    const char *fault = plw_base64_each(plw_base64_decode, &packet.attachments, attachments,
                                        attachment_count, &machine->scratch) == PLW_OK
                            ? try_ack(self, &packet, *result)
                            : "an attachment is not base64";
    if (fault)
        ack_failure(self, packet.id,
                    plw_core_format(machine, "The result cannot be sent: %s", fault));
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

static void on_event(plw_machine *core, const sio_packet *packet) {
    plugin *self = (plugin *)core;
    codehydra_v1_host_message message;
    plw_error err;
    if (codehydra_v1_host_message_decode(&message, packet->payload, &core->scratch, &err) !=
        PLW_OK) {
        plw_core_log(core, "an invalid request of %zu bytes: %s", packet->payload.size, err.reason);
        if (packet->has_id)
            ack_failure(self, packet->id, plw_core_describe(core, "Invalid request", &err));
        return;
    }
    if (message.kind != CODEHYDRA_V1_HOST_MESSAGE_COMMAND)
        return;
    plw_call *run = plw_call_begin(&self->running, PLW_KEY_OF(packet->id), PLW_NEVER);
    if (run)
        report_command(core, &message.as.command.request, packet, run->number);
    if (run && !packet->has_id)
        plw_call_end(run);
    if (!run && packet->has_id)
        ack_failure(self, packet->id, PLW_STR("Too many commands are running"));
}

static void on_join(plw_machine *core) {
    plw_core_log(core, "connected");
    plw_codehydra_report_presence(core, true, ((plugin *)core)->workspace);
}

/* Ack ids start anew on the next connection, where an old one would settle the wrong command. */
static void on_leave(plw_machine *core) {
    plw_calls_clear(&((plugin *)core)->running);
    plw_codehydra_report_presence(core, false, ((plugin *)core)->workspace);
}

static void receive(void *self, const plw_input *input) {
    plw_sio_client_receive(&((plugin *)self)->client, input);
}

static void stop(void *self) {
    plw_sio_client_stop(&((plugin *)self)->client);
}

static void destroy(void *self) {
    stop(self);
    plw_arena_free(&((plugin *)self)->settings);
}

plw_machine *plw_codehydra_plugin_new(const plw_config *config, unsigned port, plw_str workspace) {
    static const plw_action actions[] = {{0}};
    static const char *const events[] = {"connected", "disconnected", "command", NULL};
    static const plw_behaviour behaviour = {receive, stop, destroy, actions, events};
    plugin *self = plw_core_new(sizeof *self, &behaviour, config, PLW_DEFAULT_MAX_SIZE);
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
        .on_leave = on_leave};
    if (codehydra_v1_auth_encode(&self->client.auth,
                                 &(codehydra_v1_auth){.workspacePath = self->workspace},
                                 &self->settings, NULL) != PLW_OK) {
        plw_machine_free(&self->core);
        return NULL;
    }
    plw_sio_client_start(&self->client);
    return &self->core;
}
