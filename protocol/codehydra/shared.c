#include "codehydra/shared.h"

#include <inttypes.h>

codehydra_v1_result plw_codehydra_failure(plw_str error) {
    return (codehydra_v1_result){.kind = CODEHYDRA_V1_RESULT_FAILURE, .as.failure.error = error};
}

plw_codehydra_attachments plw_codehydra_attachments_of(const sio_packet *packet) {
    return (plw_codehydra_attachments){packet->attachments, packet->attachment_count};
}

plw_status plw_codehydra_attach(plw_machine *core, sio_packet *packet,
                                plw_codehydra_attachments attachments, plw_error *err) {
    packet->attachments = attachments.items;
    packet->attachment_count = attachments.count;
    if (attachments.count > SIO_MAX_ATTACHMENTS)
        return plw_error_set(err, PLW_ERR_LIMIT, "there are too many attachments");
    const char *fault = plw_sio_check_placeholders(core, packet);
    return fault ? plw_error_set(err, PLW_ERR_VALUE, fault) : PLW_OK;
}

static void end(plw_call *request, plw_codehydra_outcome outcome) {
    requests *open = (requests *)request->calls;
    outcome.request = plw_call_end(request);
    open->on_outcome(open->calls.core, outcome);
}

static void fail(plw_call *request, plw_codehydra_ending ending, plw_str error) {
    end(request, (plw_codehydra_outcome){.ending = ending, .result = plw_codehydra_failure(error)});
}

void plw_codehydra_settle(requests *open, const sio_packet *ack) {
    plw_call *request = plw_call_find(&open->calls, ack->id);
    plw_machine *core = open->calls.core;
    codehydra_v1_command_reply reply;
    plw_error err;
    if (!request)
        return;
    const request_kind *kind = request->about;
    if (codehydra_v1_command_reply_decode(&reply, ack->payload, &core->scratch, &err) != PLW_OK ||
        (kind->check_ack && kind->check_ack(ack->payload, &core->scratch, &err) != PLW_OK))
        fail(request, PLW_CODEHYDRA_INVALID_ACK, plw_core_describe(core, "Invalid ack", &err));
    else
        end(request, (plw_codehydra_outcome){.result = reply.result,
                                             .attachments = plw_codehydra_attachments_of(ack)});
}

static void time_out(plw_call *request) {
    const request_kind *kind = request->about;
    plw_core_log(request->calls->core, "%s %" PRIu64 " timed out", kind->name, request->number);
    fail(request, PLW_CODEHYDRA_TIMED_OUT, plw_str_from(kind->timed_out));
}

void plw_codehydra_requests_init(requests *open, plw_machine *core,
                                 void (*on_outcome)(plw_machine *, plw_codehydra_outcome)) {
    open->calls.core = core;
    open->calls.on_timeout = time_out;
    open->on_outcome = on_outcome;
}

void plw_codehydra_disconnect(requests *open, plw_str error) {
    while (open->calls.oldest)
        fail(open->calls.oldest, PLW_CODEHYDRA_DISCONNECTED, error);
    plw_calls_clear(&open->calls);
}
