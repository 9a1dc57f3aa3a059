#include "net/message.h"

#include "plugwire/internal/text.h"

#include <string.h>

#define VERSION_SIZE (sizeof "HTTP/1.1" - 1)
#define NO_METHOD "The request does not start with a method of HTTP."
#define NO_LENGTH "Content-Length and Transfer-Encoding do not give the body one length."

plw_message_event plw_message_refuse(plw_message *message, unsigned status, const char *reason) {
    message->place = AT_FAULT;
    message->status = status;
    message->fault = reason;
    return MESSAGE_FAULT;
}

static bool fail(plw_message *message, unsigned status, const char *reason) {
    plw_message_refuse(message, status, reason);
    return false;
}

static bool keep(plw_message *message, plw_bytes *into, plw_str text) {
    return plw_bytes_add(into, text) || fail(message, 503, "The host is out of memory.");
}

/* Takes digits off *text. A number that does not fit becomes UINT64_MAX. */
static bool take_number(plw_str *text, int base, uint64_t *number) {
    size_t count = 0;
    *number = 0;
    for (; count < text->size; count++) {
        int digit = plw_hex_value(text->data[count]);
        if (digit < 0 || digit >= base)
            break;
        if (__builtin_mul_overflow(*number, base, number) ||
            __builtin_add_overflow(*number, digit, number))
            *number = UINT64_MAX;
    }
    *text = (plw_str){text->data + count, text->size - count};
    return count > 0;
}

static bool is_digit(char each) {
    return each >= '0' && each <= '9';
}

static bool read_version(plw_message *message, plw_str text) {
    if (text.size != VERSION_SIZE || memcmp(text.data, "HTTP/", 5) != 0 ||
        !is_digit(text.data[5]) || text.data[6] != '.' || !is_digit(text.data[7]))
        return fail(message, 400,
                    "The first line is not a method, a target and a version of HTTP.");
    message->minor = (unsigned)(text.data[7] - '0');
    return text.data[5] == '1' || fail(message, 505, "The host speaks HTTP/1.1.");
}

static bool read_request_line(plw_message *message, plw_str line) {
    plw_str rest = line;
    plw_str method = plw_take_until(&rest, ' ');
    plw_str target = plw_take_until(&rest, ' ');
    bool is_target = target.size && !memchr(rest.data, ' ', rest.size);
    message->is_head = plw_str_equal(method, PLW_STR("HEAD"));
    for (size_t i = 0; i < target.size; i++)
        is_target &= target.data[i] > ' ' && target.data[i] <= '~' && target.data[i] != '#';
    if (!plw_is_token(method))
        return fail(message, 400, NO_METHOD);
    if (!is_target)
        return fail(
            message, 400,
            "The target is malformed. Blanks, # and bytes beyond ASCII must be percent-encoded.");
    return read_version(message, rest) &&
           keep(message, &message->start, (plw_str){line.data, method.size + 1 + target.size});
}

static bool read_status_line(plw_message *message, plw_str line) {
    uint64_t status;
    if (!read_version(message, plw_take_until(&line, ' ')))
        return false;
    plw_str code = plw_take_until(&line, ' ');
    if (code.size != 3 || !take_number(&code, 10, &status) || code.size || !plw_is_field_text(line))
        return fail(message, 400, "The status line is malformed.");
    message->status = (unsigned)status;
    return true;
}

static bool keep_value(plw_message *message, plw_str value) {
    return keep(message, &message->fields, plw_trim(value)) &&
           keep(message, &message->fields, (plw_str){"", 1});
}

/* A server may refuse a folded line, but a client has to join it to the last. */
static bool unfold(plw_message *message, plw_str line) {
    plw_bytes *fields = &message->fields;
    if (message->place == AT_TRAILER || !plw_trim(line).size)
        return true;
    if (fields->data[fields->size - 2])
        fields->data[fields->size - 1] = ' ';
    else
        fields->size--;
    return keep_value(message, line);
}

/* Trailers are checked and dropped. */
static bool read_field(plw_message *message, plw_str line) {
    bool is_folded = line.data[0] == ' ' || line.data[0] == '\t';
    bool is_text = plw_is_field_text(line);
    if (is_text && is_folded && message->is_response && message->field_count)
        return unfold(message, line);
    plw_str name = plw_take_token(&line);
    if (!is_text || !name.size || !line.size || line.data[0] != ':')
        return fail(message, 400, "A header is malformed.");
    if (message->place == AT_TRAILER)
        return true;
    if (++message->field_count > PLW_MAX_HEADERS && !message->is_response)
        return fail(message, 431, "The request has more than 128 headers.");
    size_t start = message->fields.size;
    if (!keep(message, &message->fields, (plw_str){name.data, name.size + 1}))
        return false;
    char *kept = message->fields.data + start;
    for (size_t i = 0; i < name.size; i++)
        if (kept[i] >= 'A' && kept[i] <= 'Z')
            kept[i] += 'a' - 'A';
    kept[name.size] = '\0';
    return keep_value(message, (plw_str){line.data + 1, line.size - 1});
}

static bool read_codings(plw_message *message) {
    plw_list codings = {.fields = plw_message_fields(message), .name = "transfer-encoding"};
    size_t count = 0;
    size_t chunked = 0;
    bool ends_chunked = false;
    for (plw_str each; plw_list_next(&codings, &each); count++)
        chunked += ends_chunked = plw_equal_ignoring_case(each, "chunked");
    message->place = AT_CHUNK_SIZE;
    if (!ends_chunked || chunked > 1 || message->minor == 0 ||
        plw_field(plw_message_fields(message), "content-length").data)
        return fail(message, 400, NO_LENGTH);
    return count == 1 || fail(message, 501, "The only transfer coding here is chunked.");
}

static bool read_length(plw_message *message) {
    plw_list lengths = {.fields = plw_message_fields(message), .name = "content-length"};
    size_t count = 0;
    for (plw_str each; plw_list_next(&lengths, &each); count++) {
        uint64_t before = message->remaining;
        if (!take_number(&each, 10, &message->remaining) || each.size ||
            (count && before != message->remaining))
            return fail(message, 400, NO_LENGTH);
    }
    message->place = message->remaining ? IN_BODY : AT_END;
    return count || fail(message, 400, NO_LENGTH);
}

/* Section 6.3. No machine sends HEAD or CONNECT, whose responses have rules of their own. */
static bool find_framing(plw_message *message) {
    unsigned status = message->status;
    message->place = AT_END;
    message->line_bytes = 0;
    if (message->is_response && (status / 100 == 1 || status == 204 || status == 304))
        return true;
    if (plw_field(plw_message_fields(message), "transfer-encoding").data)
        return read_codings(message);
    if (plw_field(plw_message_fields(message), "content-length").data)
        return read_length(message);
    if (message->is_response)
        message->place = IN_BODY_UNTIL_CLOSE;
    return true;
}

static void read_chunk_size(plw_message *message, plw_str line) {
    bool is_valid = take_number(&line, 16, &message->remaining) &&
                    message->remaining != UINT64_MAX && plw_are_parameters(line, false);
    message->place = message->remaining ? IN_CHUNK : AT_TRAILER;
    message->line_bytes = 0;
    if (!is_valid)
        fail(message, 400, "A chunk's size is malformed.");
}

/* `line` is without its LF. True if it ends the head. */
static bool read_line(plw_message *message, plw_str line) {
    bool has_return = line.size && line.data[line.size - 1] == '\r';
    line.size -= has_return;
    /* Section 2.2 lets a bare LF end a line of the head, and no other. */
    if (!has_return && message->place > AT_FIELD)
        return fail(message, 400, "A line of a chunked body does not end in CRLF.");
    if (message->place == AT_START_LINE) {
        if (line.size &&
            (message->is_response ? read_status_line : read_request_line)(message, line))
            message->place = AT_FIELD;
    } else if (message->place == AT_CHUNK_SIZE) {
        read_chunk_size(message, line);
    } else if (message->place == AT_CHUNK_END) {
        message->place = AT_CHUNK_SIZE;
        if (line.size)
            fail(message, 400, "A chunk is longer than its size.");
    } else if (line.size) {
        read_field(message, line);
    } else if (message->place == AT_TRAILER) {
        message->place = AT_END;
    } else {
        return find_framing(message);
    }
    return false;
}

static bool refuse_long_line(plw_message *message) {
    plw_str line = plw_bytes_str(&message->line);
    if (message->place != AT_START_LINE)
        return fail(message, message->place == AT_FIELD || message->place == AT_TRAILER ? 431 : 400,
                    "The request's head, or a line in its body, is larger than 64 KiB.");
    if (line.size && memchr(line.data, ' ', line.size))
        return fail(message, 414, "The target is longer than 64 KiB.");
    return fail(message, plw_is_token(line) ? 501 : 400, NO_METHOD);
}

/* True if that ends the head. */
static bool take_line(plw_message *message, plw_str *input) {
    size_t room = PLW_MAX_HTTP_HEAD - message->line_bytes;
    plw_str part = {input->data, input->size < room ? input->size : room};
    if (!room)
        return refuse_long_line(message);
    /* Such as TLS, which might never send a line's end. */
    if (!message->line_bytes && message->place == AT_START_LINE && part.data[0] != '\r' &&
        part.data[0] != '\n' && !plw_is_token((plw_str){part.data, 1}))
        return fail(message, 400, NO_METHOD);
    const char *end = memchr(part.data, '\n', part.size);
    part.size = end ? (size_t)(end - part.data) : part.size;
    size_t taken = part.size + (end != NULL);
    message->line_bytes += taken;
    *input = (plw_str){input->data + taken, input->size - taken};
    if (end && !message->line.size)
        return read_line(message, part);
    if (!keep(message, &message->line, part) || !end)
        return false;
    bool ends_head = read_line(message, plw_bytes_str(&message->line));
    plw_bytes_clear(&message->line);
    return ends_head;
}

static plw_str take_piece(plw_message *message, plw_str *input) {
    plw_str piece = *input;
    if (message->place != IN_BODY_UNTIL_CLOSE) {
        piece.size = piece.size < message->remaining ? piece.size : (size_t)message->remaining;
        message->remaining -= piece.size;
        if (!message->remaining)
            message->place = message->place == IN_CHUNK ? AT_CHUNK_END : AT_END;
    }
    *input = (plw_str){input->data + piece.size, input->size - piece.size};
    return piece;
}

plw_message_event plw_message_feed(plw_message *message, plw_str *input, plw_str *piece) {
    while (input->size && message->place < AT_END) {
        if (message->place == IN_BODY || message->place == IN_BODY_UNTIL_CLOSE ||
            message->place == IN_CHUNK) {
            *piece = take_piece(message, input);
            return MESSAGE_PIECE;
        }
        if (take_line(message, input))
            return MESSAGE_HEAD;
    }
    return message->place == AT_END     ? MESSAGE_END
           : message->place == AT_FAULT ? MESSAGE_FAULT
                                        : MESSAGE_PARTIAL;
}

plw_str plw_message_fields(const plw_message *message) {
    return plw_bytes_str(&message->fields);
}

bool plw_message_keeps_connection(const plw_message *message) {
    return message->minor > 0 && !plw_list_has(plw_message_fields(message), "connection", "close");
}

void plw_message_clear(plw_message *message) {
    plw_bytes_clear(&message->start);
    plw_bytes_clear(&message->fields);
    plw_bytes_clear(&message->line);
    *message = (plw_message){0};
}
