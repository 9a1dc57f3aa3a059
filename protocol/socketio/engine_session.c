/* One session's life: its opening, heartbeat, upgrade and end. */
#include "socketio/engine_private.h"

#include "socketio_v1.h"

#include <inttypes.h>
#include <stdlib.h>
#include <utlist.h>

/* How long a closed session's last packets wait to be polled. */
#define LINGER_MS 5000

static plw_str id_of(const eio_session *session) {
    return (plw_str){session->id, sizeof session->id};
}

void plw_eio_random_id(const plw_machine *core, char *id) {
    static const char digits[] = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ-_";
    core->config.random(id, EIO_ID_SIZE);
    for (size_t i = 0; i < EIO_ID_SIZE; i++)
        id[i] = digits[id[i] & 63];
}

void plw_eio_attach(eio_session *session, plw_link *slot, plw_link link) {
    eio_server *server = session->server;
    plw_map_remove(&server->by_link, PLW_KEY_OF(*slot));
    *slot = link;
    if (link)
        server->core->exhausted |= !plw_map_put(&server->by_link, PLW_KEY_OF(*slot), session);
}

static void close_link(eio_session *session, plw_link *slot, unsigned code) {
    if (*slot)
        plw_core_output(session->server->core,
                        (plw_output){.kind = PLW_OUTPUT_CLOSE, .link = *slot, .code = code});
    plw_eio_attach(session, slot, 0);
}

static void free_session(eio_session *session) {
    eio_server *server = session->server;
    plw_eio_attach(session, &session->socket, 0);
    plw_eio_empty_outbox(session);
    plw_map_remove(&server->by_id, id_of(session));
    plw_timer_cancel(&server->core->timers, &session->timer);
    plw_timer_cancel(&server->core->timers, &session->upgrade_timer);
    DL_DELETE(server->sessions, session);
    free(session);
}

static void beat(void *owner) {
    eio_session *session = owner;
    plw_machine *core = session->server->core;
    if (session->ended) {
        free_session(session);
    } else if (session->awaiting_pong) {
        plw_eio_drop(session, WEBSOCKET_GOING_AWAY, "no pong came");
    } else {
        session->awaiting_pong = true;
        plw_core_after(core, &session->timer, plw_core_scaled(core, SOCKETIO_V1_PING_TIMEOUT_MS));
        plw_eio_send(session, PLW_STR("2"), false);
    }
}

static void await_next_ping(eio_session *session) {
    plw_machine *core = session->server->core;
    session->awaiting_pong = false;
    plw_core_after(core, &session->timer, plw_core_scaled(core, SOCKETIO_V1_PING_INTERVAL_MS));
}

static void upgrade_timed_out(void *owner) {
    plw_eio_give_up_upgrade(owner);
}

static void send_opening(eio_session *session) {
    static const plw_str upgrade = PLW_STR_INIT("websocket");
    plw_machine *core = session->server->core;
    socketio_v1_open opening = {
        .sid = id_of(session),
        .upgrades = {&upgrade, session->socket ? 0 : 1},
        .pingInterval = (double)plw_core_scaled(core, SOCKETIO_V1_PING_INTERVAL_MS),
        .pingTimeout = (double)plw_core_scaled(core, SOCKETIO_V1_PING_TIMEOUT_MS),
        .has_maxPayload = true,
        .maxPayload = core->config.max_message};
    plw_raw json = PLW_JSON(core, socketio_v1_open, &opening);
    plw_eio_send(session, plw_core_join(core, PLW_STR("0"), json), false);
}

eio_session *plw_eio_open(eio_server *server, plw_link link, bool websocket) {
    eio_session *session = calloc(1, server->session_size);
    if (!session)
        return NULL;
    plw_eio_random_id(server->core, session->id);
    if (plw_map_get(&server->by_id, id_of(session)) ||
        !plw_map_put(&server->by_id, id_of(session), session)) {
        free(session);
        return NULL;
    }
    session->server = server;
    session->serial = ++server->opened;
    session->timer = (plw_timer){.fire = beat, .owner = session};
    session->upgrade_timer = (plw_timer){.fire = upgrade_timed_out, .owner = session};
    DL_APPEND(server->sessions, session);
    plw_eio_attach(session, websocket ? &session->socket : &session->poll, link);
    if (websocket)
        plw_core_output(server->core, (plw_output){.kind = PLW_OUTPUT_ACCEPT, .link = link});
    await_next_ping(session);
    server->on_open(session);
    send_opening(session);
    return session;
}

void plw_eio_send(eio_session *session, plw_str packet, bool binary) {
    if (session->ended)
        return;
    if (session->socket)
        plw_core_output(session->server->core,
                        (plw_output){.kind = binary ? PLW_OUTPUT_BINARY : PLW_OUTPUT_TEXT,
                                     .link = session->socket,
                                     .data = packet});
    else if (!plw_eio_queue(session, packet, binary))
        plw_eio_drop(session, WEBSOCKET_POLICY, "it does not fetch what it is sent");
}

void plw_eio_close(eio_session *session, unsigned close_code, const char *why) {
    plw_machine *core = session->server->core;
    if (session->ended)
        return;
    session->ended = true;
    plw_core_log(core, "session %" PRIu64 " ended: %s", session->serial, why);
    plw_eio_give_up_upgrade(session);
    bool polls = !session->socket && plw_eio_queue(session, PLW_STR("1"), false);
    close_link(session, &session->socket, close_code);
    /* The timer frees it, since callers up the stack may still look at it. */
    plw_core_after(core, &session->timer, polls ? LINGER_MS : 0);
    plw_eio_serve_poll(session);
    session->server->on_end(session);
}

void plw_eio_drop(eio_session *session, unsigned close_code, const char *why) {
    plw_eio_close(session, close_code, why);
    plw_core_after(session->server->core, &session->timer, 0);
}

void plw_eio_take_packet(eio_session *session, plw_str packet, bool binary) {
    int type = packet.size ? packet.data[0] : 0;
    if (session->ended)
        return;
    if (binary) {
        session->server->on_message(session, packet, true);
    } else if (type == EIO_MESSAGE) {
        session->server->on_message(session, (plw_str){packet.data + 1, packet.size - 1}, false);
    } else if (type == EIO_PONG) {
        if (session->awaiting_pong)
            await_next_ping(session);
    } else if (type == EIO_CLOSE) {
        /* The peer knows that it is over, so a held poll gets a noop and not a close. */
        if (session->poll)
            plw_eio_send(session, PLW_STR("6"), false);
        plw_eio_serve_poll(session);
        plw_eio_drop(session, WEBSOCKET_NORMAL, "the peer closed it");
    } else if (type != EIO_NOOP) {
        plw_eio_drop(session, WEBSOCKET_PROTOCOL_ERROR, "an Engine.IO packet that no client sends");
    }
}

void plw_eio_try_upgrade(eio_session *session, plw_link link) {
    plw_machine *core = session->server->core;
    plw_eio_attach(session, &session->candidate, link);
    plw_core_output(core, (plw_output){.kind = PLW_OUTPUT_ACCEPT, .link = link});
    plw_core_after(core, &session->upgrade_timer, SOCKETIO_V1_UPGRADE_TIMEOUT_MS);
}

void plw_eio_give_up_upgrade(eio_session *session) {
    session->probed = false;
    plw_timer_cancel(&session->server->core->timers, &session->upgrade_timer);
    close_link(session, &session->candidate, WEBSOCKET_PROTOCOL_ERROR);
}

void plw_eio_take_upgrade_packet(eio_session *session, const plw_input *input) {
    bool is_text = input->kind == PLW_INPUT_TEXT;
    if (is_text && plw_str_equal(input->data, PLW_STR("2probe"))) {
        plw_core_output(
            session->server->core,
            (plw_output){.kind = PLW_OUTPUT_TEXT, .link = input->link, .data = PLW_STR("3probe")});
        session->probed = true;
        plw_eio_serve_poll(session);
        return;
    }
    if (is_text && session->probed && plw_str_equal(input->data, PLW_STR("5"))) {
        plw_eio_attach(session, &session->candidate, 0);
        plw_eio_attach(session, &session->socket, input->link);
        plw_eio_empty_outbox(session);
    }
    plw_eio_give_up_upgrade(session);
}

void plw_eio_destroy(eio_server *server) {
    plw_map_free(&server->by_link);
    for (eio_session *session = server->sessions, *next; session; session = next) {
        next = session->next;
        if (!session->ended)
            server->on_end(session);
        free_session(session);
    }
    plw_map_free(&server->by_id);
}
