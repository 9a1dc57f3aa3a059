#include "agent/event_stream.h"

#include <stdlib.h>
#include <string.h>

void plw_event_stream_clear(event_stream *stream) {
    free(stream->bytes);
    *stream = (event_stream){0};
}

static void drop_read_lines(event_stream *stream) {
    size_t gap = stream->line - stream->data_size;
    if (gap == 0)
        return;
    memmove(stream->bytes + stream->data_size, stream->bytes + stream->line,
            stream->size - stream->line);
    stream->line -= gap;
    stream->searched -= gap;
    stream->size -= gap;
}

plw_status plw_event_stream_add(event_stream *stream, plw_str bytes, size_t most) {
    drop_read_lines(stream);
    if (bytes.size > most - stream->size)
        return PLW_ERR_LIMIT;
    if (bytes.size > stream->capacity - stream->size) {
        size_t capacity = 2 * stream->size + bytes.size;
        char *grown = realloc(stream->bytes, capacity);
        if (!grown)
            return PLW_ERR_MEMORY;
        stream->bytes = grown;
        stream->capacity = capacity;
    }
    if (bytes.size)
        memcpy(stream->bytes + stream->size, bytes.data, bytes.size);
    stream->size += bytes.size;
    return PLW_OK;
}

static bool next_line(event_stream *stream, plw_str *line) {
    while (stream->searched < stream->size) {
        char byte = stream->bytes[stream->searched++];
        bool completes_crlf = byte == '\n' && stream->after_cr;
        stream->after_cr = byte == '\r';
        if (byte != '\n' && byte != '\r')
            continue;
        *line = (plw_str){stream->bytes + stream->line, stream->searched - 1 - stream->line};
        stream->line = stream->searched;
        if (!completes_crlf)
            return true;
    }
    return false;
}

/* The data is JSON, so the space after the colon and the last line end may stay in it. */
bool plw_event_stream_next(event_stream *stream, plw_str *data) {
    static const char field[] = "data:";
    for (plw_str line; next_line(stream, &line);) {
        if (line.size == 0 && stream->data_size) {
            *data = (plw_str){stream->bytes, stream->data_size};
            stream->data_size = 0;
            return true;
        }
        if (line.size >= strlen(field) && memcmp(line.data, field, strlen(field)) == 0) {
            size_t size = line.size - strlen(field);
            memmove(stream->bytes + stream->data_size, line.data + strlen(field), size);
            stream->data_size += size;
            stream->bytes[stream->data_size++] = '\n';
        }
    }
    return false;
}
