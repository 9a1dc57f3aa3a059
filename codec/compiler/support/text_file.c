#include "support/text_file.h"

#include "plugwire/internal/text.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    NOTHING = -2,
    LONGEST_MARK = 4,
    NEVER_UTF_8 = 0xFF
};

static bool complain(const text_file *file, const char *cause) {
    fprintf(stderr, "%s: error: cannot read it: %s\n", printable(plw_str_from(file->path)), cause);
    return false;
}

static bool starts_with(const text_file *file, plw_str bytes) {
    return file->ahead_count >= bytes.size && memcmp(file->ahead, bytes.data, bytes.size) == 0;
}

/* JSON starts with an ASCII character, so a zero byte gives away UTF-16 without a mark. */
static void detect_encoding(text_file *file) {
    bool pair = file->ahead_count >= 2;
    if (starts_with(file, PLW_STR("\xEF\xBB\xBF"))) {
        file->ahead_taken = 3;
    } else if (starts_with(file, PLW_STR("\xFF\xFE")) || starts_with(file, PLW_STR("\xFE\xFF"))) {
        file->encoding = file->ahead[0] == 0xFF ? UTF_16_LE : UTF_16_BE;
        file->ahead_taken = 2;
    } else if (pair && (file->ahead[0] == 0) != (file->ahead[1] == 0)) {
        file->encoding = file->ahead[0] ? UTF_16_LE : UTF_16_BE;
    }
}

/* Adds what has arrived to the raw bytes. False at the end, and after an error. */
static bool read_ahead(text_file *file) {
    if (file->ahead_taken == file->ahead_count)
        file->ahead_taken = file->ahead_count = 0;
    while (!file->ended) {
        ssize_t size = read(file->descriptor, file->ahead + file->ahead_count,
                            sizeof file->ahead - file->ahead_count);
        if (size > 0) {
            file->ahead_count += (size_t)size;
            return true;
        }
        file->ended = size == 0 || errno != EINTR;
        file->failure = size < 0 && file->ended ? errno : 0;
    }
    return false;
}

bool text_file_open(text_file *file, const char *path) {
    return text_file_adopt(file, path,
                           strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY));
}

bool text_file_adopt(text_file *file, const char *path, int descriptor) {
    *file = (text_file){.path = path, .descriptor = descriptor, .put_back = NOTHING};
    if (file->descriptor < 0)
        return complain(file, cause_of(errno));
    while (file->ahead_count < LONGEST_MARK && read_ahead(file))
        continue;
    if (file->failure)
        return text_file_close(file);
    if (starts_with(file, PLW_STR("\xFF\xFE\0\0")) || starts_with(file, PLW_STR("\0\0\xFE\xFF"))) {
        text_file_close(file);
        return complain(file, "it is UTF-32; save it as UTF-8");
    }
    detect_encoding(file);
    return true;
}

bool text_file_close(text_file *file) {
    close(file->descriptor);
    return !file->failure || complain(file, cause_of(file->failure));
}

static int raw_byte(text_file *file) {
    bool any = file->ahead_taken < file->ahead_count || read_ahead(file);
    return any ? file->ahead[file->ahead_taken++] : EOF;
}

/* Half a unit at the end counts as a lone surrogate. */
static long code_unit(text_file *file) {
    long first = raw_byte(file);
    long second = first == EOF ? EOF : raw_byte(file);
    if (second == EOF)
        return first == EOF ? EOF : 0xDC00;
    return file->encoding == UTF_16_LE ? second << 8 | first : first << 8 | second;
}

/* Broken UTF-16 becomes broken UTF-8, which the JSON reader reports in its place. */
static int utf8_byte(text_file *file) {
    if (file->encoding == UTF_8)
        return raw_byte(file);
    if (file->decoded_taken == file->decoded_count) {
        long character = code_unit(file);
        if (character == EOF)
            return EOF;
        if (character >= 0xD800 && character <= 0xDFFF) {
            long low = character < 0xDC00 ? code_unit(file) : 0;
            if (low < 0xDC00 || low > 0xDFFF)
                return NEVER_UTF_8;
            character = 0x10000 + ((character - 0xD800) << 10) + (low - 0xDC00);
        }
        file->decoded_count = plw_utf8_encode(file->decoded, (uint32_t)character);
        file->decoded_taken = 0;
    }
    return (unsigned char)file->decoded[file->decoded_taken++];
}

/* A lone CR is JSON white space, so it ends lines only in a file whose first line ends so. */
static int next_byte(text_file *file) {
    int byte = file->put_back == NOTHING ? utf8_byte(file) : file->put_back;
    file->put_back = NOTHING;
    if (byte == '\r') {
        int following = utf8_byte(file);
        if (following == '\n')
            byte = '\n';
        else
            file->put_back = following;
    }
    if (!file->line_end && (byte == '\n' || byte == '\r'))
        file->line_end = (char)byte;
    return byte == '\r' && file->line_end == '\r' ? '\n' : byte;
}

/* Takes at once the raw bytes before the next line end, where they need no conversion. */
static void take_run(text_file *file, buffer *out, size_t limit) {
    if (file->encoding != UTF_8 || file->put_back != NOTHING)
        return;
    plw_str run = {(const char *)file->ahead + file->ahead_taken,
                   file->ahead_count - file->ahead_taken};
    const char *ends = file->line_end == '\r' ? "\r\n" : "\n\r";
    for (; *ends; ends++) {
        const char *end = memchr(run.data, *ends, run.size);
        run.size = end ? (size_t)(end - run.data) : run.size;
    }
    file->ahead_taken += run.size;
    size_t room = limit + 1 - out->size;
    buffer_add(out, (plw_str){run.data, run.size < room ? run.size : room});
}

bool text_file_line(text_file *file, buffer *out, size_t limit) {
    out->size = 0;
    for (;;) {
        take_run(file, out, limit);
        int byte = next_byte(file);
        if (byte == EOF || byte == '\n')
            return byte != EOF || out->size > 0;
        if (out->size <= limit)
            buffer_char(out, (char)byte);
    }
}

void text_file_whole(text_file *file, buffer *out, size_t limit) {
    out->size = 0;
    for (int byte; out->size <= limit && (byte = next_byte(file)) != EOF;) {
        buffer_char(out, (char)byte);
        take_run(file, out, limit);
    }
}

void position_move(position *at, plw_str text, size_t offset) {
    if (at->line == 0 || offset < at->offset)
        *at = (position){0, 1, 1};
    for (; at->offset < offset && at->offset < text.size; at->offset++) {
        char byte = text.data[at->offset];
        at->line += byte == '\n';
        at->column = byte == '\n' ? 1 : at->column + (((unsigned char)byte & 0xC0) != 0x80);
    }
}
