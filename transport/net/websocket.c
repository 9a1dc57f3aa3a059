/* The only file that knows libwebsockets. Its header clashes with llhttp's. */
#include "net/bytes.h"
#include "net/connection.h"
#include "net/glance.h"

#include "plugwire/internal/text.h"

#include <libwebsockets.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <utlist.h>

/* For the peer to confirm a close. */
#define CONFIRMATION_MS 2000
#define WATCH_MS 100
#define READ_CHUNK 32768
#define WRITE_CHUNK (256 * 1024)
#define CLOSE_TRY_AGAIN_LATER 1013
#define MASK_BIT 0x80

typedef struct websockets {
    struct lws_context *context;
    struct lws_vhost *vhost;
    void *uv_loop;
    /* A wsi may outlive its connection, so it holds a ticket and not a pointer. */
    plw_map by_ticket;
    uintptr_t last_ticket;
    struct websocket *adopting;
} websockets;

typedef struct outgoing {
    struct outgoing *prev;
    struct outgoing *next;
    size_t size;
    bool binary;
    unsigned char bytes[]; /* LWS_PRE for the frame's header, then the message. */
} outgoing;

typedef struct websocket {
    connection base;
    uintptr_t ticket;
    struct lws *wsi;
    uv_timer_t timer;
    plw_bytes incoming;
    outgoing *queue;
    size_t queued_bytes;
    size_t last_size;   /* Of the message of which libwebsockets may still have a part. */
    plw_glance *glance; /* At a client's first frame. */
    char early[2];      /* The start of that frame, as far as it came with the handshake. */
    size_t early_size;
    unsigned close_code; /* 0 until it is to be closed. */
    plw_ms close_deadline;
    bool established;
    bool receiving; /* What is queued meanwhile is written as soon as that ends. */
    bool close_sent;
    bool finished;
} websocket;

static void drop_first(websocket *self) {
    outgoing *first = self->queue;
    self->queued_bytes -= sizeof *first + first->size;
    DL_DELETE(self->queue, first);
    free(first);
}

static void on_timer_closed(uv_handle_t *timer) {
    websocket *self = timer->data;
    while (self->queue)
        drop_first(self);
    plw_bytes_clear(&self->incoming);
    free(self);
}

static void finish(websocket *self) {
    if (self->finished)
        return;
    self->finished = true;
    plw_glance_cancel(&self->glance);
    plw_map_remove(&self->base.loop->websockets->by_ticket, PLW_KEY_OF(self->ticket));
    uv_close((uv_handle_t *)&self->timer, on_timer_closed);
    plw_connection_remove(&self->base);
}

/* Only a libuv callback of our own may do this. With a reason set it starts the closing handshake;
 * otherwise, and the second time, it ends the connection. */
static void close_in_library(websocket *self) {
    struct lws_context *context = self->base.loop->websockets->context;
    lws_set_timeout(self->wsi, PENDING_TIMEOUT_USER_OK, LWS_TO_KILL_SYNC);
    lws_cancel_service(context);
}

static void cut_off(websocket *self) {
    /* With output of its own left, libwebsockets would wait for the peer once more. */
    if (self->established && lws_partial_buffered(self->wsi))
        shutdown(lws_get_socket_fd(self->wsi), SHUT_RDWR);
    close_in_library(self);
    finish(self);
}

static void on_unconfirmed(uv_timer_t *timer) {
    websocket *self = timer->data;
    plw_loop *loop = self->base.loop;
    int socket = plw_loop_duplicate(loop, lws_get_socket_fd(self->wsi));
    if (socket >= 0)
        plw_linger(loop, socket);
    cut_off(self);
}

static bool has_backlog(const websocket *self) {
    return self->queue || (self->established && lws_partial_buffered(self->wsi));
}

/* It may begin to close the connection. */
static void recount(websocket *self) {
    if (self->finished)
        return;
    if (self->last_size && !lws_partial_buffered(self->wsi))
        self->last_size = 0;
    plw_connection_hold(&self->base, self->incoming.size + self->queued_bytes + self->last_size);
}

static void resume_reading(websocket *self) {
    plw_glance_cancel(&self->glance);
    lws_rx_flow_control(self->wsi, 1);
}

static bool peer_has_left(const websocket *self) {
    char byte;
    return self->established &&
           recv(lws_get_socket_fd(self->wsi), &byte, 1, MSG_PEEK | MSG_DONTWAIT) == 0;
}

/* Runs while output is backed up or a close is due. If the peer closes its side meanwhile,
 * libwebsockets 4.1 tells nobody, and spins until its output has gone. */
static void watch(uv_timer_t *timer) {
    websocket *self = timer->data;
    bool backlog = has_backlog(self);
    recount(self);
    if (self->close_code && self->glance)
        resume_reading(self);
    if (self->close_code && self->established && !backlog) {
        self->close_sent = true;
        lws_close_reason(self->wsi, (enum lws_close_status)self->close_code, NULL, 0);
        uv_timer_start(timer, on_unconfirmed, CONFIRMATION_MS, 0);
        close_in_library(self);
    } else if (self->close_code && uv_now(timer->loop) >= self->close_deadline) {
        cut_off(self);
    } else if (backlog && peer_has_left(self)) {
        plw_loop_log(self->base.loop, "a peer left without reading what it was sent");
        cut_off(self);
    } else if (backlog || self->close_code) {
        uv_timer_start(timer, watch, WATCH_MS, 0);
    }
}

/* `patience` is for what is still to be sent. */
static void begin_closing(websocket *self, unsigned code, plw_ms patience) {
    if (self->close_code || self->finished)
        return;
    self->close_code = code;
    self->close_deadline = uv_now(self->timer.loop) + (self->established ? patience : 0);
    plw_bytes_clear(&self->incoming);
    uv_timer_start(&self->timer, watch, 0, 0);
}

static void give_up(websocket *self, unsigned code, const char *why) {
    plw_loop_log(self->base.loop, why);
    begin_closing(self, code, code == LWS_CLOSE_STATUS_POLICY_VIOLATION ? 0 : CONFIRMATION_MS);
}

static void shed(connection *base) {
    websocket *self = (websocket *)base;
    while (self->queue)
        drop_first(self);
    self->last_size = 0;
    begin_closing(self, CLOSE_TRY_AGAIN_LATER, 0);
    self->close_deadline = 0;
}

static void judge_first_frame(websocket *self, plw_str start) {
    if (start.size == sizeof self->early && !(start.data[1] & MASK_BIT))
        give_up(self, LWS_CLOSE_STATUS_PROTOCOL_ERR,
                "dropped a peer that does not mask its frames");
}

static void on_glance(void *user, plw_str start) {
    judge_first_frame(user, start);
    resume_reading(user);
}

/* libwebsockets takes unmasked frames, and does not tell. The first frame is the only one that we
 * can see before it does, and a client that does not mask shows it there. */
static void check_masking(websocket *self) {
    if (self->early_size) {
        judge_first_frame(self, (plw_str){self->early, self->early_size});
        return;
    }
    self->glance = plw_glance_begin(self->base.loop, lws_get_socket_fd(self->wsi), on_glance, self);
    if (self->glance)
        lws_rx_flow_control(self->wsi, 0);
}

static void enqueue(websocket *self, const plw_output *output) {
    size_t limit = plw_machine_config(self->base.loop->machine)->max_queued;
    size_t size = sizeof(outgoing) + output->data.size;
    outgoing *added = self->queued_bytes + size <= limit ? malloc(size + LWS_PRE) : NULL;
    if (!added) {
        give_up(self, LWS_CLOSE_STATUS_POLICY_VIOLATION, "dropped a peer that does not read");
        return;
    }
    added->size = output->data.size;
    added->binary = output->kind == PLW_OUTPUT_BINARY;
    memcpy(added->bytes + LWS_PRE, output->data.data, added->size);
    DL_APPEND(self->queue, added);
    self->queued_bytes += size;
    if (self->established && !self->receiving)
        lws_callback_on_writable(self->wsi);
    recount(self);
}

static void perform(connection *base, const plw_output *output) {
    websocket *self = (websocket *)base;
    if (output->kind == PLW_OUTPUT_CLOSE)
        begin_closing(self, output->code, PLW_CATCH_UP_MS);
    else if ((output->kind == PLW_OUTPUT_TEXT || output->kind == PLW_OUTPUT_BINARY) &&
             !self->close_code)
        enqueue(self, output);
}

static void wind_up(connection *base, bool now) {
    if (now)
        finish((websocket *)base);
    else
        begin_closing((websocket *)base, LWS_CLOSE_STATUS_GOINGAWAY, PLW_CATCH_UP_MS);
}

/* libwebsockets keeps what the kernel did not take, and calls again only once that is out. */
static int on_writable(websocket *self) {
    if (!self->queue && self->close_code && !self->close_sent)
        uv_timer_start(&self->timer, watch, 0, 0);
    if (!self->queue || self->close_sent)
        return 0;
    do {
        outgoing *first = self->queue;
        if (lws_write(self->wsi, first->bytes + LWS_PRE, first->size,
                      first->binary ? LWS_WRITE_BINARY : LWS_WRITE_TEXT) < 0)
            return -1;
        self->last_size = first->size;
        drop_first(self);
    } while (self->queue && !lws_send_pipe_choked(self->wsi));
    recount(self);
    if (self->queue || self->close_code)
        lws_callback_on_writable(self->wsi);
    if (has_backlog(self) && !uv_is_active((uv_handle_t *)&self->timer))
        uv_timer_start(&self->timer, watch, WATCH_MS, 0);
    return 0;
}

/* libwebsockets has no limit of its own on a message's size. */
static void on_receive(websocket *self, plw_str part) {
    size_t limit = plw_machine_config(self->base.loop->machine)->max_message;
    size_t announced = lws_remaining_packet_payload(self->wsi);
    bool last = lws_is_final_fragment(self->wsi) && announced == 0;
    plw_bytes whole = {0};
    if (self->close_code)
        return;
    if (announced > limit || self->incoming.size + part.size + announced > limit ||
        ((self->incoming.size || !last) && !plw_bytes_add(&self->incoming, part))) {
        give_up(self, LWS_CLOSE_STATUS_MESSAGE_TOO_LARGE,
                "a message is larger than the size limit");
        return;
    }
    if (last) {
        whole = self->incoming;
        self->incoming = (plw_bytes){0};
    }
    recount(self);
    if (!last)
        return;
    plw_input input = {.kind = lws_frame_is_binary(self->wsi) ? PLW_INPUT_BINARY : PLW_INPUT_TEXT,
                       .data = whole.size || !part.size ? plw_bytes_str(&whole) : part};
    /* libwebsockets could check this, but byte by byte, which costs more than decoding. */
    if (input.kind == PLW_INPUT_TEXT && !plw_utf8_valid(input.data))
        give_up(self, LWS_CLOSE_STATUS_INVALID_PAYLOAD, "a text message is not UTF-8");
    else
        plw_connection_deliver(&self->base, input);
    plw_bytes_clear(&whole);
}

/* Waiting to be called as writable would cost a reply two system calls and a turn of the loop. */
static int receive_and_reply(websocket *self, plw_str part) {
    bool was_idle = self->established && !has_backlog(self);
    self->receiving = was_idle;
    on_receive(self, part);
    self->receiving = false;
    return was_idle && self->queue && !self->finished ? on_writable(self) : 0;
}

/* libwebsockets would echo the reason, whatever it holds. */
static int on_close_frame(const char *payload, size_t size) {
    size_t code = sizeof(uint16_t);
    return size <= code || plw_utf8_valid((plw_str){payload + code, size - code}) ? 0 : -1;
}

static websocket *owner_of(struct lws *wsi, enum lws_callback_reasons reason) {
    websockets *all = wsi ? lws_context_user(lws_get_context(wsi)) : NULL;
    if (!all)
        return NULL;
    if (reason == LWS_CALLBACK_SERVER_NEW_CLIENT_INSTANTIATED && all->adopting) {
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the ticket is never dereferenced. */
        lws_set_opaque_user_data(wsi, (void *)all->adopting->ticket);
        all->adopting = NULL;
    }
    uintptr_t ticket = (uintptr_t)lws_get_opaque_user_data(wsi);
    websocket *self = plw_map_get(&all->by_ticket, PLW_KEY_OF(ticket));
    if (self)
        self->wsi = wsi;
    return self;
}

static int on_lws(struct lws *wsi, enum lws_callback_reasons reason, void *user, void *in,
                  size_t size) {
    websocket *self = owner_of(wsi, reason);
    (void)user;
    if (!self)
        return 0;
    switch (reason) {
    case LWS_CALLBACK_CLIENT_APPEND_HANDSHAKE_HEADER:
        return plw_loop_trusts_server(self->base.loop, lws_get_socket_fd(wsi)) ? 0 : -1;
    case LWS_CALLBACK_ESTABLISHED:
    case LWS_CALLBACK_CLIENT_ESTABLISHED:
        self->established = true;
        lws_callback_on_writable(wsi);
        if (reason == LWS_CALLBACK_CLIENT_ESTABLISHED)
            plw_connection_deliver(&self->base, (plw_input){.kind = PLW_INPUT_OPENED});
        else
            check_masking(self);
        return 0;
    case LWS_CALLBACK_RECEIVE:
    case LWS_CALLBACK_CLIENT_RECEIVE:
        return receive_and_reply(self, (plw_str){in, size});
    case LWS_CALLBACK_WS_PEER_INITIATED_CLOSE:
        return on_close_frame(in, size);
    case LWS_CALLBACK_SERVER_WRITEABLE:
    case LWS_CALLBACK_CLIENT_WRITEABLE:
        return on_writable(self);
    case LWS_CALLBACK_CLIENT_CONNECTION_ERROR:
        self->base.refusal_status = lws_http_client_http_response(wsi);
        finish(self);
        return 0;
    case LWS_CALLBACK_CLOSED:
    case LWS_CALLBACK_CLIENT_CLOSED:
    case LWS_CALLBACK_CLOSED_CLIENT_HTTP: /* All that a timed-out handshake gets. */
    case LWS_CALLBACK_WSI_DESTROY:
        finish(self);
        return 0;
    default:
        return 0;
    }
}

static websocket *new_websocket(plw_loop *loop, plw_link link) {
    static const connection_kind kind = {perform, wind_up, shed};
    websocket *self = calloc(1, sizeof *self);
    if (self) {
        self->base = (connection){.kind = &kind, .loop = loop, .link = link};
        self->ticket = ++loop->websockets->last_ticket;
        uv_timer_init(&loop->uv, &self->timer);
        self->timer.data = self;
        if (plw_map_put(&loop->websockets->by_ticket, PLW_KEY_OF(self->ticket), self) &&
            plw_connection_add(&self->base))
            return self;
        finish(self);
    }
    plw_loop_pump(loop, PLW_ERR_MEMORY);
    return NULL;
}

void plw_websocket_adopt(plw_loop *loop, plw_link link, int socket, plw_str key, plw_str early) {
    /* The real head has been judged already. A minimal one spares libwebsockets long headers, odd
     * paths and unknown subprotocols, all of which it would refuse. */
    plw_bytes head = {0};
    bool ready =
        plw_bytes_add(&head, PLW_STR("GET / HTTP/1.1\r\nHost: localhost\r\n"
                                     "Connection: Upgrade\r\nUpgrade: websocket\r\n"
                                     "Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: ")) &&
        plw_bytes_add(&head, key) && plw_bytes_add(&head, PLW_STR("\r\n\r\n")) &&
        plw_bytes_add(&head, early);
    websocket *self = ready ? new_websocket(loop, link) : NULL;
    loop->websockets->adopting = self;
    for (size_t i = 0; self && i < early.size && i < sizeof self->early; i++)
        self->early[self->early_size++] = early.data[i];
    if (!self)
        close(socket);
    else if (!lws_adopt_socket_vhost_readbuf(loop->websockets->vhost, socket, head.data, head.size))
        finish(self);
    loop->websockets->adopting = NULL;
    plw_bytes_clear(&head);
}

void plw_websocket_connect(plw_loop *loop, const plw_output *wanted) {
    char host[32];
    websocket *self = new_websocket(loop, wanted->link);
    if (!self)
        return;
    snprintf(host, sizeof host, "127.0.0.1:%u", wanted->code);
    struct lws_client_connect_info info = {
        .context = loop->websockets->context,
        .vhost = loop->websockets->vhost,
        .address = "127.0.0.1",
        .port = (int)wanted->code,
        .path = wanted->data.data,
        .host = host,
        .local_protocol_name = "plugwire",
        .ssl_connection = LCCSCF_HTTP_NO_FOLLOW_REDIRECT,
        /* NOLINTNEXTLINE(performance-no-int-to-ptr): the ticket is never dereferenced. */
        .opaque_user_data = (void *)self->ticket};
    self->wsi = lws_client_connect_via_info(&info);
    if (!self->wsi)
        finish(self);
    lws_cancel_service(loop->websockets->context);
}

bool plw_websockets_start(plw_loop *loop) {
    static const struct lws_protocols protocols[] = {{.name = "plugwire",
                                                      .callback = on_lws,
                                                      .rx_buffer_size = READ_CHUNK,
                                                      .tx_packet_size = WRITE_CHUNK},
                                                     {0}};
    websockets *all = loop->websockets = calloc(1, sizeof *all);
    if (!all)
        return false;
    all->uv_loop = &loop->uv;
    struct lws_context_creation_info info = {
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .protocols = protocols,
        .options = LWS_SERVER_OPTION_LIBUV | LWS_SERVER_OPTION_EXPLICIT_VHOSTS |
                   LWS_SERVER_OPTION_UV_NO_SIGSEGV_SIGFPE_SPIN,
        .pt_serv_buf_size = READ_CHUNK,
        .max_http_header_data = READ_CHUNK,
        .foreign_loops = &all->uv_loop,
        /* Otherwise even loopback connections go to $http_proxy. */
        .http_proxy_address = "",
        .user = all};
    lws_set_log_level(0, NULL);
    all->context = lws_create_context(&info);
    all->vhost = all->context ? lws_create_vhost(all->context, &info) : NULL;
    return all->vhost;
}

void plw_websockets_stop(plw_loop *loop, bool after_last_run) {
    websockets *all = loop->websockets;
    /* On a foreign loop the first call only starts closing the handles; the second frees. */
    if (all && all->context)
        lws_context_destroy(all->context);
    if (all && after_last_run) {
        plw_map_free(&all->by_ticket);
        free(all);
    }
}
