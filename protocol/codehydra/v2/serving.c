/* The plugins' calls, from their event to their ack. */
#include "codehydra/v2/host.h"

#include <inttypes.h>
#include <stddef.h>

static host_v2 *host_of(const workspace_v2 *caller) {
    return (host_v2 *)caller->served.core;
}

static void ack(workspace_v2 *caller, const sio_packet *event, codehydra_v1_result result) {
    plw_machine *core = caller->served.core;
    sio_packet packet = {.type = SIO_ACK, .has_id = true, .id = event->id};
    if (!event->has_id)
        return;
    if (plw_core_succeeds(core, codehydra_v1_command_reply_encode(
                                    &packet.payload, &(codehydra_v1_command_reply){result},
                                    &core->scratch, NULL)))
        plw_sio_send(&caller->base.peer, &packet);
}

static void refuse(workspace_v2 *caller, const sio_packet *event, const char *error) {
    ack(caller, event, plw_codehydra_failure(plw_str_from(error)));
}

static void get_metadata(workspace_v2 *caller, const sio_packet *event) {
    plw_machine *core = caller->served.core;
    codehydra_v1_result result = {.kind = CODEHYDRA_V1_RESULT_SUCCESS, .as.success.has_data = true};
    codehydra_v2_metadata metadata;
    if (plw_records_metadata(&host_of(caller)->records, caller->base.path, &metadata,
                             &core->scratch) &&
        codehydra_v2_metadata_encode(&result.as.success.data, &metadata, &core->scratch, NULL) ==
            PLW_OK)
        ack(caller, event, result);
    else
        refuse(caller, event, "The metadata cannot be sent");
}

static void set_metadata(workspace_v2 *caller, const sio_packet *event,
                         const codehydra_v2_api_workspace_set_metadata_request *request) {
    bool removes =
        request->value.kind == CODEHYDRA_V2_API_WORKSPACE_SET_METADATA_REQUEST_VALUE_NULL;
    const char *fault =
        plw_records_set_metadata(&host_of(caller)->records, caller->base.path, request->key,
                                 removes ? NULL : &request->value.as.string);
    host_of(caller)->base.has_records = host_of(caller)->records.all;
    if (fault)
        ack(caller, event,
            plw_codehydra_failure(plw_core_format(caller->served.core, "Not stored: %s", fault)));
    else
        ack(caller, event, (codehydra_v1_result){.kind = CODEHYDRA_V1_RESULT_SUCCESS});
}

static void pass_on(workspace_v2 *caller, const sio_packet *event, const request_kind *kind,
                    const codehydra_v2_plugin_message *message) {
    plw_machine *core = caller->served.core;
    plw_codehydra_call call = {
        plw_core_copy(core, caller->base.path), *message, plw_core_copy(core, event->payload),
        plw_codehydra_attachments_of(event), .wants_result = event->has_id && kind->timed_out};
    if (call.wants_result) {
        /* Numbers are the host's, so that a late result never settles a call of the next plugin. */
        call.number = caller->served.next_number = host_of(caller)->next_call++;
        /* Not scaled: the owner takes the time that it takes. */
        plw_call *waiting =
            plw_call_begin_tagged(&caller->served, event->id, CODEHYDRA_V2_CALL_TIMEOUT_MS);
        if (!waiting) {
            refuse(caller, event, "Too many calls are open");
            return;
        }
        waiting->about = kind;
    }
    EMIT(core, PLW_CODEHYDRA_HOST_CALL, .as.call = call);
}

void plw_codehydra_serve(sio_peer *peer, const sio_packet *event) {
    workspace_v2 *caller = (workspace_v2 *)peer;
    plw_machine *core = caller->served.core;
    codehydra_v2_plugin_message message;
    plw_error err;
    if (codehydra_v2_plugin_message_decode(&message, event->payload, &core->scratch, &err) !=
        PLW_OK) {
        plw_codehydra_place_missing_argument(&err);
        plw_core_log(core, "session %" PRIu64 " sent an invalid call: %s", peer->session.serial,
                     err.reason);
        ack(caller, event, plw_codehydra_failure(plw_core_describe(core, "Invalid call", &err)));
        return;
    }
    const request_kind *kind = plw_codehydra_call_of(message.kind);
    if (message.kind == CODEHYDRA_V2_PLUGIN_MESSAGE_API_WORKSPACE_GET_METADATA)
        get_metadata(caller, event);
    else if (message.kind == CODEHYDRA_V2_PLUGIN_MESSAGE_API_WORKSPACE_SET_METADATA)
        set_metadata(caller, event, &message.as.api_workspace_set_metadata.request);
    else if (kind)
        pass_on(caller, event, kind, &message);
}

/* A call ends before its ack is sent, since sending may end them all. */
static void time_out(plw_call *waiting) {
    workspace_v2 *caller = (void *)((char *)waiting->calls - offsetof(workspace_v2, served));
    const request_kind *kind = waiting->about;
    plw_core_log(caller->served.core, "call %" PRIu64 " got no result", waiting->number);
    refuse(caller, &(sio_packet){.has_id = true, .id = plw_call_end(waiting)}, kind->timed_out);
}

void plw_codehydra_begin_serving(workspace_v2 *joined) {
    joined->served.core = joined->base.sent.calls.core;
    joined->served.on_timeout = time_out;
}

static plw_status send_result(host *self, const plw_codehydra_delivery *delivery, uint64_t call,
                              codehydra_v1_command_reply reply, plw_error *err) {
    plw_machine *core = &self->core;
    sio_packet packet = {.type = SIO_ACK, .has_id = true};
    workspace_v2 *caller =
        self->is_v2 ? (workspace_v2 *)plw_codehydra_find(self, delivery->workspace) : NULL;
    plw_call *waiting = caller ? plw_call_find(&caller->served, call) : NULL;
    if (!waiting)
        return plw_error_set(err, PLW_ERR_STATE, "no such call is open");
    const request_kind *kind = waiting->about;
    if (codehydra_v1_command_reply_encode(&packet.payload, &reply, &core->scratch, err) != PLW_OK ||
        (kind->check_ack && kind->check_ack(packet.payload, &core->scratch, err) != PLW_OK) ||
        plw_codehydra_attach(core, &packet, delivery->attachments, err) != PLW_OK ||
        plw_codehydra_check_size(core, &packet, err) != PLW_OK)
        return err->code;
    packet.id = plw_call_end(waiting);
    plw_sio_send(&caller->base.peer, &packet);
    return PLW_OK;
}

plw_status plw_codehydra_v2_host_submit_result(host *self, const plw_codehydra_delivery *delivery,
                                               uint64_t call, const codehydra_v1_result *result,
                                               plw_ms now, plw_error *err) {
    return PLW_CALL(&self->core,
                    send_result(self, delivery, call, (codehydra_v1_command_reply){*result}, err));
}
