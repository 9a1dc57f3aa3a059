/* An accepted connection, until it closes or becomes a WebSocket. It serves one request at a time.
 */
#include "net/connection.h"
#include "net/handshake.h"
#include "net/request.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* For a request to arrive whole, counted from the last response, and for a response to leave. */
#define PATIENCE_MS 120000
/* Closing over unread input would reset the connection, and the peer might miss the response. */
#define LINGER_MS 1000
/* A polling session needs a connection each way, and one more while it upgrades. */
#define CONNECTIONS_PER_PEER 3
#define UPGRADE_REQUIRED                                                                           \
    "Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"

typedef struct http {
    connection base;
    uv_tcp_t tcp;
    uv_timer_t timer;
    uv_shutdown_t shutdown;
    int open_handles;
    plw_request request;
    plw_bytes unread; /* What arrived behind the current request. */
    size_t unsent;    /* The size of the response that is on its way. */
    enum {
        READING,
        AWAITING_MACHINE,
        RESPONDING,
        LINGERING,
        CLOSED
    } state;
    bool reuse;
    bool held;        /* The machine did not answer the request at once. */
    bool unconfirmed; /* The machine has not been told yet whether its response was sent. */
} http;

static void take_bytes(http *self, plw_str input);
static void refuse(http *self, unsigned status, const char *reason);

static void on_handle_closed(uv_handle_t *handle) {
    http *self = handle->data;
    if (--self->open_handles > 0)
        return;
    plw_request_clear(&self->request);
    plw_bytes_clear(&self->unread);
    free(self);
}

static void hang_up(http *self) {
    if (self->state == CLOSED)
        return;
    self->state = CLOSED;
    uv_close((uv_handle_t *)&self->tcp, on_handle_closed);
    uv_close((uv_handle_t *)&self->timer, on_handle_closed);
    plw_connection_remove(&self->base);
}

/* It may close the connection. */
static void recount(http *self) {
    if (self->state != CLOSED)
        plw_connection_hold(&self->base,
                            plw_request_size(&self->request) + self->unread.size + self->unsent);
}

static void on_timeout(uv_timer_t *timer) {
    http *self = timer->data;
    if (self->state == READING &&
        (self->request.message.start.size || self->request.message.line.size))
        refuse(self, 408, "The request did not arrive whole within 120 s.");
    else
        hang_up(self);
}

static void confirm(http *self) {
    self->unconfirmed = false;
    plw_connection_deliver(&self->base, (plw_input){.kind = PLW_INPUT_SENT});
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer) {
    http *self = stream->data;
    /* A reset can overtake the callback of a finished write, which the peer may have read. */
    if (size < 0 && self->unconfirmed && uv_stream_get_write_queue_size(stream) == 0)
        confirm(self);
    /* A peer that only closed its sending side still gets the response that is on its way. */
    if (size == UV_EOF && self->state == RESPONDING)
        uv_read_stop(stream);
    else if (size < 0)
        hang_up(self);
    else
        take_bytes(self, (plw_str){buffer->base, (size_t)size});
}

static void await_request(http *self) {
    plw_bytes unread = self->unread;
    self->unread = (plw_bytes){0};
    self->state = READING;
    plw_request_clear(&self->request);
    uv_timer_start(&self->timer, on_timeout, PATIENCE_MS, 0);
    uv_read_start((uv_stream_t *)&self->tcp, plw_lend_buffer, on_read);
    take_bytes(self, plw_bytes_str(&unread));
    plw_bytes_clear(&unread);
}

static void on_sent(uv_write_t *write, int status) {
    http *self = write->handle->data;
    bool ends_response = write->data != NULL;
    free(write);
    if (ends_response) {
        self->unsent = 0;
        recount(self);
    }
    if (status == 0 && ends_response && self->unconfirmed && self->state != CLOSED)
        confirm(self);
    if (status != 0) {
        hang_up(self);
    } else if (!ends_response || self->state == CLOSED) {
        return;
    } else if (self->reuse && !self->base.loop->stopping) {
        await_request(self);
    } else {
        self->state = LINGERING;
        uv_shutdown(&self->shutdown, (uv_stream_t *)&self->tcp, NULL);
        uv_read_start((uv_stream_t *)&self->tcp, plw_lend_buffer, on_read);
        uv_timer_start(&self->timer, on_timeout, LINGER_MS, 0);
    }
}

static void send_bytes(http *self, plw_str head, plw_str body, bool ends_response) {
    uv_write_t *write = malloc(sizeof *write + head.size + body.size);
    if (!write) {
        hang_up(self);
        return;
    }
    uv_buf_t buffer = {.base = (char *)(write + 1), .len = head.size + body.size};
    memcpy(buffer.base, head.data, head.size);
    memcpy(buffer.base + head.size, body.data, body.size);
    write->data = ends_response ? self : NULL;
    if (uv_write(write, (uv_stream_t *)&self->tcp, &buffer, 1, on_sent) != 0) {
        free(write);
        hang_up(self);
    } else if (ends_response) {
        self->unsent = buffer.len;
        recount(self);
    }
}

static const char *phrase(unsigned status) {
    static const struct {
        unsigned status;
        const char *phrase;
    } phrases[] = {{200, "OK"},
                   {204, "No Content"},
                   {400, "Bad Request"},
                   {403, "Forbidden"},
                   {404, "Not Found"},
                   {405, "Method Not Allowed"},
                   {408, "Request Timeout"},
                   {410, "Gone"},
                   {413, "Content Too Large"},
                   {414, "URI Too Long"},
                   {421, "Misdirected Request"},
                   {426, "Upgrade Required"},
                   {429, "Too Many Requests"},
                   {431, "Request Header Fields Too Large"},
                   {501, "Not Implemented"},
                   {503, "Service Unavailable"},
                   {505, "HTTP Version Not Supported"}};
    for (size_t i = 0; i < sizeof phrases / sizeof *phrases; i++)
        if (phrases[i].status == status)
            return phrases[i].phrase;
    return "";
}

/* The names are English, since no program of ours sets a locale. */
static const char *date_of(plw_loop *loop) {
    time_t now = time(NULL);
    struct tm parts;
    if (now != loop->dated && gmtime_r(&now, &parts))
        strftime(loop->date, sizeof loop->date, "%a, %d %b %Y %H:%M:%S GMT", &parts);
    loop->dated = now;
    return loop->date;
}

static void respond(http *self, const plw_output *wanted) {
    char content[256] = "";
    char head[2048];
    if (wanted->code != 204)
        snprintf(content, sizeof content, "Content-Type: %.128s\r\nContent-Length: %zu\r\n",
                 wanted->content_type, wanted->data.size);
    snprintf(head, sizeof head,
             "HTTP/1.1 %u %s\r\nDate: %s\r\n%sCache-Control: no-store\r\n"
             "X-Content-Type-Options: nosniff\r\n%.1024s%s\r\n",
             wanted->code, phrase(wanted->code), date_of(self->base.loop), content,
             wanted->headers.data, self->reuse ? "" : "Connection: close\r\n");
    self->state = RESPONDING;
    self->unconfirmed = true;
    uv_timer_start(&self->timer, on_timeout, PATIENCE_MS, 0);
    send_bytes(self, plw_str_from(head), self->request.message.is_head ? PLW_STR("") : wanted->data,
               true);
}

static void refuse(http *self, unsigned status, const char *reason) {
    char text[160];
    snprintf(text, sizeof text, "refused a request with %u: %s", status, reason);
    plw_loop_log(self->base.loop, text);
    snprintf(text, sizeof text, "%s\n", reason);
    self->reuse = false;
    bool is_head = self->request.message.is_head;
    plw_request_clear(&self->request);
    self->request.message.is_head = is_head;
    respond(self,
            &(plw_output){.code = status,
                          .content_type = "text/plain; charset=UTF-8",
                          .data = plw_str_from(text),
                          .headers = status == 426 ? PLW_STR(UPGRADE_REQUIRED) : PLW_STR("")});
}

static void hand_to_machine(http *self) {
    plw_header headers[PLW_MAX_HEADERS];
    self->state = AWAITING_MACHINE;
    self->reuse =
        plw_message_keeps_connection(&self->request.message) && !self->request.is_websocket;
    uv_timer_stop(&self->timer);
    self->held = false;
    plw_connection_deliver(&self->base, plw_request_input(&self->request, headers));
    self->held = true;
    plw_bytes_clear(&self->request.body);
}

static void keep_for_later(http *self, plw_str input) {
    if (!plw_bytes_add(&self->unread, input))
        hang_up(self);
    else if (self->unread.size > PLW_MAX_HTTP_HEAD)
        uv_read_stop((uv_stream_t *)&self->tcp);
}

static void take_bytes(http *self, plw_str input) {
    if (self->state == AWAITING_MACHINE || (self->state == RESPONDING && self->reuse))
        keep_for_later(self, input);
    while (self->state == READING && input.size) {
        request_state state = plw_request_feed(&self->request, &input);
        if (state == REQUEST_REFUSED) {
            refuse(self, self->request.message.status, self->request.message.fault);
        } else if (state == REQUEST_AWAITS_CONTINUE) {
            send_bytes(self, PLW_STR("HTTP/1.1 100 Continue\r\n\r\n"), PLW_STR(""), false);
        } else if (state == REQUEST_COMPLETE) {
            keep_for_later(self, input);
            if (self->state != CLOSED)
                hand_to_machine(self);
        }
    }
    recount(self);
}

static void become_websocket(http *self) {
    char answer[256];
    plw_handshake_lines lines = plw_handshake_accept(&self->request.message);
    snprintf(answer, sizeof answer, "HTTP/1.1 101 Switching Protocols\r\n%s\r\n", lines.text);
    self->state = CLOSED;
    uv_close((uv_handle_t *)&self->timer, on_handle_closed);
    int socket = plw_loop_take_socket(self->base.loop, &self->tcp, on_handle_closed);
    if (socket < 0) {
        plw_connection_remove(&self->base);
        return;
    }
    plw_connection_forget(&self->base);
    plw_websocket_adopt(self->base.loop, self->base.link, socket, plw_str_from(answer),
                        &self->unread);
}

/* The loop may not have come to this connection's end yet. The kernel would take a response all
 * the same, and it would count as sent. */
static bool peer_has_left(http *self) {
    char byte;
    ssize_t size = recv(plw_socket_of(&self->tcp), &byte, 1, MSG_PEEK);
    return size == 0 || (size < 0 && errno == ECONNRESET);
}

static void perform(connection *base, const plw_output *output) {
    http *self = (http *)base;
    if (self->state == AWAITING_MACHINE && self->held && peer_has_left(self))
        hang_up(self);
    else if (self->state == AWAITING_MACHINE && output->kind == PLW_OUTPUT_RESPOND)
        respond(self, output);
    else if (self->state == AWAITING_MACHINE && output->kind == PLW_OUTPUT_ACCEPT)
        become_websocket(self);
}

static void wind_up(connection *base, bool now) {
    http *self = (http *)base;
    if (now || self->state != RESPONDING)
        hang_up(self);
}

static void shed(connection *base) {
    http *self = (http *)base;
    if (self->state == READING)
        refuse(self, 429, "All peers together have too much waiting.");
    else
        hang_up(self);
}

void plw_http_accept(plw_loop *loop, uv_stream_t *listener) {
    static const connection_kind kind = {perform, wind_up, shed};
    const plw_config *limits = plw_machine_config(loop->machine);
    http *self = calloc(1, sizeof *self);
    if (!self) {
        plw_loop_pump(loop, PLW_ERR_MEMORY);
        return;
    }
    self->base = (connection){.kind = &kind, .loop = loop, .link = ++loop->last_link};
    uv_tcp_init(&loop->uv, &self->tcp);
    uv_timer_init(&loop->uv, &self->timer);
    self->tcp.data = self->timer.data = self;
    self->open_handles = 2;
    plw_request_init(&self->request, limits->max_message, loop->options.allowed_origins);
    if (uv_accept(listener, (uv_stream_t *)&self->tcp) != 0 || !plw_connection_add(&self->base)) {
        hang_up(self);
        return;
    }
    uv_tcp_nodelay(&self->tcp, 1);
    /* A look at whether the port is open has no owner any more, and is not worth a line of log. */
    if (peer_has_left(self))
        hang_up(self);
    else if (!plw_admits_client(loop, plw_socket_of(&self->tcp)))
        refuse(self, 403, "The host serves only programs of its own user.");
    else if (loop->by_link.count > limits->max_peers * CONNECTIONS_PER_PEER)
        refuse(self, 429, "There are too many connections.");
    else if (plw_socket_of(&self->tcp) >= loop->first_reserved)
        refuse(self, 429, "There are too many connections for the host's limit on open files.");
    else
        await_request(self);
}
