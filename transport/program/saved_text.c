#include "program/saved_text.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <string.h>

#define MOST_SETTINGS ((size_t)1 << 20)

/* Text starts with ASCII more often than not, so without a mark a zero byte gives UTF-16 away.
 * NULL for UTF-8. */
static const char *wide_encoding(plw_str raw) {
    const unsigned char *first = (const unsigned char *)raw.data;
    if (raw.size > 1 && (first[0] == 0xFE || (!first[0] && first[1])))
        return "UTF-16BE";
    return raw.size > 1 && (first[0] == 0xFF || (first[0] && !first[1])) ? "UTF-16LE" : NULL;
}

static bool narrow(char **out, plw_str wide, const char *encoding) {
    size_t room = 2 * wide.size;
    char *in = (char *)wide.data;
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return false;
    bool is_whole = iconv(converter, &in, &wide.size, out, &room) != (size_t)-1;
    iconv_close(converter);
    return is_whole;
}

bool plw_saved_text_convert(plw_str *text, plw_arena *arena) {
    const char *encoding = wide_encoding(*text);
    char *start = plw_arena_alloc(arena, (encoding ? 2 : 1) * text->size + 1);
    char *end = start;
    if (!start || (encoding && !narrow(&end, *text, encoding)))
        return false;
    if (!encoding && text->size)
        end = (char *)memcpy(start, text->data, text->size) + text->size;
    *end = '\0';
    start += strncmp(start, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    *text = (plw_str){start, (size_t)(end - start)};
    return true;
}

plw_saved_place plw_saved_text_place(plw_str text, size_t offset) {
    plw_saved_place at = {1, 1};
    for (size_t i = 0; i < offset && i < text.size; i++) {
        char each = text.data[i];
        bool is_before_lf = i + 1 < text.size && text.data[i + 1] == '\n';
        bool ends_line = each == '\n' || (each == '\r' && !is_before_lf);
        at.line += ends_line;
        at.column = ends_line ? 1 : at.column + ((each & 0xC0) != 0x80);
    }
    return at;
}

int plw_settings_read(plw_str *text, const char *path, plw_arena *arena,
                      const plw_arguments *arguments) {
    char *raw = plw_arena_alloc(arena, MOST_SETTINGS + 1);
    FILE *file = raw ? fopen(path, "rb") : NULL;
    if (!file)
        return plw_system_error(arguments, raw ? -errno : UV_ENOMEM, "cannot read %s", path);
    *text = (plw_str){raw, fread(raw, 1, MOST_SETTINGS + 1, file)};
    int error = ferror(file) ? -errno : 0;
    const char *problem = NULL;
    fclose(file);
    if (error)
        return plw_system_error(arguments, error, "cannot read %s", path);
    if (text->size > MOST_SETTINGS)
        problem = "it is larger than 1 MiB";
    if (!problem && !plw_saved_text_convert(text, arena))
        problem = "it is neither UTF-8 nor UTF-16";
    return problem ? plw_usage_error(arguments, "cannot read %s: %s", path, problem) : PLW_GO_ON;
}

int plw_settings_blame(const char *path, plw_str text, const plw_error *err,
                       const plw_arguments *arguments) {
    plw_saved_place at = plw_saved_text_place(text, err->offset);
    return plw_usage_error(arguments, "%s:%zu:%zu: %s%s%s", path, at.line, at.column, err->pointer,
                           err->pointer[0] ? ": " : "", err->reason);
}
