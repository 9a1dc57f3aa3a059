/* A connection that a machine opens for HTTP requests, one at a time. Time-outs are the machine's
 * business, since only it knows how long a poll may be held. */
#include "net/bytes.h"
#include "net/connection.h"

#include <llhttp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct http_client {
    connection base;
    uv_tcp_t tcp;
    uv_connect_t connecting;
    llhttp_t parser;
    plw_bytes unsent; /* The first request, until it is known who listens. */
    plw_bytes body;
    size_t head_bytes;
    unsigned port;
    bool is_trusted;
    bool awaiting; /* A request is out. */
    bool in_body;
    bool streamed;
    bool closed;
} http_client;

static void on_closed(uv_handle_t *handle) {
    http_client *self = handle->data;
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

static int deliver(http_client *self, plw_input_kind kind, plw_str data) {
    plw_connection_deliver(
        &self->base, (plw_input){.kind = kind, .data = data, .code = self->parser.status_code});
    return self->closed ? -1 : 0;
}

static int on_head(llhttp_t *parser) {
    http_client *self = parser->data;
    if (!self->awaiting || parser->status_code == 101)
        return -1;
    self->in_body = parser->status_code >= 200;
    return self->in_body && self->streamed ? deliver(self, PLW_INPUT_RESPONSE, PLW_STR("")) : 0;
}

static int on_body(llhttp_t *parser, const char *at, size_t size) {
    http_client *self = parser->data;
    plw_loop *loop = self->base.loop;
    if (self->streamed)
        return deliver(self, PLW_INPUT_BYTES, (plw_str){at, size});
    if (size <= plw_machine_config(loop->machine)->max_message - self->body.size &&
        plw_bytes_add(&self->body, (plw_str){at, size}))
        return 0;
    plw_loop_log(loop, "a response is larger than the size limit");
    return -1;
}

static int on_complete(llhttp_t *parser) {
    http_client *self = parser->data;
    return self->in_body ? HPE_PAUSED : 0;
}

static void conclude(http_client *self, bool reusable) {
    plw_loop *loop = self->base.loop;
    plw_bytes body = self->body;
    plw_input response = {.kind = PLW_INPUT_RESPONSE,
                          .link = self->base.link,
                          .data = plw_bytes_str(&body),
                          .code = self->parser.status_code};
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

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer) {
    http_client *self = stream->data;
    if (size == 0)
        return;
    if (!self->awaiting || (size < 0 && size != UV_EOF)) {
        hang_up(self);
        return;
    }
    llhttp_errno_t result = size < 0 ? llhttp_finish(&self->parser)
                                     : llhttp_execute(&self->parser, buffer->base, (size_t)size);
    self->head_bytes += size > 0 && !self->in_body ? (size_t)size : 0;
    if (result == HPE_PAUSED && !self->closed)
        conclude(self, size > 0 && llhttp_should_keep_alive(&self->parser) &&
                           llhttp_get_error_pos(&self->parser) == buffer->base + size);
    else if (result != HPE_OK || size < 0 || self->head_bytes > PLW_MAX_HTTP_HEAD)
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
    static const llhttp_settings_t settings = {
        .on_headers_complete = on_head, .on_body = on_body, .on_message_complete = on_complete};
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
    llhttp_init(&self->parser, HTTP_RESPONSE, &settings);
    self->parser.data = self;
    self->awaiting = true;
    self->in_body = false;
    self->head_bytes = 0;
    self->streamed = wanted->streamed;
    if (!is_whole)
        hang_up(self);
    else if (self->is_trusted)
        flush(self);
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
    if (plw_connection_add(&self->base) &&
        uv_tcp_connect(&self->connecting, &self->tcp, (void *)&address, on_connected) == 0)
        send_request(self, wanted);
    else
        hang_up(self);
}
