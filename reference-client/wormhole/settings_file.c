#include "settings_file.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <string.h>

#define MOST_BYTES ((size_t)1 << 20)

static bool starts_with(plw_str text, plw_str start) {
    return text.size >= start.size && memcmp(text.data, start.data, start.size) == 0;
}

/* JSON starts with ASCII, so without a mark a zero byte gives UTF-16 away. NULL for UTF-8. */
static const char *wide_encoding(plw_str raw) {
    if (raw.size < 2)
        return NULL;
    if (starts_with(raw, PLW_STR("\xFF\xFE")) || raw.data[1] == '\0')
        return "UTF-16LE";
    return starts_with(raw, PLW_STR("\xFE\xFF")) || raw.data[0] == '\0' ? "UTF-16BE" : NULL;
}

static bool convert(plw_str *text, const char *encoding, plw_arena *arena) {
    size_t room = 2 * text->size;
    char *start = plw_arena_alloc(arena, room);
    char *out = start;
    char *in = (char *)text->data;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return false;
    bool converted = start && iconv(converter, &in, &text->size, &out, &room) != (size_t)-1;
    iconv_close(converter);
    if (converted)
        *text = (plw_str){start, (size_t)(out - start)};
    return converted;
}

int settings_file_read(plw_str *text, const char *path, plw_arena *arena,
                       const plw_arguments *arguments) {
    char *raw = plw_arena_alloc(arena, MOST_BYTES + 1);
    FILE *file = raw ? fopen(path, "rb") : NULL;
    *text = (plw_str){raw, file ? fread(raw, 1, MOST_BYTES + 1, file) : 0};
    const char *problem = !file || ferror(file) ? strerror(errno) : NULL;
    if (file)
        fclose(file);
    if (problem || !raw)
        return plw_usage_error(arguments, "cannot read %s: %s", path, problem);
    if (text->size > MOST_BYTES)
        return plw_usage_error(arguments, "%s is larger than 1 MiB", path);
    const char *encoding = wide_encoding(*text);
    if (encoding && !convert(text, encoding, arena))
        return plw_usage_error(arguments, "%s is neither UTF-8 nor UTF-16", path);
    plw_str mark = PLW_STR("\xEF\xBB\xBF");
    if (starts_with(*text, mark))
        *text = (plw_str){text->data + mark.size, text->size - mark.size};
    return PLW_GO_ON;
}

int settings_file_blame(const char *path, plw_str text, const plw_error *err,
                        const plw_arguments *arguments) {
    size_t offset = err->offset < text.size ? err->offset : text.size;
    size_t line = 1;
    size_t column = 1;
    for (size_t i = 0; i < offset; i++) {
        char each = text.data[i];
        bool ends_line =
            each == '\n' || (each == '\r' && (i + 1 == text.size || text.data[i + 1] != '\n'));
        line += ends_line;
        column = ends_line ? 1 : column + ((each & 0xC0) != 0x80);
    }
    return plw_usage_error(arguments, "%s:%zu:%zu: %s%s%s", path, line, column, err->pointer,
                           err->pointer[0] ? ": " : "", err->reason);
}
