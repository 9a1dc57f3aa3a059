/* A connection that a machine opens for HTTP requests, one at a time, or for a WebSocket handshake.
 * Time-outs are the machine's business, since only it knows how long a poll may be held. */
#include "net/connection.h"
#include "net/handshake.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct http_client {
    connection base;
    uv_tcp_t tcp;
    uv_connect_t connecting;
    plw_message response;
    plw_bytes unsent; /* The first request, until it is known who listens. */
    plw_bytes body;
    char key[PLW_HANDSHAKE_KEY_SIZE + 1]; /* Of a handshake; otherwise empty. */
    unsigned port;
    bool is_trusted;
    bool awaiting; /* A request is out. */
    bool streamed;
    bool closed;
} http_client;

static void on_closed(uv_handle_t *handle) {
    http_client *self = handle->data;
    plw_message_clear(&self->response);
    plw_bytes_clear(&self->unsent);
    plw_bytes_clear(&self->body);
    free(self);
}

static void hang_up(http_client *self) {
    if (self->closed)
        return;
    self->closed = true;
    uv_close((uv_handle_t *)&self->tcp, on_closed);
    plw_connection_remove(&self->base);
}

static void deliver(http_client *self, plw_input_kind kind, plw_str data) {
    plw_connection_deliver(&self->base,
                           (plw_input){.kind = kind, .data = data, .code = self->response.status});
}

static void await_response(http_client *self) {
    plw_message_clear(&self->response);
    self->response.is_response = self->awaiting = true;
}

static void become_websocket(http_client *self, plw_str early) {
    plw_loop *loop = self->base.loop;
    if (!plw_handshake_is_accepted(&self->response, self->key)) {
        plw_loop_log(loop, "the host's answer to the WebSocket handshake is malformed");
        hang_up(self);
        return;
    }
    self->closed = true;
    int socket = plw_loop_take_socket(loop, &self->tcp, on_closed);
    if (socket < 0) {
        plw_connection_remove(&self->base);
        return;
    }
    plw_connection_forget(&self->base);
    if (!plw_bytes_add(&self->body, early))
        plw_loop_pump(loop, PLW_ERR_MEMORY);
    plw_websocket_adopt(loop, self->base.link, socket, PLW_STR(""), &self->body);
}

static void take_head(http_client *self, plw_str rest) {
    unsigned status = self->response.status;
    if (status / 100 == 1 && status != 101) {
        await_response(self);
    } else if (status == 101 && self->key[0]) {
        become_websocket(self, rest);
    } else if (status == 101 || self->key[0]) {
        self->base.refusal_status = self->key[0] ? status : 0;
        hang_up(self);
    } else if (self->streamed) {
        deliver(self, PLW_INPUT_RESPONSE, PLW_STR(""));
    }
}

static void take_piece(http_client *self, plw_str piece) {
    plw_loop *loop = self->base.loop;
    if (self->streamed) {
        deliver(self, PLW_INPUT_BYTES, piece);
    } else if (piece.size > plw_machine_config(loop->machine)->max_message - self->body.size ||
               !plw_bytes_add(&self->body, piece)) {
        plw_loop_log(loop, "a response is larger than the size limit");
        hang_up(self);
    }
}

static void conclude(http_client *self, bool reusable) {
    plw_loop *loop = self->base.loop;
    plw_bytes body = self->body;
    plw_input response = {.kind = PLW_INPUT_RESPONSE,
                          .link = self->base.link,
                          .data = plw_bytes_str(&body),
                          .code = self->response.status};
    self->body = (plw_bytes){0};
    self->awaiting = false;
    if (!reusable && !self->streamed) {
        /* The link lives on without a socket; a request on it reconnects. */
        plw_connection_forget(&self->base);
        self->closed = true;
        uv_close((uv_handle_t *)&self->tcp, on_closed);
    }
    if (self->streamed)
        hang_up(self);
    else
        plw_loop_pump(loop, plw_machine_receive(loop->machine, &response, plw_loop_now(loop)));
    plw_bytes_clear(&body);
}

static void take_bytes(http_client *self, plw_str input) {
    for (plw_str piece; !self->closed;) {
        switch (plw_message_feed(&self->response, &input, &piece)) {
        case MESSAGE_HEAD:
            take_head(self, input);
            break;
        case MESSAGE_PIECE:
            take_piece(self, piece);
            break;
        case MESSAGE_END:
            conclude(self, !input.size && plw_message_keeps_connection(&self->response));
            return;
        case MESSAGE_FAULT:
            hang_up(self);
            return;
        case MESSAGE_PARTIAL:
            return;
        }
    }
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer) {
    http_client *self = stream->data;
    if (self->awaiting && size == UV_EOF && self->response.place == IN_BODY_UNTIL_CLOSE)
        conclude(self, false);
    else if (self->awaiting && size > 0)
        take_bytes(self, (plw_str){buffer->base, (size_t)size});
    else if (size != 0)
        hang_up(self);
}

static void on_written(uv_write_t *write, int status) {
    /* After a failure the response may be there all the same, and reading shows that. */
    (void)status;
    free(write->data);
    free(write);
}

static void flush(http_client *self) {
    uv_write_t *write = malloc(sizeof *write);
    uv_buf_t buffer = {.base = self->unsent.data, .len = self->unsent.size};
    if (!write || uv_write(write, (uv_stream_t *)&self->tcp, &buffer, 1, on_written) != 0) {
        free(write);
        hang_up(self);
        return;
    }
    write->data = buffer.base;
    self->unsent = (plw_bytes){0};
}

static void send_request(http_client *self, const plw_output *wanted) {
    char host[64];
    char content[256] = "";
    snprintf(host, sizeof host, " HTTP/1.1\r\nHost: 127.0.0.1:%u\r\n", self->port);
    if (wanted->content_type)
        snprintf(content, sizeof content, "Content-Type: %.128s\r\nContent-Length: %zu\r\n",
                 wanted->content_type, wanted->data.size);
    const plw_str parts[] = {
        plw_str_from(wanted->method), PLW_STR(" "),    wanted->target,  plw_str_from(host),
        plw_str_from(content),        wanted->headers, PLW_STR("\r\n"), wanted->data};
    bool is_whole = true;
    for (size_t i = 0; i < sizeof parts / sizeof *parts; i++)
        is_whole = is_whole && plw_bytes_add(&self->unsent, parts[i]);
    await_response(self);
    self->streamed = wanted->streamed;
    if (!is_whole)
        hang_up(self);
    else if (self->is_trusted)
        flush(self);
}

static void send_handshake(http_client *self, plw_str target) {
    plw_handshake_lines lines =
        plw_handshake_offer(self->key, plw_machine_config(self->base.loop->machine));
    send_request(self, &(plw_output){
                           .method = "GET", .target = target, .headers = plw_str_from(lines.text)});
}

static void perform(connection *base, const plw_output *output) {
    http_client *self = (http_client *)base;
    if (output->kind == PLW_OUTPUT_REQUEST && !self->awaiting)
        send_request(self, output);
    else if (output->kind == PLW_OUTPUT_CLOSE)
        hang_up(self);
}

static void wind_up(connection *base, bool now) {
    (void)now;
    hang_up((http_client *)base);
}

static void on_connected(uv_connect_t *connecting, int status) {
    http_client *self = connecting->handle->data;
    self->is_trusted = status == 0 && !self->closed &&
                       plw_loop_trusts_server(self->base.loop, plw_socket_of(&self->tcp));
    if (!self->is_trusted || uv_read_start(connecting->handle, plw_lend_buffer, on_read) != 0) {
        hang_up(self);
        return;
    }
    uv_tcp_nodelay(&self->tcp, 1);
    flush(self);
}

void plw_http_request(plw_loop *loop, const plw_output *wanted) {
    static const connection_kind kind = {perform, wind_up, NULL};
    struct sockaddr_in address;
    http_client *self = calloc(1, sizeof *self);
    if (!self) {
        plw_loop_pump(loop, PLW_ERR_MEMORY);
        return;
    }
    self->base = (connection){.kind = &kind, .loop = loop, .link = wanted->link};
    self->port = wanted->code;
    uv_ip4_addr("127.0.0.1", (int)wanted->code, &address);
    uv_tcp_init(&loop->uv, &self->tcp);
    self->tcp.data = self;
    if (!plw_connection_add(&self->base) ||
        uv_tcp_connect(&self->connecting, &self->tcp, (void *)&address, on_connected) != 0)
        hang_up(self);
    else if (wanted->kind == PLW_OUTPUT_CONNECT)
        send_handshake(self, wanted->data);
    else
        send_request(self, wanted);
}
