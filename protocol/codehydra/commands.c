/* The host's commands and other requests, from the action that asks for one to the wire. */
#include "codehydra/host.h"

#include "codehydra_driver.h"

#include "plugwire/internal/text.h"

plw_status plw_codehydra_check_size(const plw_machine *core, const sio_packet *packet,
                                    plw_error *err) {
    /* The wire does not say what a plugin takes, and passing that would cost the connection. */
    size_t limit = core->config.max_message > PLW_DEFAULT_MAX_SIZE ? core->config.max_message
                                                                   : PLW_DEFAULT_MAX_SIZE;
    return plw_sio_fits(packet, limit - SIO_LONGEST_HEAD)
               ? PLW_OK
               : plw_error_set(err, PLW_ERR_LIMIT, "the message is larger than the size limit");
}

plw_status plw_codehydra_request(host *self, plw_raw id, outgoing request, plw_error *err) {
    if (plw_codehydra_check_size(&self->core, &request.packet, err) != PLW_OK)
        return err->code;
    workspace *target = plw_codehydra_find(self, request.workspace);
    if (!target) {
        plw_codehydra_answer(&self->core, id,
                             plw_codehydra_failure(PLW_STR(CODEHYDRA_V1_ERROR_NOT_CONNECTED)),
                             NULL);
        return PLW_OK;
    }
    plw_call *call = plw_call_begin(&target->requests, id, request.timeout);
    if (!call)
        return plw_error_set(err, PLW_ERR_LIMIT, "too many commands wait for this workspace");
    call->about = request.kind;
    request.packet.type = SIO_EVENT;
    request.packet.has_id = true;
    request.packet.id = call->number;
    plw_sio_send(&target->peer, &request.packet);
    return PLW_OK;
}

void plw_codehydra_take_ack(sio_peer *peer, const sio_packet *packet) {
    plw_codehydra_settle(&((workspace *)peer)->requests, packet);
}

plw_status plw_codehydra_send_command(void *owner, plw_raw id, plw_str line, plw_error *err) {
    static const request_kind kind = {"command", NULL, CODEHYDRA_V1_ERROR_TIMED_OUT};
    host *self = owner;
    plw_machine *core = &self->core;
    codehydra_driver_send_command asked;
    if (codehydra_driver_send_command_decode(&asked, line, &core->scratch, err) != PLW_OK)
        return err->code;
    codehydra_v1_command command = {.request = {.command = asked.command,
                                                .has_args = asked.has_args,
                                                .args = {asked.args.items, asked.args.count}}};
    outgoing request = {.workspace = asked.workspace,
                        .kind = &kind,
                        .timeout = asked.has_timeout_ms
                                       ? asked.timeout_ms
                                       : plw_core_scaled(core, CODEHYDRA_V1_COMMAND_TIMEOUT_MS)};
    plw_core_use_wire_limits(core);
    if (codehydra_v1_command_encode(&request.packet.payload, &command, &core->scratch, err) !=
            PLW_OK ||
        plw_codehydra_attach(core, &request.packet, asked.attachments.items,
                             asked.attachments.count, err) != PLW_OK)
        return err->code;
    return plw_codehydra_request(self, id, request, err);
}
