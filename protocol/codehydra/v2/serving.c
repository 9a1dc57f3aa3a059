/* The plugins' calls, from their event to their ack. */
#include "codehydra/v2/host.h"

#include "codehydra2_driver.h"
#include "common/base64.h"
#include "driver_v1.h"

#include "plugwire/internal/text.h"

#include <inttypes.h>
#include <stddef.h>
#include <string.h>

static host_v2 *host_of(const workspace_v2 *caller) {
    return (host_v2 *)caller->served.core;
}

static void ack(workspace_v2 *caller, const sio_packet *event, codehydra_v1_result result) {
    plw_machine *core = caller->served.core;
    sio_packet packet = {.type = SIO_ACK, .has_id = true, .id = event->id};
    if (!event->has_id)
        return;
    plw_core_use_driver_limits(core);
    if (codehydra_v1_command_reply_encode(&packet.payload, &(codehydra_v1_command_reply){result},
                                          &core->scratch, NULL) == PLW_OK)
        plw_sio_send(&caller->base.peer, &packet);
    else
        core->exhausted = true;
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
    if (fault)
        ack(caller, event,
            plw_codehydra_failure(plw_core_format(caller->served.core, "Not stored: %s", fault)));
    else
        ack(caller, event, (codehydra_v1_result){.kind = CODEHYDRA_V1_RESULT_SUCCESS});
}

/* `waiting` is NULL if no ack is due. */
static void report(workspace_v2 *caller, const sio_packet *event, const request_kind *kind,
                   const plw_call *waiting) {
    plw_machine *core = caller->served.core;
    codehydra2_driver_api_call call = {.workspace = caller->base.path,
                                       .name = plw_str_from(kind->name),
                                       .has_attachments = event->attachment_count > 0,
                                       .attachments.count = event->attachment_count,
                                       .has_call = waiting,
                                       .call = waiting ? waiting->number : 0};
    driver_v1_arguments parts;
    plw_str line;
    plw_core_use_driver_limits(core);
    if (driver_v1_arguments_decode(&parts, event->payload, &core->scratch, NULL) != PLW_OK ||
        plw_base64_each(plw_base64_encode, &call.attachments.items, event->attachments,
                        event->attachment_count, &core->scratch) != PLW_OK) {
        core->exhausted = true;
        return;
    }
    call.has_request = parts.count > 1;
    call.request = parts.items[parts.count - 1];
    plw_core_report(core, codehydra2_driver_api_call_encode(&line, &call, &core->scratch, NULL),
                    &line);
}

static void pass_on(workspace_v2 *caller, const sio_packet *event, const request_kind *kind) {
    if (!event->has_id || !kind->timed_out) {
        report(caller, event, kind, NULL);
        return;
    }
    /* Numbers are the host's, so that a late answer never settles a call of the next plugin. */
    caller->served.next_number = host_of(caller)->next_call++;
    /* Not scaled: the owner takes the time that it takes. */
    plw_call *waiting =
        plw_call_begin(&caller->served, PLW_KEY_OF(event->id), CODEHYDRA_V2_CALL_TIMEOUT_MS);
    if (!waiting) {
        refuse(caller, event, "Too many calls are open");
        return;
    }
    waiting->about = kind;
    report(caller, event, kind, waiting);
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
        pass_on(caller, event, kind);
}

/* Returns its ack id. A call ends before its ack is sent, since sending may end them all. */
static uint64_t end_call(plw_call *waiting) {
    uint64_t id;
    memcpy(&id, waiting->caller.data, sizeof id);
    plw_call_end(waiting);
    return id;
}

static void time_out(plw_call *waiting) {
    workspace_v2 *caller = (void *)((char *)waiting->calls - offsetof(workspace_v2, served));
    const request_kind *kind = waiting->about;
    plw_core_log(caller->served.core, "call %" PRIu64 " got no answer_call", waiting->number);
    refuse(caller, &(sio_packet){.has_id = true, .id = end_call(waiting)}, kind->timed_out);
}

void plw_codehydra_begin_serving(workspace_v2 *joined) {
    joined->served.core = joined->base.requests.core;
    joined->served.on_timeout = time_out;
}

plw_status plw_codehydra_answer_call(void *owner, plw_raw id, plw_str line, plw_error *err) {
    plw_machine *core = owner;
    codehydra2_driver_answer_call asked;
    codehydra_v1_command_reply reply;
    if (codehydra2_driver_answer_call_decode(&asked, line, &core->scratch, err) != PLW_OK)
        return err->code;
    workspace_v2 *caller = (workspace_v2 *)plw_codehydra_find(owner, asked.workspace);
    plw_call *waiting = caller ? plw_call_find(&caller->served, asked.call) : NULL;
    if (!waiting)
        return plw_error_set(err, PLW_ERR_STATE, "no such call is open");
    const request_kind *kind = waiting->about;
    sio_packet packet = {.type = SIO_ACK,
                         .has_id = true,
                         .payload = plw_core_join(
                             core, plw_core_join(core, PLW_STR("["), asked.result), PLW_STR("]"))};
    plw_core_use_wire_limits(core);
    if (codehydra_v1_command_reply_decode(&reply, packet.payload, &core->scratch, err) != PLW_OK ||
        (kind->check_ack && kind->check_ack(packet.payload, &core->scratch, err) != PLW_OK))
        return plw_codehydra_blame_member(err, "/0", "/result");
    if (plw_codehydra_attach(core, &packet, asked.attachments.items, asked.attachments.count,
                             err) != PLW_OK ||
        plw_codehydra_check_size(core, &packet, err) != PLW_OK)
        return err->code;
    packet.id = end_call(waiting);
    plw_sio_send(&caller->base.peer, &packet);
    plw_core_answer(core, id, PLW_STR(""));
    return PLW_OK;
}
