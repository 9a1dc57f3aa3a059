#include "program/lines.h"

#include <stdlib.h>
#include <string.h>

static void on_closed(void *user) {
    plw_bytes_clear(&((plw_lines *)user)->partial);
}

void plw_lines_close(plw_lines *lines) {
    plw_source_close(&lines->source);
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

static void take(void *user, plw_str rest) {
    plw_lines *lines = user;
    if (!rest.data) {
        end_line(lines);
        end(lines);
        return;
    }
    while (rest.size) {
        size_t before = rest.size;
        plw_str part = plw_take_until(&rest, '\n');
        lines->skipping = lines->skipping || lines->partial.size + part.size > lines->max_line ||
                          !plw_bytes_add(&lines->partial, part);
        if (part.size < before)
            end_line(lines);
    }
}

void plw_lines_open(plw_lines *lines, uv_loop_t *loop, int descriptor) {
    lines->source.on_bytes = take;
    lines->source.on_closed = on_closed;
    lines->source.user = lines;
    if (!plw_source_open(&lines->source, loop, descriptor))
        end(lines);
}

static void on_written(uv_write_t *request, int status) {
    (void)status;
    free(request);
}

void plw_lines_write(plw_lines *lines, plw_str line) {
    if (lines->source.open &&
        uv_stream_get_write_queue_size(&lines->source.as.stream) > lines->max_line)
        end(lines);
    uv_write_t *request = lines->source.open ? malloc(sizeof *request + line.size + 1) : NULL;
    if (!request)
        return;
    uv_buf_t buffer = {.base = memcpy(request + 1, line.data, line.size), .len = line.size + 1};
    buffer.base[line.size] = '\n';
    if (uv_write(request, &lines->source.as.stream, &buffer, 1, on_written) != 0)
        free(request);
}
