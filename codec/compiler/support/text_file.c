#include "support/text_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

bool text_file_open(text_file *file, const char *path) {
    return text_file_adopt(file, path,
                           strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY));
}

bool text_file_adopt(text_file *file, const char *path, int descriptor) {
    *file = (text_file){.path = path};
    plw_text_open(&file->stream, descriptor);
    return !file->stream.failure || text_file_close(file);
}

bool text_file_close(text_file *file) {
    int error = plw_text_close(&file->stream);
    if (error)
        fprintf(stderr, "%s: error: cannot read it: %s\n", printable(plw_str_from(file->path)),
                error == EILSEQ ? plw_text_reason(error) : cause_of(error));
    return !error;
}

static bool has_more(text_file *file) {
    if (!file->ahead.size)
        file->ahead = plw_text_next(&file->stream);
    return file->ahead.size > 0;
}

static void add_within(buffer *out, plw_str text, size_t limit) {
    size_t room = limit + 1 - out->size;
    buffer_add(out, (plw_str){text.data, text.size < room ? text.size : room});
}

/* Adds what has arrived of the current line. True if it has also taken the line's end. */
static bool take_part(text_file *file, buffer *out, size_t limit) {
    plw_str run = file->ahead;
    for (const char *ends = file->line_end == '\r' ? "\r\n" : "\n\r"; *ends; ends++) {
        const char *end = memchr(run.data, *ends, run.size);
        run.size = end ? (size_t)(end - run.data) : run.size;
    }
    add_within(out, run, limit);
    file->ahead = (plw_str){run.data + run.size, file->ahead.size - run.size};
    char end = take_prefix(&file->ahead, "\r") ? '\r' : '\0';
    if ((!end || has_more(file)) && take_prefix(&file->ahead, "\n"))
        end = '\n';
    if (!file->line_end)
        file->line_end = end;
    /* A lone CR is JSON white space, so it ends lines only in a file whose first line ends so. */
    bool is_space = end == '\r' && file->line_end != '\r';
    if (is_space)
        add_within(out, PLW_STR("\r"), limit);
    return end && !is_space;
}

bool text_file_line(text_file *file, buffer *out, size_t limit) {
    for (out->size = 0; has_more(file);)
        if (take_part(file, out, limit))
            return true;
    return out->size > 0 && !file->stream.failure;
}

bool text_file_whole(text_file *file, buffer *out, size_t limit) {
    for (out->size = 0; out->size <= limit && has_more(file);)
        if (take_part(file, out, limit))
            add_within(out, PLW_STR("\n"), limit);
    return !file->stream.failure;
}
