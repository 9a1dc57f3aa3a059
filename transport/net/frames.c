#include "net/frames.h"

#include "common/close_codes.h"

#include <string.h>

#define FINAL 0x80
#define RESERVED 0x70
#define OPCODE 0x0F
#define CONTROL 0x08
#define MASKED 0x80
#define LENGTH 0x7F
#define LENGTH_IN_2 126
#define LENGTH_IN_8 127

static bool fail(plw_ws_reader *frames, unsigned code, const char *why) {
    frames->fault_code = code;
    frames->fault = why;
    return false;
}

/* `offset` is the place of data[0] in its frame. Compilers make vector code of the first loop. */
static void apply_mask(char *data, size_t size, const unsigned char *mask, size_t offset) {
    unsigned char wide[32];
    size_t done = 0;
    for (size_t i = 0; i < sizeof wide; i++)
        wide[i] = mask[(offset + i) % PLW_MASK_SIZE];
    for (; size - done >= sizeof wide; done += sizeof wide)
        for (size_t i = 0; i < sizeof wide; i++)
            data[done + i] = (char)(data[done + i] ^ wide[i]);
    for (size_t i = 0; done + i < size; i++)
        data[done + i] = (char)(data[done + i] ^ wide[i]);
}

static size_t length_width(unsigned second) {
    return (second & LENGTH) == LENGTH_IN_8 ? 8 : (second & LENGTH) == LENGTH_IN_2 ? 2 : 0;
}

/* What the first two bytes show, so that nobody waits for the rest of a frame that is wrong. */
static const char *fault_in_start(const plw_ws_reader *frames) {
    unsigned first = frames->head[0];
    unsigned opcode = first & OPCODE;
    if (((frames->head[1] & MASKED) != 0) != frames->are_masked)
        return frames->are_masked ? "a peer does not mask its frames" : "a host masks its frames";
    if ((first & RESERVED) || (opcode & ~(unsigned)CONTROL) > WS_BINARY)
        return "a frame has a reserved bit or opcode";
    if (opcode & CONTROL)
        return (first & FINAL) && !length_width(frames->head[1])
                   ? NULL
                   : "a control frame is long or in fragments";
    return (opcode == WS_CONTINUATION) == (frames->kind == WS_CONTINUATION)
               ? "a message's fragments are out of order"
               : NULL;
}

static bool begin_payload(plw_ws_reader *frames) {
    size_t width = length_width(frames->head[1]);
    plw_opcode opcode = frames->head[0] & OPCODE;
    uint64_t size = width ? 0 : frames->head[1] & LENGTH;
    for (size_t i = 0; i < width; i++)
        size = size << 8 | frames->head[2 + i];
    if ((width && size <= (width == 2 ? PLW_MAX_CONTROL : UINT16_MAX)) || size > INT64_MAX)
        return fail(frames, WEBSOCKET_PROTOCOL_ERROR, "a frame's length is malformed");
    if (!(opcode & CONTROL) && size > frames->max_message - frames->message.size)
        return fail(frames, WEBSOCKET_TOO_BIG, "a message is larger than the size limit");
    if (opcode == WS_TEXT || opcode == WS_BINARY)
        frames->kind = opcode;
    frames->size = (size_t)size;
    frames->taken = 0;
    return frames->in_payload = true;
}

static bool take_head(plw_ws_reader *frames, char **input, size_t *size) {
    while (*size) {
        frames->head[frames->head_size++] = (unsigned char)*(*input)++;
        --*size;
        const char *fault = frames->head_size == 2 ? fault_in_start(frames) : NULL;
        if (fault)
            return fail(frames, WEBSOCKET_PROTOCOL_ERROR, fault);
        if (frames->head_size >= 2 &&
            frames->head_size ==
                2 + length_width(frames->head[1]) + (frames->are_masked ? PLW_MASK_SIZE : 0))
            return begin_payload(frames);
    }
    return false;
}

/* The codes from 1012 to 1014 were registered after the RFC. */
static bool check_close(plw_ws_reader *frames, plw_str payload) {
    const unsigned char *bytes = (const unsigned char *)payload.data;
    unsigned code = payload.size >= 2 ? (unsigned)bytes[0] << 8 | bytes[1] : 0;
    if (!payload.size)
        return true;
    if (!((code >= 1000 && code <= 1003) || (code >= 1007 && code <= 1014) ||
          (code >= 3000 && code <= 4999)))
        return fail(frames, WEBSOCKET_PROTOCOL_ERROR, "a close frame has no valid code");
    return plw_utf8_valid((plw_str){payload.data + 2, payload.size - 2}) ||
           fail(frames, WEBSOCKET_NOT_UTF8, "a close frame's reason is not UTF-8");
}

/* Of an unfinished message, all but the character that may be cut. */
static bool check_text(plw_ws_reader *frames, plw_str text, bool is_whole) {
    size_t end = text.size;
    for (size_t back = 1; !is_whole && back < 4 && back <= text.size - frames->checked; back++) {
        if ((unsigned char)text.data[text.size - back] >= 0xC0) {
            end -= back;
            break;
        }
    }
    plw_str fresh = {text.data + frames->checked, end - frames->checked};
    frames->checked = is_whole ? 0 : end;
    return plw_utf8_valid(fresh) || fail(frames, WEBSOCKET_NOT_UTF8, "a text message is not UTF-8");
}

/* A message that has come in one piece is not copied. */
static bool add_to_message(plw_ws_reader *frames, plw_str part, bool is_last, plw_ws_frame *frame) {
    bool is_copied = frames->message.size || !is_last;
    if (is_copied && !plw_bytes_add(&frames->message, part))
        return fail(frames, WEBSOCKET_TOO_BIG, "a message is larger than the memory that is left");
    plw_str data = is_copied ? plw_bytes_str(&frames->message) : part;
    if ((frames->kind == WS_TEXT && !check_text(frames, data, is_last)) || !is_last)
        return false;
    *frame = (plw_ws_frame){frames->kind, data, frames->message};
    frames->message = (plw_bytes){0};
    frames->kind = WS_CONTINUATION;
    return true;
}

static bool take_payload(plw_ws_reader *frames, char **input, size_t *size, plw_ws_frame *frame) {
    size_t missing = frames->size - frames->taken;
    plw_str part = {*input, *size < missing ? *size : missing};
    plw_opcode opcode = frames->head[0] & OPCODE;
    if (frames->are_masked)
        apply_mask(*input, part.size, frames->head + frames->head_size - PLW_MASK_SIZE,
                   frames->taken);
    if (opcode & CONTROL)
        memcpy(frames->control + frames->taken, part.data, part.size);
    *input += part.size;
    *size -= part.size;
    frames->taken += part.size;
    frames->in_payload = part.size < missing;
    frames->head_size = frames->in_payload ? frames->head_size : 0;
    if (!(opcode & CONTROL))
        return add_to_message(frames, part, !frames->in_payload && (frames->head[0] & FINAL),
                              frame);
    *frame = (plw_ws_frame){.kind = opcode, .data = {frames->control, frames->size}};
    return !frames->in_payload && (opcode != WS_CLOSE || check_close(frames, frame->data));
}

bool plw_ws_next(plw_ws_reader *frames, char **input, size_t *size, plw_ws_frame *frame) {
    while (*size && !frames->fault)
        if ((frames->in_payload || take_head(frames, input, size)) &&
            take_payload(frames, input, size, frame))
            return true;
    return false;
}

bool plw_ws_write(plw_bytes *out, plw_opcode kind, plw_str data, const unsigned char *mask) {
    unsigned char head[PLW_MAX_FRAME_HEAD] = {(unsigned char)(FINAL | kind)};
    size_t length = data.size > UINT16_MAX        ? LENGTH_IN_8
                    : data.size > PLW_MAX_CONTROL ? LENGTH_IN_2
                                                  : data.size;
    size_t size = 2;
    head[1] = (unsigned char)(length | (mask ? MASKED : 0));
    for (size_t i = length_width(head[1]); i-- > 0;)
        head[size++] = (unsigned char)((uint64_t)data.size >> 8 * i);
    for (size_t i = 0; mask && i < PLW_MASK_SIZE; i++)
        head[size++] = mask[i];
    if (!plw_bytes_reserve(out, size + data.size))
        return false;
    plw_bytes_add(out, (plw_str){(const char *)head, size});
    plw_bytes_add(out, data);
    if (mask)
        apply_mask(out->data + out->size - data.size, data.size, mask, 0);
    return true;
}
