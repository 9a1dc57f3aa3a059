/* Our own requests and notifications, and how the requests end. */
#include "stdio/private.h"

#include <inttypes.h>
#include <stddef.h>
#include <string.h>

/* The start of each call's `caller`. The request's context follows. */
typedef struct call_head {
    void (*on_outcome)(rpc_peer *peer, rpc_outcome *outcome);
    plw_link link;
    bool is_first;
} call_head;

static call_head head_of(const plw_call *call) {
    call_head head;
    memcpy(&head, call->caller.data, sizeof head);
    return head;
}

/* The call is ended first, because its handler may close the peer. */
static void conclude(rpc_peer *peer, plw_call *call, rpc_outcome outcome) {
    call_head head = head_of(call);
    outcome.context = (plw_str){call->caller.data + sizeof head, call->caller.size - sizeof head};
    void *copy =
        plw_core_check(peer->core, plw_arena_alloc(&peer->core->scratch, outcome.context.size + 1));
    if (copy)
        outcome.context.data = memcpy(copy, outcome.context.data, outcome.context.size);
    plw_call_end(call);
    if (copy)
        head.on_outcome(peer, &outcome);
}

static bool send_call(rpc_peer *peer, plw_str id_member, const char *method, plw_raw params) {
    const plw_str parts[] = {PLW_STR_INIT("{\"jsonrpc\":\"2.0\","),
                             id_member,
                             PLW_STR_INIT("\"method\":\""),
                             plw_str_from(method),
                             PLW_STR_INIT("\",\"params\":"),
                             params,
                             PLW_STR_INIT("}")};
    return params.size && plw_rpc_send(peer, parts, PLW_COUNT_OF(parts));
}

bool plw_rpc_notify(rpc_peer *peer, const char *method, plw_raw params) {
    return peer->state == RPC_READY && send_call(peer, PLW_STR(""), method, params);
}

static plw_status begin(rpc_peer *peer, const rpc_request *request, bool is_first, plw_error *err) {
    plw_machine *core = peer->core;
    call_head head = {request->on_outcome, peer->link, is_first};
    if (peer->state != (is_first ? RPC_OPEN : RPC_READY))
        return plw_error_set(err, PLW_ERR_STATE,
                             "the other side has not been initialised, or has gone");
    plw_str caller = plw_core_join(core, PLW_KEY_OF(head), request->context);
    if (caller.size < sizeof head)
        return plw_core_no_memory(err);
    plw_call *call =
        plw_call_begin(&peer->calls, caller, request->timeout ? request->timeout : PLW_NEVER);
    if (!call)
        return plw_error_set(err, PLW_ERR_LIMIT, "too many calls wait for the other side");
    if (send_call(peer, plw_core_format(core, "\"id\":%" PRIu64 ",", call->number),
                  is_first ? "initialize" : request->method, request->params))
        return PLW_OK;
    plw_call_end(call);
    return plw_error_set(err, PLW_ERR_LIMIT, "the request is larger than the size limit");
}

plw_status plw_rpc_call(rpc_peer *peer, const rpc_request *request, plw_error *err) {
    return begin(peer, request, false, err);
}

plw_status plw_rpc_initialize(rpc_peer *peer, const rpc_request *request, plw_error *err) {
    return begin(peer, request, true, err);
}

void plw_rpc_time_out(plw_call *call) {
    rpc_peer *peer = (rpc_peer *)((char *)call->calls - offsetof(rpc_peer, calls));
    plw_core_log(peer->core, "call %" PRIu64 " timed out", call->number);
    plw_rpc_notify(peer, "$/cancelRequest",
                   plw_core_format(peer->core, "{\"id\":%" PRIu64 "}", call->number));
    conclude(
        peer, call,
        (rpc_outcome){.ending = PLW_RPC_TIMEOUT, .message = PLW_STR("no response came in time")});
}

void plw_rpc_end_calls(rpc_peer *peer) {
    while (peer->calls.oldest && head_of(peer->calls.oldest).link != peer->link)
        conclude(
            peer, peer->calls.oldest,
            (rpc_outcome){.ending = PLW_RPC_GONE, .message = PLW_STR("the other side has gone")});
}

void plw_rpc_invalidate(plw_machine *core, rpc_outcome *outcome, const plw_error *err) {
    outcome->ending = PLW_RPC_INVALID;
    outcome->message = plw_core_describe(core, "Invalid response", err);
}

static plw_status read_outcome(rpc_peer *peer, const stdio_v1_outline *outline, rpc_outcome *out,
                               plw_error *err) {
    stdio_v1_success success;
    stdio_v1_failure failure;
    if (outline->has_result && outline->has_error)
        return plw_error_set(err, PLW_ERR_VALUE,
                             "a response has a result or an error, and not both");
    if (!outline->has_error) {
        out->result = outline->result;
        return stdio_v1_success_decode(&success, out->text, &peer->core->scratch, err);
    }
    plw_status status = stdio_v1_failure_decode(&failure, out->text, &peer->core->scratch, err);
    out->ending = PLW_RPC_ERROR;
    out->message = failure.error.message;
    out->code = failure.error.code;
    out->data = failure.error.data;
    return status;
}

static void judge_refusal(rpc_peer *peer, rpc_outcome *outcome) {
    stdio_v1_error_data data;
    plw_version stated;
    bool is_stated =
        outcome->data.size &&
        stdio_v1_error_data_decode(&data, outcome->data, &peer->core->scratch, NULL) == PLW_OK &&
        data.has_protocolVersion && plw_version_read(&stated, data.protocolVersion);
    peer->state = RPC_OTHER_MAJOR;
    outcome->ending = PLW_RPC_MISMATCH;
    outcome->message = is_stated ? plw_rpc_describe_mismatch(peer, data.protocolVersion)
                                 : PLW_STR("the plugin refuses the host's version");
}

static void judge_version(rpc_peer *peer, rpc_outcome *outcome) {
    stdio_v1_initialized response;
    plw_error err;
    if (stdio_v1_initialized_decode(&response, outcome->text, &peer->core->scratch, &err) !=
        PLW_OK) {
        plw_rpc_invalidate(peer->core, outcome, &err);
        return;
    }
    plw_agreement agreement = plw_rpc_agree(peer, response.result.protocolVersion);
    if (agreement == PLW_VERSION_MALFORMED) {
        err = (plw_error){.reason = "expected MAJOR.MINOR or MAJOR.MINOR.PATCH",
                          .pointer = "/result/protocolVersion"};
        plw_rpc_invalidate(peer->core, outcome, &err);
    } else if (agreement != PLW_VERSION_AGREED) {
        outcome->ending = PLW_RPC_MISMATCH;
        outcome->message = plw_rpc_describe_mismatch(peer, response.result.protocolVersion);
    }
}

bool plw_rpc_take_response(rpc_peer *peer, plw_str text, const stdio_v1_outline *outline) {
    stdio_v1_id id;
    plw_error err;
    if (!outline->has_id ||
        stdio_v1_id_decode(&id, outline->id, &peer->core->scratch, NULL) != PLW_OK ||
        id.kind != STDIO_V1_ID_INTEGER)
        return false;
    plw_call *call = plw_call_find(&peer->calls, (uint64_t)id.as.integer);
    if (!call)
        return false;
    rpc_outcome outcome = {.text = text};
    bool is_first = head_of(call).is_first;
    if (read_outcome(peer, outline, &outcome, &err) != PLW_OK)
        plw_rpc_invalidate(peer->core, &outcome, &err);
    else if (is_first && outcome.ending == PLW_RPC_RESULT)
        judge_version(peer, &outcome);
    else if (is_first && outcome.code == STDIO_V1_VERSION_MISMATCH)
        judge_refusal(peer, &outcome);
    conclude(peer, call, outcome);
    return true;
}

plw_rpc_outcome plw_rpc_outcome_of(plw_machine *core, uint64_t request,
                                   const rpc_outcome *outcome) {
    plw_rpc_outcome told = {request, outcome->ending,
                            .message = plw_core_copy(core, outcome->message)};
    if (outcome->ending == PLW_RPC_RESULT)
        told.result = outcome->result;
    if (outcome->ending == PLW_RPC_ERROR) {
        told.code = outcome->code;
        told.data = outcome->data;
    }
    return told;
}
