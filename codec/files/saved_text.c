#include "saved_text.h"

#include "plugwire/internal/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unicode/ucnv.h>
#include <unistd.h>

#define LONGEST_MARK 4

static void read_more(plw_text_stream *stream) {
    ssize_t size = read(stream->descriptor, stream->raw + stream->waiting,
                        sizeof stream->raw - stream->waiting);
    if (size < 0 && errno != EINTR)
        stream->failure = errno;
    stream->has_ended = size == 0 || stream->failure;
    stream->waiting += size > 0 ? (size_t)size : 0;
}

void plw_text_open(plw_text_stream *stream, int descriptor) {
    *stream = (plw_text_stream){.descriptor = descriptor, .failure = descriptor < 0 ? errno : 0};
    while (!stream->failure && !stream->has_ended && stream->waiting < LONGEST_MARK)
        read_more(stream);
    UErrorCode status = U_ZERO_ERROR;
    int32_t mark = 0;
    const char *encoding =
        ucnv_detectUnicodeSignature(stream->raw, (int32_t)stream->waiting, &mark, &status);
    /* Release 0.1.0 read settings in UTF-16 without a mark, and what it read must still open. */
    if (!encoding && stream->waiting > 1 && !stream->raw[0] != !stream->raw[1])
        encoding = stream->raw[0] ? "UTF-16LE" : "UTF-16BE";
    stream->waiting -= (size_t)mark;
    memmove(stream->raw, stream->raw + mark, stream->waiting);
    if (!encoding || strcmp(encoding, "UTF-8") == 0)
        return;
    stream->decoder = ucnv_open(encoding, &status);
    stream->encoder = ucnv_open("UTF-8", &status);
    ucnv_setToUCallBack(stream->decoder, UCNV_TO_U_CALLBACK_STOP, NULL, NULL, NULL, &status);
    if (U_FAILURE(status))
        stream->failure = status == U_MEMORY_ALLOCATION_ERROR ? ENOMEM : EILSEQ;
}

/* The converters keep a character that is split between two parts. */
static plw_str decode(plw_text_stream *stream, plw_str raw) {
    UChar pivot[1024];
    UChar *pivot_from = pivot;
    UChar *pivot_to = pivot;
    char *end = stream->decoded;
    UErrorCode status = U_ZERO_ERROR;
    ucnv_convertEx(stream->encoder, stream->decoder, &end, end + sizeof stream->decoded, &raw.data,
                   raw.data + raw.size, pivot, &pivot_from, &pivot_to,
                   pivot + sizeof pivot / sizeof *pivot, false, (UBool)stream->has_ended, &status);
    if (U_FAILURE(status))
        stream->failure = EILSEQ;
    return (plw_str){stream->decoded, (size_t)(end - stream->decoded)};
}

plw_str plw_text_next(plw_text_stream *stream) {
    plw_str part = PLW_STR("");
    while (!part.size && !stream->failure && (stream->waiting || !stream->has_ended)) {
        if (!stream->waiting)
            read_more(stream);
        part = (plw_str){stream->raw, stream->waiting};
        stream->waiting = 0;
        if (stream->decoder && !stream->failure)
            part = decode(stream, part);
    }
    return part;
}

int plw_text_close(plw_text_stream *stream) {
    ucnv_close(stream->decoder);
    ucnv_close(stream->encoder);
    if (stream->descriptor >= 0)
        close(stream->descriptor);
    return stream->failure;
}

int plw_text_read(plw_str *text, const char *path, size_t most, plw_arena *arena) {
    plw_text_stream stream;
    char *all = NULL;
    size_t room = 0;
    *text = PLW_STR("");
    plw_text_open(&stream, open(path, O_RDONLY | O_CLOEXEC));
    for (plw_str part; text->size <= most && (part = plw_text_next(&stream)).size;) {
        size_t size = text->size + part.size;
        if (size >= room) {
            all = plw_arena_grow(arena, all, room, 2 * size);
            room = 2 * size;
        }
        if (!all) {
            stream.failure = ENOMEM;
            break;
        }
        memcpy(all + text->size, part.data, part.size);
        all[size] = '\0';
        *text = (plw_str){all, size};
    }
    return plw_text_close(&stream);
}

const char *plw_text_reason(int error) {
    return error == EILSEQ ? "it is neither UTF-8 nor UTF-16" : strerror(error);
}

void plw_position_move(plw_position *place, plw_str text, size_t offset) {
    if (!place->line_end)
        place->line_end = text.size && memchr(text.data, '\n', text.size) ? '\n' : '\r';
    if (place->line == 0 || offset < place->offset)
        *place = (plw_position){0, 1, 1, place->line_end};
    for (; place->offset < offset && place->offset < text.size; place->offset++) {
        char byte = text.data[place->offset];
        place->line += byte == place->line_end;
        place->column = byte == place->line_end ? 1 : place->column + ((byte & 0xC0) != 0x80);
    }
}
