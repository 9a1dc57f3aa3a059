/* The polling transport: packets joined in the bodies of HTTP requests and responses. */
#include "socketio/engine_private.h"

#include "common/base64.h"
#include "common/target.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#define SEPARATOR '\x1e'

/* python-engineio refuses a response of more packets than this. */
#define MOST_PACKETS_AT_ONCE 16
#define ENOUGH_BYTES 65536

typedef struct eio_waiting {
    struct eio_waiting *prev;
    struct eio_waiting *next;
    plw_str packet;
    bool binary;
} waiting;

void plw_eio_respond(plw_machine *core, plw_link link, unsigned status, plw_str text) {
    plw_core_output(core, (plw_output){.kind = PLW_OUTPUT_RESPOND,
                                       .link = link,
                                       .data = text,
                                       .code = status,
                                       .content_type = "text/plain; charset=UTF-8"});
}

static void serve_soon(void *owner) {
    plw_eio_serve_poll(owner);
}

bool plw_eio_queue(eio_session *session, plw_str packet, bool binary) {
    plw_machine *core = session->server->core;
    size_t size = sizeof(waiting) + packet.size;
    size_t own = session->outbox_bytes + size;
    waiting *added =
        own <= core->config.max_queued && plw_core_has_room(core, size, own) ? malloc(size) : NULL;
    if (!added)
        return false;
    *added = (waiting){.packet = {memcpy(added + 1, packet.data, packet.size), packet.size},
                       .binary = binary};
    DL_APPEND(session->outbox, added);
    session->outbox_bytes = own;
    core->held += size;
    /* At the end of this call, so that packets sent together travel together. */
    session->poll_timer.fire = serve_soon;
    session->poll_timer.owner = session;
    plw_core_after(core, &session->poll_timer, 0);
    return true;
}

static void drop_first(eio_session *session) {
    waiting *first = session->outbox;
    session->outbox_bytes -= sizeof *first + first->packet.size;
    session->server->core->held -= sizeof *first + first->packet.size;
    DL_DELETE(session->outbox, first);
    free(first);
}

void plw_eio_empty_outbox(eio_session *session) {
    plw_timer_cancel(&session->server->core->timers, &session->poll_timer);
    while (session->outbox) {
        if (session->socket)
            plw_eio_send(session, session->outbox->packet, session->outbox->binary);
        drop_first(session);
    }
}

static plw_str as_text(plw_machine *core, const waiting *next) {
    plw_str encoded = {0};
    if (!next->binary)
        return next->packet;
    core->exhausted |= plw_base64_encode(&encoded, next->packet, &core->scratch) != PLW_OK;
    return plw_core_join(core, PLW_STR("b"), encoded);
}

void plw_eio_serve_poll(eio_session *session) {
    plw_machine *core = session->server->core;
    if (!session->poll || (!session->outbox && !session->probed && !session->ended))
        return;
    /* An upgrading client waits for its poll to end, so each one ends at once, empty or not. */
    plw_str body = session->outbox ? PLW_STR("") : PLW_STR("6");
    for (size_t count = 0; session->outbox && count < MOST_PACKETS_AT_ONCE; count++) {
        if (body.size > ENOUGH_BYTES)
            break;
        if (count)
            body = plw_core_join(core, body, (plw_str){&(char){SEPARATOR}, 1});
        body = plw_core_join(core, body, as_text(core, session->outbox));
        drop_first(session);
    }
    plw_eio_respond(core, session->poll, 200, body);
    plw_eio_attach(session, &session->poll, 0);
    if (session->ended && !session->outbox)
        plw_core_after(core, &session->timer, 0);
}

static bool take_one(eio_session *session, plw_str packet) {
    plw_str bytes;
    if (packet.size && packet.data[0] >= EIO_OPEN && packet.data[0] <= EIO_NOOP) {
        plw_eio_take_packet(session, packet, false);
        return true;
    }
    if (!packet.size || packet.data[0] != 'b' ||
        plw_base64_decode(&bytes, (plw_str){packet.data + 1, packet.size - 1},
                          &session->server->core->scratch) != PLW_OK)
        return false;
    plw_eio_take_packet(session, bytes, true);
    return true;
}

void plw_eio_take_post(eio_session *session, const plw_input *request) {
    plw_machine *core = session->server->core;
    plw_str rest = request->data;
    bool sound = rest.size && plw_utf8_valid(rest);
    while (sound && rest.size)
        sound = take_one(session, plw_take_until(&rest, SEPARATOR));
    if (sound) {
        plw_eio_respond(core, request->link, 200, PLW_STR("ok"));
    } else {
        plw_eio_refuse(core, request->link, EIO_BAD_REQUEST);
        plw_eio_drop(session, WEBSOCKET_PROTOCOL_ERROR, "a malformed request body");
    }
}
