/* The host's commands, from the action that asks for one to its answer. */
#include "codehydra/host.h"
#include "codehydra/shared.h"

#include "codehydra_driver.h"
#include "common/base64.h"

#include "plugwire/internal/text.h"

#include <inttypes.h>

/* `ack` is NULL for a result of the host's own. */
static void answer(plw_machine *core, plw_raw id, codehydra_v1_result result,
                   const sio_packet *ack) {
    size_t attached = ack ? ack->attachment_count : 0;
    codehydra_driver_command_outcome outcome = {.has_attachments = attached > 0,
                                                .attachments.count = attached};
    plw_str details;
    plw_core_use_driver_limits(core);
    if (codehydra_v1_result_encode(&outcome.result, &result, &core->scratch, NULL) == PLW_OK &&
        plw_base64_each(plw_base64_encode, &outcome.attachments.items,
                        ack ? ack->attachments : NULL, attached, &core->scratch) == PLW_OK &&
        codehydra_driver_command_outcome_encode(&details, &outcome, &core->scratch, NULL) == PLW_OK)
        plw_core_answer(core, id, details);
    else
        core->exhausted = true;
}

static void fail(plw_call *command, plw_str error) {
    answer(command->calls->core, command->caller, plw_codehydra_failure(error), NULL);
    plw_call_end(command);
}

static void time_out(plw_call *command) {
    plw_core_log(command->calls->core, "command %" PRIu64 " timed out", command->number);
    fail(command, PLW_STR(CODEHYDRA_V1_ERROR_TIMED_OUT));
}

void plw_codehydra_begin_commands(host *self, workspace *joined) {
    joined->commands.core = &self->core;
    joined->commands.on_timeout = time_out;
}

void plw_codehydra_fail_commands(workspace *gone) {
    while (gone->commands.oldest)
        fail(gone->commands.oldest, PLW_STR(CODEHYDRA_V1_ERROR_DISCONNECTED));
    plw_calls_clear(&gone->commands);
}

void plw_codehydra_take_ack(sio_peer *peer, const sio_packet *packet) {
    plw_call *command = plw_call_find(&((workspace *)peer)->commands, packet->id);
    codehydra_v1_command_reply ack;
    plw_error err;
    if (!command)
        return;
    plw_machine *core = command->calls->core;
    if (codehydra_v1_command_reply_decode(&ack, packet->payload, &core->scratch, &err) != PLW_OK) {
        fail(command, plw_core_describe(core, "Invalid ack", &err));
        return;
    }
    answer(core, command->caller, ack.result, packet);
    plw_call_end(command);
}

static plw_status make_packet(plw_machine *core, const codehydra_driver_send_command *asked,
                              sio_packet *packet, plw_error *err) {
    codehydra_v1_command command = {.request = {.command = asked->command,
                                                .has_args = asked->has_args,
                                                .args = {asked->args.items, asked->args.count}}};
    *packet = (sio_packet){
        .type = SIO_EVENT, .has_id = true, .attachment_count = asked->attachments.count};
    plw_core_use_wire_limits(core);
    if (codehydra_v1_command_encode(&packet->payload, &command, &core->scratch, err) != PLW_OK)
        return err->code;
    if (packet->attachment_count > SIO_MAX_ATTACHMENTS)
        return plw_error_set(err, PLW_ERR_LIMIT, "there are too many attachments");
    if (plw_base64_each(plw_base64_decode, &packet->attachments, asked->attachments.items,
                        packet->attachment_count, &core->scratch) != PLW_OK)
        return plw_error_set(err, PLW_ERR_VALUE, "an attachment is not base64");
    /* The wire does not say what a plugin takes, and passing that would cost the connection. */
    size_t limit = core->config.max_message > PLW_DEFAULT_MAX_SIZE ? core->config.max_message
                                                                   : PLW_DEFAULT_MAX_SIZE;
    if (!plw_sio_fits(packet, limit - SIO_LONGEST_HEAD))
        return plw_error_set(err, PLW_ERR_LIMIT, "the command is larger than the size limit");
    const char *fault = plw_sio_check_placeholders(core, packet);
    return fault ? plw_error_set(err, PLW_ERR_VALUE, fault) : PLW_OK;
}

plw_status plw_codehydra_send_command(void *owner, plw_raw id, plw_str line, plw_error *err) {
    host *self = owner;
    plw_machine *core = &self->core;
    codehydra_driver_send_command asked;
    sio_packet packet;
    if (codehydra_driver_send_command_decode(&asked, line, &core->scratch, err) != PLW_OK ||
        make_packet(core, &asked, &packet, err) != PLW_OK)
        return err->code;
    workspace *target = plw_codehydra_find(self, asked.workspace);
    if (!target) {
        answer(core, id, plw_codehydra_failure(PLW_STR(CODEHYDRA_V1_ERROR_NOT_CONNECTED)), NULL);
        return PLW_OK;
    }
    plw_ms timeout = asked.has_timeout_ms ? asked.timeout_ms
                                          : plw_core_scaled(core, CODEHYDRA_V1_COMMAND_TIMEOUT_MS);
    plw_call *command = plw_call_begin(&target->commands, id, timeout);
    if (!command)
        return plw_error_set(err, PLW_ERR_LIMIT, "too many commands wait for this workspace");
    packet.id = command->number;
    plw_sio_send(&target->peer, &packet);
    return PLW_OK;
}
