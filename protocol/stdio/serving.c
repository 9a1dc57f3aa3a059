/* The other side's requests and notifications. */
#include "stdio/private.h"

#define NO_DATA PLW_STR("")

void plw_rpc_send_error(rpc_peer *peer, plw_raw id, int code, plw_str message, plw_raw data) {
    plw_arena *scratch = &peer->core->scratch;
    stdio_v1_failure failure = {
        .error = {.code = code, .message = message, .has_data = data.size > 0, .data = data}};
    stdio_v1_id read;
    plw_str text;
    if (stdio_v1_id_decode(&read, id, scratch, NULL) != PLW_OK)
        failure.id.kind = STDIO_V1_FAILURE_ID_NULL;
    else if (read.kind == STDIO_V1_ID_STRING)
        failure.id = (stdio_v1_failure_id){STDIO_V1_FAILURE_ID_STRING, {.string = read.as.string}};
    else
        failure.id =
            (stdio_v1_failure_id){STDIO_V1_FAILURE_ID_INTEGER, {.integer = read.as.integer}};
    if (stdio_v1_failure_encode(&text, &failure, scratch, NULL) == PLW_OK &&
        plw_rpc_send(peer, &text, 1))
        return;
    failure.error = (stdio_v1_failure_error){
        .code = code, .message = PLW_STR("the error's text is too large, or not UTF-8")};
    if (stdio_v1_failure_encode(&text, &failure, scratch, NULL) == PLW_OK)
        plw_rpc_send(peer, &text, 1);
}

bool plw_rpc_is_open(const rpc_peer *peer, rpc_ticket ticket) {
    return plw_call_find(&peer->served, ticket);
}

void plw_rpc_fail(rpc_peer *peer, rpc_ticket ticket, int code, plw_str message, plw_raw data) {
    plw_call *request = plw_call_find(&peer->served, ticket);
    if (!request)
        return;
    plw_rpc_send_error(peer, request->caller, code, message, data);
    plw_call_end(request);
}

void plw_rpc_respond(rpc_peer *peer, rpc_ticket ticket, plw_raw result) {
    plw_call *request = plw_call_find(&peer->served, ticket);
    if (!request)
        return;
    const plw_str parts[] = {PLW_STR_INIT("{\"jsonrpc\":\"2.0\",\"id\":"), request->caller,
                             PLW_STR_INIT(",\"result\":"), result, PLW_STR_INIT("}")};
    if (result.size && plw_rpc_send(peer, parts, PLW_COUNT_OF(parts)))
        plw_call_end(request);
    else
        plw_rpc_fail(peer, ticket, STDIO_V1_INTERNAL_ERROR, PLW_STR("the result cannot be sent"),
                     NO_DATA);
}

static const rpc_method *find(const rpc_method *method, plw_str name) {
    while (method && method->name && !plw_str_equal(name, plw_str_from(method->name)))
        method++;
    return method && method->name ? method : NULL;
}

/* One spelling for each id, so that a cancellation finds its request by comparing bytes. */
static plw_raw spell(rpc_peer *peer, const stdio_v1_id *id) {
    plw_raw text = PLW_JSON(peer->core, stdio_v1_id, id);
    return text.size ? text : PLW_STR("null");
}

static void refuse_version(rpc_peer *peer, plw_raw id, plw_str message) {
    stdio_v1_error_data own = {.has_protocolVersion = true,
                               .protocolVersion = plw_str_from(peer->handlers->version)};
    plw_rpc_send_error(peer, id, STDIO_V1_VERSION_MISMATCH, message,
                       PLW_JSON(peer->core, stdio_v1_error_data, &own));
}

/* The version is judged before the other params, which another major may have changed. */
static bool accept_version(rpc_peer *peer, plw_str text, plw_raw id) {
    stdio_v1_initialize asked;
    plw_error err;
    if (stdio_v1_initialize_decode(&asked, text, &peer->core->scratch, &err) == PLW_OK) {
        plw_agreement agreement = plw_rpc_agree(peer, asked.params.protocolVersion);
        if (agreement == PLW_VERSION_AGREED)
            return true;
        if (agreement != PLW_VERSION_MALFORMED) {
            plw_str why = plw_rpc_describe_mismatch(peer, asked.params.protocolVersion);
            plw_core_log(peer->core, "%s", why.data);
            refuse_version(peer, id, why);
            return false;
        }
        err = (plw_error){.reason = "expected MAJOR.MINOR or MAJOR.MINOR.PATCH",
                          .pointer = "/params/protocolVersion"};
    }
    plw_rpc_reject(peer, id, STDIO_V1_INVALID_PARAMS, "Invalid params", &err);
    return false;
}

static void run(rpc_peer *peer, const rpc_method *method, plw_str text, plw_raw id, bool is_first) {
    plw_error err;
    plw_call *request = plw_call_begin(&peer->served, id, PLW_NEVER);
    if (!request) {
        plw_rpc_send_error(peer, id, STDIO_V1_INTERNAL_ERROR,
                           PLW_STR("too many requests are being served"), NO_DATA);
        return;
    }
    rpc_message message = {text, request->number};
    plw_status status = method->run(peer, &message, &err);
    if (status == PLW_OK || !(request = plw_call_find(&peer->served, message.ticket)))
        return;
    plw_call_end(request);
    peer->core->exhausted |= status == PLW_ERR_MEMORY;
    if (is_first)
        peer->state = RPC_OPEN;
    plw_rpc_reject(peer, id, STDIO_V1_INVALID_PARAMS, "Invalid params", &err);
}

void plw_rpc_take_request(rpc_peer *peer, plw_str text, plw_raw id) {
    stdio_v1_request request;
    plw_error err;
    if (stdio_v1_request_decode(&request, text, &peer->core->scratch, &err) != PLW_OK) {
        plw_rpc_reject(peer, id, STDIO_V1_INVALID_REQUEST, "Invalid request", &err);
        return;
    }
    id = spell(peer, &request.id);
    const rpc_method *method = find(peer->handlers->requests, request.method);
    bool is_first = method && plw_str_equal(request.method, PLW_STR("initialize"));
    if (peer->state == RPC_OTHER_MAJOR)
        refuse_version(peer, id, PLW_STR("the versions do not agree"));
    else if (peer->state == RPC_OPEN && !is_first)
        plw_rpc_send_error(peer, id, STDIO_V1_NOT_INITIALIZED, PLW_STR("initialize comes first"),
                           NO_DATA);
    else if (peer->state == RPC_READY && is_first)
        plw_rpc_send_error(peer, id, STDIO_V1_INVALID_REQUEST,
                           PLW_STR("initialize has been sent already"), NO_DATA);
    else if (!method)
        plw_rpc_send_error(peer, id, STDIO_V1_METHOD_NOT_FOUND,
                           plw_core_join(peer->core, PLW_STR("Method not found: "), request.method),
                           PLW_STR("{\"pointer\":\"/method\"}"));
    else if (!is_first || accept_version(peer, text, id))
        run(peer, method, text, id, is_first);
}

static plw_status cancel(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    RPC_READ(stdio_v1_cancellation, asked);
    plw_raw id = spell(peer, &asked.params.id);
    const plw_call *request = peer->served.oldest;
    while (request && !plw_str_equal(request->caller, id))
        request = request->next;
    rpc_ticket ticket = request ? request->number : 0;
    if (request && peer->handlers->on_cancel && peer->handlers->on_cancel(peer, ticket))
        plw_rpc_fail(peer, ticket, STDIO_V1_REQUEST_CANCELLED, PLW_STR("Request cancelled"),
                     NO_DATA);
    return PLW_OK;
}

void plw_rpc_take_notification(rpc_peer *peer, plw_str text) {
    static const rpc_method own[] = {{"$/cancelRequest", cancel}, {0}};
    stdio_v1_notification notification;
    plw_error err;
    if (stdio_v1_notification_decode(&notification, text, &peer->core->scratch, &err) != PLW_OK) {
        plw_rpc_reject(peer, PLW_STR("null"), STDIO_V1_INVALID_REQUEST, "Invalid request", &err);
        return;
    }
    const rpc_method *method = find(own, notification.method);
    if (!method)
        method = find(peer->handlers->notifications, notification.method);
    if (method && peer->state == RPC_READY &&
        method->run(peer, &(rpc_message){.text = text}, &err) != PLW_OK)
        plw_rpc_reject(peer, PLW_STR(""), 0, "Invalid notification", &err);
}
