/* A plugin's life at the host, on either transport: its admission, timers and end. */
#include "hivesync/host.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

void plw_hivesync_refuse(host *self, plw_link link, unsigned status, const char *reason) {
    plw_core_output(
        &self->core,
        (plw_output){.kind = PLW_OUTPUT_RESPOND,
                     .link = link,
                     .code = status,
                     .content_type = "text/plain; charset=UTF-8",
                     .headers = status == 405 ? PLW_STR("Allow: GET, POST\r\n") : PLW_STR(""),
                     .data = plw_core_format(&self->core, "%s\n", reason)});
}

hivesync_v1_host_message plw_hivesync_status(const host *self, bool connected) {
    return (hivesync_v1_host_message){
        .kind = HIVESYNC_V1_HOST_MESSAGE_DESKTOP_STATUS,
        .as.desktop_status.payload = {.version = plw_str_from(self->program_version),
                                      .connected = connected,
                                      .has_last_preview_time = self->last_preview_time > 0,
                                      .last_preview_time = self->last_preview_time}};
}

#define PUT_ID(KIND, member)                                                                       \
    case HIVESYNC_V1_HOST_MESSAGE_##KIND:                                                          \
        message->as.member.has_request_id = id.data;                                               \
        message->as.member.request_id = id;                                                        \
        break

static void put_id(hivesync_v1_host_message *message, plw_str id) {
    switch (message->kind) {
        PUT_ID(HANDSHAKE, handshake);
        PUT_ID(PONG, pong);
        PUT_ID(PREVIEW_READY, preview_ready);
        PUT_ID(REFACTOR_APPLIED, refactor_applied);
        PUT_ID(REFACTOR_FAILED, refactor_failed);
        PUT_ID(ERROR, error);
    default:
        break;
    }
}

/* Its `data` is NULL if the message is invalid, which only the owner's can be. */
static plw_str encode(address to, hivesync_v1_host_message message) {
    plw_machine *core = &to.peer->host->core;
    plw_str text;
    plw_error err;
    put_id(&message, to.id);
    if (hivesync_v1_host_message_encode(&text, &message, &core->scratch, &err) == PLW_OK)
        return text;
    core->exhausted |= err.code == PLW_ERR_MEMORY;
    plw_core_log(core, "%s", plw_core_describe(core, "a reply was not sent", &err).data);
    return (plw_str){0};
}

static void send_text(address to, plw_str text, bool is_status) {
    if (text.data && to.peer->socket)
        plw_core_output(
            &to.peer->host->core,
            (plw_output){.kind = PLW_OUTPUT_TEXT, .link = to.peer->socket, .data = text});
    else if (text.data)
        plw_hivesync_http_send(to, text, is_status);
}

size_t plw_hivesync_send(address to, hivesync_v1_host_message message) {
    plw_str text = encode(to, message);
    send_text(to, text, message.kind == HIVESYNC_V1_HOST_MESSAGE_DESKTOP_STATUS);
    return text.size;
}

void plw_hivesync_forget(peer *gone) {
    host *self = gone->host;
    plw_core_log(&self->core, "plugin %" PRIu64 " is gone", gone->number);
    plw_hivesync_http_close(gone, (plw_str){0});
    plw_timer_cancel(&self->core.timers, &gone->status);
    plw_timer_cancel(&self->core.timers, &gone->silence);
    plw_map_remove(&self->peers_by_number, PLW_KEY_OF(gone->number));
    if (gone->socket)
        plw_map_remove(&self->peers_by_socket, PLW_KEY_OF(gone->socket));
    else
        plw_map_remove(&self->peers_by_name, (plw_str){gone->name, gone->name_size});
    DL_DELETE(self->peers, gone);
    free(gone);
}

void plw_hivesync_dismiss(address to, hivesync_v1_host_message last, unsigned code) {
    plw_str text = encode(to, last);
    if (to.peer->socket) {
        send_text(to, text, false);
        plw_core_output(
            &to.peer->host->core,
            (plw_output){.kind = PLW_OUTPUT_CLOSE, .link = to.peer->socket, .code = code});
    } else {
        plw_hivesync_http_close(to.peer, text);
    }
    plw_hivesync_forget(to.peer);
}

static void await_status(peer *to) {
    plw_machine *core = &to->host->core;
    plw_core_after(core, &to->status, plw_core_scaled(core, HIVESYNC_V1_STATUS_INTERVAL_MS));
}

static void on_status(void *owner) {
    peer *to = owner;
    await_status(to);
    if (to->mismatch == PLW_VERSION_AGREED)
        plw_hivesync_send((address){.peer = to}, plw_hivesync_status(to->host, true));
}

static void on_silence(void *owner) {
    peer *silent = owner;
    if (silent->poll) {
        plw_hivesync_heard(silent);
        return;
    }
    plw_core_log(&silent->host->core, "plugin %" PRIu64 " has been silent for too long",
                 silent->number);
    plw_hivesync_dismiss((address){.peer = silent}, plw_hivesync_status(silent->host, false),
                         WEBSOCKET_GOING_AWAY);
}

void plw_hivesync_heard(peer *from) {
    plw_machine *core = &from->host->core;
    plw_core_after(core, &from->silence, plw_core_scaled(core, HIVESYNC_V1_SILENCE_LIMIT_MS));
}

peer *plw_hivesync_admit(host *self, plw_link link, const plw_str *http_name) {
    plw_machine *core = &self->core;
    size_t name_size = http_name ? http_name->size : 0;
    if (self->peers_by_number.count >= core->config.max_peers) {
        plw_hivesync_refuse(self, link, 429, "There are too many plugins.");
        return NULL;
    }
    peer *added = plw_core_check(core, calloc(1, sizeof *added + name_size));
    if (!added)
        return NULL;
    *added = (peer){.host = self,
                    .number = ++self->last_peer,
                    .socket = http_name ? 0 : link,
                    .status = {.fire = on_status, .owner = added},
                    .silence = {.fire = on_silence, .owner = added},
                    .mismatch = PLW_VERSION_AGREED,
                    .name_size = name_size};
    if (name_size)
        memcpy(added->name, http_name->data, name_size);
    DL_APPEND(self->peers, added);
    if (!plw_map_put(&self->peers_by_number, PLW_KEY_OF(added->number), added) ||
        !(http_name ? plw_map_put(&self->peers_by_name, (plw_str){added->name, name_size}, added)
                    : plw_map_put(&self->peers_by_socket, PLW_KEY_OF(added->socket), added))) {
        core->exhausted = true;
        return NULL;
    }
    plw_core_log(core, "plugin %" PRIu64 " came over %s", added->number,
                 http_name ? "HTTP" : "WebSocket");
    await_status(added);
    plw_hivesync_heard(added);
    return added;
}
