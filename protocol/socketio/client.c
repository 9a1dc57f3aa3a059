#include "socketio/client.h"

#include "socketio_v1.h"

#include <inttypes.h>

static void send_message(sio_client *client, plw_output_kind kind, plw_str data) {
    plw_core_output(client->core, (plw_output){.kind = kind, .link = client->link, .data = data});
}

bool plw_sio_client_send(sio_client *client, const sio_packet *packet) {
    plw_str text = plw_sio_format(client->core, packet);
    if (text.size > client->max_payload || !plw_sio_fits(packet, client->max_payload))
        return false;
    send_message(client, PLW_OUTPUT_TEXT, text);
    for (size_t i = 0; i < packet->attachment_count; i++)
        send_message(client, PLW_OUTPUT_BINARY, packet->attachments[i]);
    return true;
}

static void hang_up(sio_client *client, unsigned close_code) {
    bool was_joined = client->state == SIO_JOINED;
    plw_core_hang_up(client->core, &client->link, close_code);
    client->state = SIO_ENDED;
    plw_timer_cancel(&client->core->timers, &client->timer);
    plw_sio_assembler_clear(&client->assembler);
    if (was_joined)
        client->on_leave(client->core);
}

static void retry_later(sio_client *client, unsigned close_code, const char *why) {
    plw_ms pause = plw_backoff_next(&client->backoff, client->core);
    plw_core_log(client->core, "%s; trying again in %" PRIu64 " ms", why, pause);
    hang_up(client, close_code);
    client->state = SIO_PAUSING;
    plw_core_after(client->core, &client->timer, pause);
}

static void on_timer(void *owner) {
    sio_client *client = owner;
    plw_machine *core = client->core;
    if (client->state != SIO_PAUSING) {
        retry_later(client, WEBSOCKET_GOING_AWAY, "the host has gone silent");
        return;
    }
    client->state = SIO_OPENING;
    client->link = core->next_link++;
    plw_core_output(core, (plw_output){.kind = PLW_OUTPUT_CONNECT,
                                       .link = client->link,
                                       .data = plw_core_format(core, "%s?EIO=4&transport=websocket",
                                                               client->path),
                                       .code = client->port});
    plw_core_after(core, &client->timer, plw_core_scaled(core, SOCKETIO_V1_ATTEMPT_TIMEOUT_MS));
}

void plw_sio_client_start(sio_client *client) {
    client->timer = (plw_timer){.fire = on_timer, .owner = client};
    plw_core_after(client->core, &client->timer, 0);
}

static void take_opening(sio_client *client, plw_str json) {
    socketio_v1_open opening;
    if (socketio_v1_open_decode(&opening, json, &client->core->scratch, NULL) != PLW_OK) {
        retry_later(client, WEBSOCKET_PROTOCOL_ERROR, "the host's open packet is invalid");
        return;
    }
    double silence = opening.pingInterval + opening.pingTimeout;
    client->silence_allowed = silence < INT32_MAX ? (plw_ms)silence + 1 : INT32_MAX;
    client->max_payload = opening.has_maxPayload ? opening.maxPayload : UINT64_MAX;
    client->state = SIO_JOINING;
    plw_core_after(client->core, &client->timer, client->silence_allowed);
    send_message(
        client, PLW_OUTPUT_TEXT,
        plw_sio_format(client->core, &(sio_packet){.type = SIO_CONNECT, .payload = client->auth}));
}

static void take_packet(sio_client *client, const sio_packet *packet) {
    if (packet->space.size)
        return;
    if (packet->type == SIO_CONNECT && client->state == SIO_JOINING) {
        client->state = SIO_JOINED;
        client->backoff.attempts = 0;
        plw_core_after(client->core, &client->timer, client->silence_allowed);
        client->on_join(client->core);
    } else if (packet->type == SIO_EVENT && client->state == SIO_JOINED) {
        client->on_event(client->core, packet);
    } else if (packet->type == SIO_ACK && client->state == SIO_JOINED && client->on_ack) {
        client->on_ack(client->core, packet);
    } else if (packet->type == SIO_DISCONNECT || packet->type == SIO_CONNECT_ERROR) {
        plw_core_log(client->core, "the host %s this plugin, so it stays away",
                     packet->type == SIO_DISCONNECT ? "dismissed" : "refused");
        hang_up(client, WEBSOCKET_NORMAL);
    }
}

static void take_message(sio_client *client, plw_str data, bool binary) {
    sio_outcome outcome = plw_sio_assemble(client->core, &client->assembler, data, binary);
    if (outcome.fault)
        retry_later(client, outcome.close_code, outcome.fault);
    else if (outcome.complete)
        take_packet(client, &outcome.packet);
}

static void take_text(sio_client *client, plw_str text) {
    int type = text.size ? text.data[0] : 0;
    plw_str rest = text.size ? (plw_str){text.data + 1, text.size - 1} : text;
    if ((type == EIO_OPEN) != (client->state == SIO_OPENING)) {
        retry_later(client, WEBSOCKET_PROTOCOL_ERROR, "the open packet is not the host's first");
    } else if (type == EIO_OPEN) {
        take_opening(client, rest);
    } else if (type == EIO_PING) {
        /* Pings do not extend the wait for an answer to CONNECT. */
        if (client->state == SIO_JOINED)
            plw_core_after(client->core, &client->timer, client->silence_allowed);
        send_message(client, PLW_OUTPUT_TEXT, plw_core_join(client->core, PLW_STR("3"), rest));
    } else if (type == EIO_MESSAGE) {
        take_message(client, rest, false);
    } else if (type == EIO_CLOSE) {
        retry_later(client, WEBSOCKET_NORMAL, "the host closed the session");
    } else if (type != EIO_NOOP) {
        retry_later(client, WEBSOCKET_PROTOCOL_ERROR, "an Engine.IO packet that no host sends");
    }
}

void plw_sio_client_receive(sio_client *client, const plw_input *input) {
    if (!client->link || input->link != client->link)
        return;
    if (input->kind == PLW_INPUT_TEXT) {
        take_text(client, input->data);
    } else if (input->kind == PLW_INPUT_BINARY) {
        take_message(client, input->data, true);
    } else if (input->kind == PLW_INPUT_CLOSED) {
        client->link = 0;
        retry_later(client, 0,
                    client->state == SIO_OPENING ? "no host took the WebSocket"
                                                 : "the connection was lost");
    }
}

void plw_sio_client_stop(sio_client *client) {
    if (client->state == SIO_JOINED)
        plw_sio_client_send(client, &(sio_packet){.type = SIO_DISCONNECT});
    hang_up(client, WEBSOCKET_NORMAL);
}
