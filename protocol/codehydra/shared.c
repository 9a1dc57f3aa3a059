#include "codehydra/shared.h"

#include "codehydra_driver.h"
#include "common/base64.h"

#include "plugwire/internal/text.h"

#include <inttypes.h>

codehydra_v1_result plw_codehydra_failure(plw_str error) {
    return (codehydra_v1_result){.kind = CODEHYDRA_V1_RESULT_FAILURE, .as.failure.error = error};
}

void plw_codehydra_report_presence(plw_machine *core, bool connected, plw_str workspace) {
    codehydra_driver_presence presence = {
        .event = connected ? CODEHYDRA_DRIVER_PRESENCE_EVENT_CONNECTED
                           : CODEHYDRA_DRIVER_PRESENCE_EVENT_DISCONNECTED,
        .workspace = workspace};
    plw_str line;
    plw_core_report(core, codehydra_driver_presence_encode(&line, &presence, &core->scratch, NULL),
                    &line);
}

plw_status plw_codehydra_attach(plw_machine *core, sio_packet *packet, const plw_str *attachments,
                                size_t count, plw_error *err) {
    packet->attachment_count = count;
    if (count > SIO_MAX_ATTACHMENTS)
        return plw_error_set(err, PLW_ERR_LIMIT, "there are too many attachments");
    if (plw_base64_each(plw_base64_decode, &packet->attachments, attachments, count,
                        &core->scratch) != PLW_OK)
        return plw_error_set(err, PLW_ERR_VALUE, "an attachment is not base64");
    const char *fault = plw_sio_check_placeholders(core, packet);
    return fault ? plw_error_set(err, PLW_ERR_VALUE, fault) : PLW_OK;
}

void plw_codehydra_answer(plw_machine *core, plw_raw id, codehydra_v1_result result,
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

static void fail(plw_call *request, plw_str error) {
    plw_codehydra_answer(request->calls->core, request->caller, plw_codehydra_failure(error), NULL);
    plw_call_end(request);
}

void plw_codehydra_settle(plw_calls *requests, const sio_packet *ack) {
    plw_call *request = plw_call_find(requests, ack->id);
    codehydra_v1_command_reply reply;
    plw_error err;
    if (!request)
        return;
    plw_machine *core = requests->core;
    const request_kind *kind = request->about;
    if (codehydra_v1_command_reply_decode(&reply, ack->payload, &core->scratch, &err) != PLW_OK ||
        (kind->check_ack && kind->check_ack(ack->payload, &core->scratch, &err) != PLW_OK)) {
        fail(request, plw_core_describe(core, "Invalid ack", &err));
        return;
    }
    plw_codehydra_answer(core, request->caller, reply.result, ack);
    plw_call_end(request);
}

void plw_codehydra_time_out(plw_call *request) {
    const request_kind *kind = request->about;
    plw_core_log(request->calls->core, "%s %" PRIu64 " timed out", kind->name, request->number);
    fail(request, plw_str_from(kind->timed_out));
}

void plw_codehydra_fail_all(plw_calls *requests, plw_str error) {
    while (requests->oldest)
        fail(requests->oldest, error);
    plw_calls_clear(requests);
}
