#include "support/source.h"

#include <fcntl.h>
#include <unistd.h>

/* More than a pipe holds, and a bound for a writer that keeps up with us. */
#define MOST_DRAINING_READS 32

static void on_closed(uv_handle_t *handle) {
    plw_source *source = handle->data;
    source->on_closed(source->user);
}

void plw_source_close(plw_source *source) {
    if (!source->open)
        return;
    /* libuv has made it non-blocking, and whoever reads it after us will not expect that. */
    fcntl(source->descriptor, F_SETFL, source->flags);
    uv_os_fd_t adopted;
    if (uv_fileno(&source->as.handle, &adopted) != 0 && source->descriptor > STDERR_FILENO)
        close(source->descriptor);
    uv_close(&source->as.handle, on_closed);
    source->open = false;
}

static void take(plw_source *source, ssize_t size) {
    if (size != 0)
        source->on_bytes(source->user,
                         size > 0 ? (plw_str){source->buffer, (size_t)size} : (plw_str){0});
}

static void lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer) {
    plw_source *source = handle->data;
    (void)suggested;
    *buffer = uv_buf_init(source->buffer, sizeof source->buffer);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer) {
    (void)buffer;
    take(stream->data, size);
}

/* A file cannot be polled, but it never keeps a reader waiting either. */
static void read_file(uv_idle_t *idle) {
    plw_source *source = idle->data;
    ssize_t size = read(source->descriptor, source->buffer, sizeof source->buffer);
    if (size <= 0)
        uv_idle_stop(idle);
    take(source, size > 0 ? size : -1);
}

void plw_source_drain(plw_source *source) {
    for (int i = 0; i < MOST_DRAINING_READS && source->open; i++) {
        ssize_t size = read(source->descriptor, source->buffer, sizeof source->buffer);
        if (size <= 0)
            return;
        take(source, size);
    }
}

bool plw_source_open(plw_source *source, uv_loop_t *loop, int descriptor) {
    uv_handle_type type = uv_guess_handle(descriptor);
    source->flags = fcntl(descriptor, F_GETFL);
    if (type == UV_TTY && uv_tty_init(loop, &source->as.tty, descriptor, 1) != 0)
        return false;
    source->descriptor = descriptor;
    source->open = true;
    if (type == UV_FILE)
        uv_idle_init(loop, &source->as.idle);
    else if (type != UV_TTY)
        uv_pipe_init(loop, &source->as.pipe, 0);
    source->as.handle.data = source;
    if (type == UV_FILE)
        return uv_idle_start(&source->as.idle, read_file) == 0;
    return (type == UV_TTY || uv_pipe_open(&source->as.pipe, descriptor) == 0) &&
           uv_read_start(&source->as.stream, lend_buffer, on_read) == 0;
}
