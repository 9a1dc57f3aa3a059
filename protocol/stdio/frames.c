#include "stdio/frames.h"

#include <stdlib.h>
#include <string.h>

static const char length_name[] = "content-length:";
#define NAME_SIZE (sizeof length_name - 1)
/* Of a line that is too long: enough for a Content-Length that noise has run into. */
#define KEPT_TAIL 64

void plw_frames_clear(frame_reader *reader) {
    free(reader->body);
    *reader = (frame_reader){0};
}

static frame lose(frame_reader *reader, frame_kind kind, const char *reason) {
    bool known = reader->lost && kind == FRAME_NOISE;
    reader->lost = true;
    reader->in_head = reader->has_length = false;
    return known ? (frame){0} : (frame){.kind = kind, .text = plw_str_from(reason)};
}

static bool names_length(const char *at) {
    for (size_t i = 0; i < NAME_SIZE; i++)
        if ((at[i] >= 'A' && at[i] <= 'Z' ? at[i] - 'A' + 'a' : at[i]) != length_name[i])
            return false;
    return true;
}

/* Where the line's last Content-Length starts, or its size. X-Content-Length is another header. */
static size_t find_length(plw_str line) {
    for (size_t end = line.size; end >= NAME_SIZE; end--) {
        size_t start = end - NAME_SIZE;
        if (names_length(line.data + start) && (start == 0 || line.data[start - 1] != '-'))
            return start;
    }
    return line.size;
}

static bool is_blank(char character) {
    return character == ' ' || character == '\t';
}

/* A number past SIZE_MAX gives SIZE_MAX. */
static bool read_length(plw_str text, size_t *length) {
    while (text.size && is_blank(text.data[0]))
        text = (plw_str){text.data + 1, text.size - 1};
    while (text.size && is_blank(text.data[text.size - 1]))
        text.size--;
    *length = 0;
    for (size_t i = 0; i < text.size; i++) {
        if (text.data[i] < '0' || text.data[i] > '9')
            return false;
        *length =
            *length > (SIZE_MAX - 9) / 10 ? SIZE_MAX : *length * 10 + (size_t)(text.data[i] - '0');
    }
    return text.size > 0;
}

static bool is_header(plw_str line) {
    size_t size = 0;
    while (size < line.size && line.data[size] > ' ' && line.data[size] <= '~' &&
           !strchr("\"(),/:;<=>?@[\\]{}", line.data[size]))
        size++;
    return size > 0 && size < line.size && line.data[size] == ':';
}

static frame take_length(frame_reader *reader, plw_str line, size_t start) {
    size_t length;
    frame found = {0};
    if (!read_length((plw_str){line.data + start + NAME_SIZE, line.size - start - NAME_SIZE},
                     &length))
        return lose(reader, FRAME_NOISE, "Content-Length is not a number");
    if (start > 0)
        found = lose(reader, FRAME_NOISE, "there is text outside a frame");
    else if (reader->has_length && length != reader->length)
        found = lose(reader, FRAME_NOISE, "a frame has two lengths");
    reader->in_head = reader->has_length = true;
    reader->length = length;
    return found;
}

static frame end_head(frame_reader *reader, size_t max_size) {
    if (!reader->has_length)
        return lose(reader, FRAME_NOISE,
                    reader->in_head ? "a frame has no Content-Length"
                                    : "there is text outside a frame");
    /* JSON cannot hold the line that ends a head, so the body is skipped like any noise. Counting
     * its bytes would leave us deaf after a length that is simply wrong. */
    if (reader->length > max_size)
        return lose(reader, FRAME_TOO_LARGE, "the message is larger than the size limit");
    reader->in_head = reader->has_length = reader->lost = false;
    reader->in_body = true;
    return (frame){0};
}

static frame end_line(frame_reader *reader, size_t max_size) {
    plw_str line = {reader->line, reader->line_size - 1};
    reader->line_size = 0;
    if (line.size == 0 || line.data[--line.size] != '\r')
        return lose(reader, FRAME_NOISE, "a line outside a message does not end in CRLF");
    if (line.size == 0)
        return end_head(reader, max_size);
    size_t start = find_length(line);
    if (start < line.size)
        return take_length(reader, line, start);
    if (!is_header(line))
        return lose(reader, FRAME_NOISE, "there is text outside a frame");
    reader->in_head = true;
    return (frame){0};
}

static plw_str take(plw_str *input, size_t most) {
    plw_str taken = {input->data, input->size < most ? input->size : most};
    *input = (plw_str){input->data + taken.size, input->size - taken.size};
    return taken;
}

static frame read_head(frame_reader *reader, plw_str *input, size_t max_size) {
    size_t room = sizeof reader->line - reader->line_size;
    const char *end = memchr(input->data, '\n', input->size < room ? input->size : room);
    plw_str part = take(input, end ? (size_t)(end - input->data) + 1 : room);
    memcpy(reader->line + reader->line_size, part.data, part.size);
    reader->line_size += part.size;
    if (end)
        return end_line(reader, max_size);
    if (reader->line_size < sizeof reader->line)
        return (frame){0};
    memmove(reader->line, reader->line + sizeof reader->line - KEPT_TAIL, KEPT_TAIL);
    reader->line_size = KEPT_TAIL;
    return lose(reader, FRAME_NOISE, "a line outside a message is too long");
}

static frame read_body(frame_reader *reader, plw_str *input) {
    if (!reader->body && input->size >= reader->length) {
        reader->in_body = false;
        return (frame){.kind = FRAME_BODY, .text = take(input, reader->length)};
    }
    if (!reader->body && !(reader->body = malloc(reader->length)))
        return (frame){.kind = FRAME_NO_MEMORY};
    plw_str part = take(input, reader->length - reader->body_size);
    memcpy(reader->body + reader->body_size, part.data, part.size);
    reader->body_size += part.size;
    if (reader->body_size < reader->length)
        return (frame){0};
    frame whole = {FRAME_BODY, {reader->body, reader->length}, reader->body};
    reader->body = NULL;
    reader->body_size = 0;
    reader->in_body = false;
    return whole;
}

frame plw_frames_next(frame_reader *reader, plw_str *input, size_t max_size) {
    frame found = {0};
    while (found.kind == FRAME_NONE && (input->size || (reader->in_body && !reader->length)))
        found = reader->in_body ? read_body(reader, input) : read_head(reader, input, max_size);
    return found;
}
