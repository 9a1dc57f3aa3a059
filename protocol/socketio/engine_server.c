/* Routes requests and messages to their sessions. */
#include "socketio/engine_private.h"

#include "common/target.h"
#include "socketio_v1.h"

void plw_eio_refuse(plw_machine *core, plw_link link, enum eio_refusal code) {
    static const char *const messages[] = {[EIO_UNKNOWN_TRANSPORT] = "Transport unknown",
                                           [EIO_UNKNOWN_SESSION] = "Session ID unknown",
                                           [EIO_WRONG_METHOD] = "Bad handshake method",
                                           [EIO_BAD_REQUEST] = "Bad request",
                                           [EIO_WRONG_VERSION] = "Unsupported protocol version"};
    socketio_v1_refusal refusal = {.code = code, .message = plw_str_from(messages[code])};
    plw_core_output(core, (plw_output){.kind = PLW_OUTPUT_RESPOND,
                                       .link = link,
                                       .data = PLW_JSON(core, socketio_v1_refusal, &refusal),
                                       .code = 400,
                                       .content_type = "application/json"});
}

static bool is(plw_str text, const char *word) {
    return plw_str_equal(text, plw_str_from(word));
}

static void open_session(eio_server *server, const plw_input *request) {
    plw_machine *core = server->core;
    if (!is(request->method, "GET"))
        plw_eio_refuse(core, request->link, EIO_WRONG_METHOD);
    else if (core->stopped)
        plw_eio_respond(core, request->link, 503, PLW_STR("The host is shutting down.\n"));
    else if (server->by_id.count >= core->config.max_peers ||
             !plw_eio_open(server, request->link, request->kind == PLW_INPUT_UPGRADE))
        plw_eio_respond(core, request->link, 429, PLW_STR("There are too many sessions.\n"));
}

static void continue_session(eio_session *session, const plw_input *request) {
    plw_machine *core = session->server->core;
    bool is_upgrade = request->kind == PLW_INPUT_UPGRADE;
    bool is_get = is(request->method, "GET");
    if (is_upgrade && (session->socket || session->candidate)) {
        /* Engine.IO wants a session's second WebSocket closed, and not refused. */
        plw_core_output(core, (plw_output){.kind = PLW_OUTPUT_ACCEPT, .link = request->link});
        plw_core_output(core, (plw_output){.kind = PLW_OUTPUT_CLOSE,
                                           .link = request->link,
                                           .code = WEBSOCKET_PROTOCOL_ERROR});
    } else if (session->socket || (is_upgrade && session->ended) ||
               (!is_get && !is(request->method, "POST"))) {
        plw_eio_refuse(core, request->link, EIO_BAD_REQUEST);
    } else if (is_upgrade) {
        plw_eio_try_upgrade(session, request->link);
    } else if (!is_get) {
        plw_eio_take_post(session, request);
    } else if (session->poll) {
        plw_eio_refuse(core, request->link, EIO_BAD_REQUEST);
        plw_eio_drop(session, WEBSOCKET_PROTOCOL_ERROR, "two polls at once");
    } else {
        plw_eio_attach(session, &session->poll, request->link);
        plw_eio_serve_poll(session);
    }
}

static void take_request(eio_server *server, const plw_input *request) {
    plw_machine *core = server->core;
    plw_str transport = plw_target_parameter(request->target, "transport");
    plw_str id = plw_target_parameter(request->target, "sid");
    eio_session *session = plw_map_get(&server->by_id, id);
    if (!is(plw_target_path(request->target), server->path))
        plw_eio_respond(core, request->link, 404,
                        plw_core_format(core, "Socket.IO is at %s\n", server->path));
    else if (!is(transport, "websocket") && !is(transport, "polling"))
        plw_eio_refuse(core, request->link, EIO_UNKNOWN_TRANSPORT);
    else if (!is(plw_target_parameter(request->target, "EIO"), "4"))
        plw_eio_refuse(core, request->link, EIO_WRONG_VERSION);
    else if (is(transport, "websocket") != (request->kind == PLW_INPUT_UPGRADE))
        plw_eio_refuse(core, request->link, EIO_BAD_REQUEST);
    else if (!id.size)
        open_session(server, request);
    else if (!session)
        plw_eio_refuse(core, request->link, EIO_UNKNOWN_SESSION);
    else
        continue_session(session, request);
}

static void lose_link(eio_session *session, plw_link link) {
    if (link == session->candidate) {
        plw_eio_give_up_upgrade(session);
        return;
    }
    plw_eio_attach(session, link == session->poll ? &session->poll : &session->socket, 0);
    plw_eio_drop(session, WEBSOCKET_GOING_AWAY, "the peer went away");
}

void plw_eio_receive(eio_server *server, const plw_input *input) {
    eio_session *session = plw_map_get(&server->by_link, PLW_KEY_OF(input->link));
    if (plw_core_is_request(input))
        take_request(server, input);
    else if (!session || input->kind == PLW_INPUT_OPENED || input->kind == PLW_INPUT_SENT)
        return;
    else if (input->kind == PLW_INPUT_CLOSED)
        lose_link(session, input->link);
    else if (input->link == session->candidate)
        plw_eio_take_upgrade_packet(session, input);
    else
        plw_eio_take_packet(session, input->data, input->kind == PLW_INPUT_BINARY);
}
