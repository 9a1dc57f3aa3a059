/* Keeps a finished socket open until its peer has caught up. Closed at once, it would answer the
 * peer's next write with a reset, and the peer would never read our last messages. */
#include "net/connection.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct remnant {
    connection base;
    uv_tcp_t tcp;
    uv_timer_t timer;
    int open_handles;
} remnant;

static void on_closed(uv_handle_t *handle) {
    remnant *self = handle->data;
    if (--self->open_handles == 0)
        free(self);
}

static void end(connection *base, bool now) {
    remnant *self = (remnant *)base;
    (void)now;
    uv_close((uv_handle_t *)&self->tcp, on_closed);
    uv_close((uv_handle_t *)&self->timer, on_closed);
    plw_connection_remove(base);
}

static void on_timeout(uv_timer_t *timer) {
    end(timer->data, true);
}

static void discard(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer) {
    (void)buffer;
    if (size < 0)
        end(stream->data, true);
}

void plw_linger(plw_loop *loop, int socket) {
    static const connection_kind kind = {.wind_up = end};
    remnant *self = calloc(1, sizeof *self);
    if (!self) {
        close(socket);
        return;
    }
    /* Under a link of its own, of which the machine knows nothing. */
    self->base = (connection){.kind = &kind, .loop = loop, .link = ++loop->last_link};
    uv_tcp_init(&loop->uv, &self->tcp);
    uv_timer_init(&loop->uv, &self->timer);
    self->tcp.data = self->timer.data = self;
    self->open_handles = 2;
    uv_timer_start(&self->timer, on_timeout, PLW_CATCH_UP_MS, 0);
    bool opened = uv_tcp_open(&self->tcp, socket) == 0;
    if (!opened)
        close(socket);
    if (!opened || !plw_connection_add(&self->base) ||
        uv_read_start((uv_stream_t *)&self->tcp, plw_lend_buffer, discard) != 0)
        end(&self->base, true);
}
