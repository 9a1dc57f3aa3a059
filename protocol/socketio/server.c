#include "socketio/server.h"

#include "socketio_v1.h"

static plw_machine *core_of(const sio_peer *peer) {
    return peer->session.server->core;
}

static const sio_server_handlers *handlers_of(const sio_peer *peer) {
    return ((const sio_server *)peer->session.server)->handlers;
}

void plw_sio_send(sio_peer *peer, const sio_packet *packet) {
    plw_eio_send(&peer->session, plw_sio_format(core_of(peer), packet), false);
    for (size_t i = 0; i < packet->attachment_count; i++)
        plw_eio_send(&peer->session, packet->attachments[i], true);
}

void plw_sio_admit(sio_peer *peer) {
    plw_machine *core = core_of(peer);
    char id[EIO_ID_SIZE];
    sio_packet packet = {.type = SIO_CONNECT};
    plw_eio_random_id(core, id);
    packet.payload =
        PLW_JSON(core, socketio_v1_connect, (&(socketio_v1_connect){.sid = {id, sizeof id}}));
    peer->joined = true;
    plw_timer_cancel(&core->timers, &peer->connect_timer);
    plw_sio_send(peer, &packet);
}

static void refuse_space(sio_peer *peer, plw_str space, plw_str reason) {
    plw_machine *core = core_of(peer);
    sio_packet packet = {.type = SIO_CONNECT_ERROR, .space = space};
    packet.payload =
        PLW_JSON(core, socketio_v1_connect_error, &(socketio_v1_connect_error){.message = reason});
    plw_sio_send(peer, &packet);
}

void plw_sio_refuse(sio_peer *peer, plw_str reason) {
    refuse_space(peer, PLW_STR(""), reason);
}

void plw_sio_dismiss(sio_peer *peer, const char *why) {
    plw_sio_send(peer, &(sio_packet){.type = SIO_DISCONNECT});
    plw_eio_close(&peer->session, WEBSOCKET_NORMAL, why);
}

static void connect_timed_out(void *owner) {
    plw_eio_drop(owner, WEBSOCKET_POLICY, "it did not connect in time");
}

static void await_connect(eio_session *session) {
    sio_peer *peer = (sio_peer *)session;
    plw_machine *core = core_of(peer);
    peer->connect_timer = (plw_timer){.fire = connect_timed_out, .owner = session};
    plw_core_after(core, &peer->connect_timer,
                   plw_core_scaled(core, SOCKETIO_V1_CONNECT_TIMEOUT_MS));
}

static void leave(sio_peer *peer) {
    if (peer->joined) {
        peer->joined = false;
        handlers_of(peer)->on_leave(peer);
    }
}

static void take_packet(sio_peer *peer, const sio_packet *packet) {
    bool inside = peer->joined && !packet->space.size;
    if (packet->type == SIO_CONNECT && packet->space.size) {
        refuse_space(peer, packet->space, PLW_STR("Invalid namespace"));
    } else if (packet->type == SIO_CONNECT && !inside) {
        handlers_of(peer)->on_connect(peer, packet->payload);
    } else if (packet->type == SIO_DISCONNECT && inside) {
        await_connect(&peer->session);
        leave(peer);
    } else if (packet->type == SIO_EVENT && inside) {
        handlers_of(peer)->on_event(peer, packet);
    } else if (packet->type == SIO_ACK && inside) {
        handlers_of(peer)->on_ack(peer, packet);
    } else if (packet->type != SIO_DISCONNECT) {
        plw_eio_drop(&peer->session, WEBSOCKET_PROTOCOL_ERROR, "a Socket.IO packet out of place");
    }
}

static void take_message(eio_session *session, plw_str data, bool binary) {
    sio_peer *peer = (sio_peer *)session;
    sio_outcome outcome = plw_sio_assemble(core_of(peer), &peer->assembler, data, binary);
    if (outcome.fault)
        plw_eio_drop(session, outcome.close_code, outcome.fault);
    else if (outcome.complete)
        take_packet(peer, &outcome.packet);
}

static void end_peer(eio_session *session) {
    sio_peer *peer = (sio_peer *)session;
    plw_timer_cancel(&core_of(peer)->timers, &peer->connect_timer);
    plw_sio_assembler_clear(&peer->assembler);
    leave(peer);
}

void plw_sio_server_init(sio_server *server, plw_machine *core, const char *path,
                         const sio_server_handlers *handlers) {
    *server = (sio_server){.engine = {.core = core,
                                      .path = path,
                                      .session_size = handlers->peer_size,
                                      .on_open = await_connect,
                                      .on_message = take_message,
                                      .on_end = end_peer},
                           .handlers = handlers};
}

void plw_sio_server_stop(sio_server *server) {
    for (eio_session *session = server->engine.sessions; session; session = session->next)
        plw_eio_close(session, WEBSOCKET_GOING_AWAY, "the host is shutting down");
}

void plw_sio_server_destroy(sio_server *server) {
    plw_eio_destroy(&server->engine);
}
