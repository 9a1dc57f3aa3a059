#include "net/glance.h"

#include "net/connection.h"

#include <stdlib.h>
#include <unistd.h>

struct plw_glance {
    uv_poll_t poll;
    int socket; /* A duplicate, since libuv allows one handle for each descriptor. */
    void (*on_start)(void *user, plw_str start);
    void *user;
};

static void on_readable(uv_poll_t *poll, int status, int events) {
    plw_glance *self = poll->data;
    char start[2];
    (void)status;
    (void)events;
    ssize_t size = recv(self->socket, start, sizeof start, MSG_PEEK | MSG_DONTWAIT);
    self->on_start(self->user, (plw_str){start, size > 0 ? (size_t)size : 0});
}

plw_glance *plw_glance_begin(plw_loop *loop, int socket,
                             void (*on_start)(void *user, plw_str start), void *user) {
    int own = plw_loop_duplicate(loop, socket);
    plw_glance *self = own >= 0 ? malloc(sizeof *self) : NULL;
    if (self && uv_poll_init(&loop->uv, &self->poll, own) == 0) {
        self->poll.data = self;
        self->socket = own;
        self->on_start = on_start;
        self->user = user;
        uv_poll_start(&self->poll, UV_READABLE, on_readable);
        return self;
    }
    if (own >= 0)
        close(own);
    free(self);
    return NULL;
}

static void on_closed(uv_handle_t *handle) {
    free(handle->data);
}

void plw_glance_cancel(plw_glance **glance) {
    if (!*glance)
        return;
    uv_close((uv_handle_t *)&(*glance)->poll, on_closed);
    close((*glance)->socket);
    *glance = NULL;
}
