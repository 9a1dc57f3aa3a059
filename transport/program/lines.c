#include "program/lines.h"

#include "common/target.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void on_closed(uv_handle_t *handle) {
    plw_bytes_clear(&((plw_lines *)handle->data)->partial);
}

void plw_lines_close(plw_lines *lines) {
    if (!lines->open)
        return;
    /* libuv has made it non-blocking, and whoever reads it after us will not expect that. */
    fcntl(lines->descriptor, F_SETFL, lines->flags);
    uv_close(&lines->source.handle, on_closed);
    lines->open = false;
}

static void end(plw_lines *lines) {
    plw_lines_close(lines);
    if (lines->on_end)
        lines->on_end(lines->user);
}

static void end_line(plw_lines *lines) {
    plw_str line = plw_bytes_str(&lines->partial);
    if (line.size >= 3 && memcmp(line.data, "\xEF\xBB\xBF", 3) == 0)
        line = (plw_str){line.data + 3, line.size - 3};
    while (line.size && strchr(" \t\r", line.data[line.size - 1]))
        line.size--;
    if (lines->skipping || line.size)
        lines->on_line(lines->user, lines->skipping ? (plw_str){0} : line);
    lines->skipping = false;
    plw_bytes_clear(&lines->partial);
}

/* A negative size is the end of the input. */
static void take(plw_lines *lines, ssize_t size) {
    if (size < 0) {
        end_line(lines);
        end(lines);
        return;
    }
    for (plw_str rest = {lines->buffer, (size_t)size}; rest.size;) {
        size_t before = rest.size;
        plw_str part = plw_take_until(&rest, '\n');
        lines->skipping = lines->skipping || lines->partial.size + part.size > lines->max_line ||
                          !plw_bytes_add(&lines->partial, part);
        if (part.size < before)
            end_line(lines);
    }
}

static void lend_buffer(uv_handle_t *handle, size_t suggested, uv_buf_t *buffer) {
    plw_lines *lines = handle->data;
    (void)suggested;
    *buffer = uv_buf_init(lines->buffer, sizeof lines->buffer);
}

static void on_read(uv_stream_t *stream, ssize_t size, const uv_buf_t *buffer) {
    (void)buffer;
    take(stream->data, size);
}

/* A file cannot be polled, but it never keeps a reader waiting either. */
static void read_file(uv_idle_t *idle) {
    plw_lines *lines = idle->data;
    ssize_t size = read(lines->descriptor, lines->buffer, sizeof lines->buffer);
    take(lines, size > 0 ? size : -1);
}

void plw_lines_open(plw_lines *lines, uv_loop_t *loop, int descriptor) {
    uv_handle_type type = uv_guess_handle(descriptor);
    lines->flags = fcntl(descriptor, F_GETFL);
    if (type == UV_TTY && uv_tty_init(loop, &lines->source.tty, descriptor, 1) != 0)
        return;
    lines->descriptor = descriptor;
    lines->open = true;
    if (type == UV_FILE)
        uv_idle_init(loop, &lines->source.idle);
    else if (type != UV_TTY)
        uv_pipe_init(loop, &lines->source.pipe, 0);
    lines->source.handle.data = lines;
    if (type == UV_FILE)
        uv_idle_start(&lines->source.idle, read_file);
    else if ((type != UV_TTY && uv_pipe_open(&lines->source.pipe, descriptor) != 0) ||
             uv_read_start(&lines->source.stream, lend_buffer, on_read) != 0)
        take(lines, -1);
}

static void on_written(uv_write_t *request, int status) {
    (void)status;
    free(request);
}

void plw_lines_write(plw_lines *lines, plw_str line) {
    if (lines->open && uv_stream_get_write_queue_size(&lines->source.stream) > lines->max_line)
        end(lines);
    uv_write_t *request = lines->open ? malloc(sizeof *request + line.size + 1) : NULL;
    if (!request)
        return;
    uv_buf_t buffer = {.base = memcpy(request + 1, line.data, line.size), .len = line.size + 1};
    buffer.base[line.size] = '\n';
    if (uv_write(request, &lines->source.stream, &buffer, 1, on_written) != 0)
        free(request);
}
