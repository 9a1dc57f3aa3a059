/* The host's commands and other requests, on their way to the wire. */
#include "codehydra/host.h"

plw_status plw_codehydra_check_size(const plw_machine *core, const sio_packet *packet,
                                    plw_error *err) {
    /* The wire does not say what a plugin takes, and passing that would cost the connection. */
    size_t limit = core->config.max_message > PLW_DEFAULT_MAX_SIZE ? core->config.max_message
                                                                   : PLW_DEFAULT_MAX_SIZE;
    return plw_sio_fits(packet, limit - SIO_LONGEST_HEAD)
               ? PLW_OK
               : plw_error_set(err, PLW_ERR_LIMIT, "the message is larger than the size limit");
}

void plw_codehydra_host_on_outcome(plw_machine *core, plw_codehydra_outcome outcome) {
    EMIT(core, PLW_CODEHYDRA_HOST_OUTCOME, .as.outcome = outcome);
}

plw_status plw_codehydra_request(host *self, plw_codehydra_delivery delivery,
                                 const request_kind *kind, plw_raw payload, uint64_t *request,
                                 plw_error *err) {
    plw_machine *core = &self->core;
    sio_packet packet = {.type = SIO_EVENT, .has_id = true, .payload = payload};
    if (plw_codehydra_attach(core, &packet, delivery.attachments, err) != PLW_OK ||
        plw_codehydra_check_size(core, &packet, err) != PLW_OK)
        return err->code;
    workspace *target = plw_codehydra_find(self, delivery.workspace);
    if (!target) {
        EMIT(core, PLW_CODEHYDRA_HOST_OUTCOME,
             .as.outcome = {plw_core_number(core, request), PLW_CODEHYDRA_NOT_CONNECTED,
                            .result =
                                plw_codehydra_failure(PLW_STR(CODEHYDRA_V1_ERROR_NOT_CONNECTED))});
        return PLW_OK;
    }
    plw_call *call = plw_call_begin_tagged(&target->sent.calls, 0, delivery.timeout);
    if (!call)
        return plw_error_set(err, PLW_ERR_LIMIT, "too many commands wait for this workspace");
    call->tag = plw_core_number(core, request);
    call->about = kind;
    packet.id = call->number;
    plw_sio_send(&target->peer, &packet);
    return PLW_OK;
}

void plw_codehydra_take_ack(sio_peer *peer, const sio_packet *packet) {
    plw_codehydra_settle(&((workspace *)peer)->sent, packet);
}

static plw_status send_command(host *self, plw_codehydra_delivery delivery,
                               codehydra_v1_command command, uint64_t *request, plw_error *err) {
    static const request_kind kind = {"command", NULL, CODEHYDRA_V1_ERROR_TIMED_OUT};
    plw_raw payload;
    if (codehydra_v1_command_encode(&payload, &command, &self->core.scratch, err) != PLW_OK)
        return err->code;
    if (!delivery.timeout)
        delivery.timeout = plw_core_scaled(&self->core, CODEHYDRA_V1_COMMAND_TIMEOUT_MS);
    return plw_codehydra_request(self, delivery, &kind, payload, request, err);
}

plw_status plw_codehydra_host_submit_command(host *self, const plw_codehydra_delivery *delivery,
                                             const codehydra_v1_command_request *command,
                                             plw_ms now, uint64_t *request, plw_error *err) {
    return PLW_CALL(&self->core,
                    send_command(self, *delivery, (codehydra_v1_command){*command}, request, err));
}
