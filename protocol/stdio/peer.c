#include "stdio/private.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void plw_rpc_init(rpc_peer *peer, plw_machine *core, const rpc_handlers *handlers, bool is_host) {
    *peer = (rpc_peer){.core = core,
                       .handlers = handlers,
                       .is_host = is_host,
                       .calls = {.core = core, .on_timeout = plw_rpc_time_out, .next_number = 1},
                       .served = {.core = core, .next_number = 1}};
}

void plw_rpc_open(rpc_peer *peer, plw_link link) {
    peer->state = RPC_OPEN;
    peer->link = link;
}

void plw_rpc_close(rpc_peer *peer) {
    if (peer->state == RPC_CLOSED)
        return;
    plw_core_hang_up(peer->core, &peer->link, 0);
    peer->state = RPC_CLOSED;
    plw_frames_clear(&peer->frames);
    plw_calls_clear(&peer->served);
    plw_rpc_end_calls(peer);
}

void plw_rpc_destroy(rpc_peer *peer) {
    plw_frames_clear(&peer->frames);
    plw_calls_clear(&peer->served);
    plw_calls_clear(&peer->calls);
}

bool plw_rpc_send(rpc_peer *peer, const plw_str *parts, size_t count) {
    plw_machine *core = peer->core;
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += parts[i].size;
    if (size > PLW_DEFAULT_MAX_SIZE && size > core->config.max_message)
        return false;
    plw_str head = plw_core_format(core, "Content-Length: %zu\r\n\r\n", size);
    char *text = plw_core_check(core, plw_arena_alloc(&core->scratch, head.size + size));
    if (!text)
        return false;
    memcpy(text, head.data, head.size);
    size = head.size;
    for (size_t i = 0; i < count; size += parts[i++].size)
        memcpy(text + size, parts[i].data, parts[i].size);
    plw_core_output(
        core, (plw_output){.kind = PLW_OUTPUT_BYTES, .link = peer->link, .data = {text, size}});
    return true;
}

/* A pointer is made of the other side's names, which must not command a terminal. */
static const char *describe_for_log(plw_machine *core, const char *what, plw_error err) {
    for (char *at = err.pointer; *at; at++)
        if (*at < ' ' || *at > '~')
            *at = '?';
    return plw_core_describe(core, what, &err).data;
}

void plw_rpc_reject(rpc_peer *peer, plw_raw id, int code, const char *what, const plw_error *err) {
    plw_machine *core = peer->core;
    plw_raw data;
    stdio_v1_error_data place = {.has_pointer = true, .pointer = plw_str_from(err->pointer)};
    if (id.size && stdio_v1_error_data_encode(&data, &place, &core->scratch, NULL) == PLW_OK)
        plw_rpc_send_error(peer, id, code, plw_core_describe(core, what, err), data);
    if (peer->handlers->on_fault)
        peer->handlers->on_fault(peer, describe_for_log(core, what, *err));
    else
        plw_core_log(core, "%s: %s", what, err->reason);
}

plw_agreement plw_rpc_agree(rpc_peer *peer, plw_str offered) {
    plw_version own = {0};
    plw_version_read(&own, plw_str_from(peer->handlers->version));
    plw_agreement agreement = plw_version_agree(&peer->agreed, own, offered);
    if (agreement == PLW_VERSION_AGREED) {
        peer->state = RPC_READY;
        if (peer->handlers->on_agreed)
            peer->handlers->on_agreed(peer);
    } else if (agreement != PLW_VERSION_MALFORMED) {
        peer->state = RPC_OTHER_MAJOR;
    }
    return agreement;
}

plw_str plw_rpc_describe_mismatch(rpc_peer *peer, plw_str offered) {
    plw_version own = {0};
    plw_version other = {0};
    plw_version_read(&own, plw_str_from(peer->handlers->version));
    plw_version_read(&other, offered);
    plw_version host = peer->is_host ? own : other;
    plw_version plugin = peer->is_host ? other : own;
    return plw_core_format(peer->core,
                           "the host speaks version %" PRIu32 ".%" PRIu32 " and the plugin %" PRIu32
                           ".%" PRIu32 "; update the %s",
                           host.major, host.minor, plugin.major, plugin.minor,
                           host.major < plugin.major ? "host" : "plugin");
}

static void take_message(rpc_peer *peer, plw_str text) {
    stdio_v1_outline outline;
    plw_error err;
    plw_status status = stdio_v1_outline_decode(&outline, text, &peer->core->scratch, &err);
    if (status == PLW_ERR_MEMORY)
        peer->core->exhausted = true;
    else if (status == PLW_ERR_SYNTAX)
        plw_rpc_reject(peer, PLW_STR("null"), STDIO_V1_PARSE_ERROR, "Parse error", &err);
    else if (status != PLW_OK)
        plw_rpc_reject(peer, PLW_STR("null"), STDIO_V1_INVALID_REQUEST, "Invalid request", &err);
    else if (outline.has_method && outline.has_id)
        plw_rpc_take_request(peer, text, outline.id);
    else if (outline.has_method)
        plw_rpc_take_notification(peer, text);
    /* An error in reply to a response could go back and forth for ever. */
    else if (!plw_rpc_take_response(peer, text, &outline) && !outline.has_result &&
             !outline.has_error)
        plw_rpc_reject(peer, PLW_STR("null"), STDIO_V1_INVALID_REQUEST, "Invalid request",
                       &(plw_error){.reason = "the message has no method, result or error"});
}

static void take_bytes(rpc_peer *peer, plw_str bytes) {
    for (plw_link link = peer->link; peer->link == link && !peer->core->exhausted;) {
        frame found = plw_frames_next(&peer->frames, &bytes, peer->core->config.max_message);
        if (found.kind == FRAME_NONE)
            break;
        if (found.kind == FRAME_NO_MEMORY)
            peer->core->exhausted = true;
        else if (found.kind == FRAME_BODY)
            take_message(peer, found.text);
        else
            plw_rpc_reject(peer, PLW_STR("null"),
                           found.kind == FRAME_NOISE ? STDIO_V1_PARSE_ERROR
                                                     : STDIO_V1_INVALID_REQUEST,
                           "Bad frame", &(plw_error){.reason = found.text.data});
        free(found.owned);
    }
}

bool plw_rpc_receive(rpc_peer *peer, const plw_input *input) {
    if (peer->state == RPC_CLOSED || input->link != peer->link)
        return false;
    if (input->kind == PLW_INPUT_BYTES) {
        take_bytes(peer, input->data);
    } else if (input->kind == PLW_INPUT_CLOSED) {
        plw_rpc_close(peer);
        peer->handlers->on_gone(peer);
    }
    return true;
}
