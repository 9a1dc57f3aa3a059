#include "agent/config_file.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <string.h>

#define LARGEST_FILE ((size_t)1 << 20)

/* JSON starts with ASCII, so a zero among the first two bytes tells as much as a mark. */
static const char *wide_encoding(plw_str bytes) {
    if (bytes.size < 2)
        return NULL;
    if (memcmp(bytes.data, "\xFF\xFE", 2) == 0 || (bytes.data[0] && !bytes.data[1]))
        return "UTF-16LE";
    return memcmp(bytes.data, "\xFE\xFF", 2) == 0 || !bytes.data[0] ? "UTF-16BE" : NULL;
}

static bool narrow(plw_str *text, const char *encoding, plw_arena *arena) {
    size_t room = 2 * text->size;
    char *start = plw_arena_alloc(arena, room);
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return false;
    char *in = (char *)text->data;
    char *out = start;
    bool converted = start && iconv(converter, &in, &text->size, &out, &room) != (size_t)-1;
    iconv_close(converter);
    *text = (plw_str){start, (size_t)(out - start)};
    return converted;
}

/* NULL, or why it cannot be read. */
static const char *read_text(plw_str *text, const char *path, plw_arena *arena) {
    char *bytes = plw_arena_alloc(arena, LARGEST_FILE + 1);
    FILE *file = bytes ? fopen(path, "rb") : NULL;
    if (!file)
        return strerror(errno);
    *text = (plw_str){bytes, fread(bytes, 1, LARGEST_FILE + 1, file)};
    int error = ferror(file) ? errno : 0;
    fclose(file);
    if (error)
        return strerror(error);
    if (text->size > LARGEST_FILE)
        return "it is larger than 1 MiB";
    const char *encoding = wide_encoding(*text);
    if (encoding && !narrow(text, encoding, arena))
        return "it is neither UTF-8 nor UTF-16";
    if (text->size >= 3 && memcmp(text->data, "\xEF\xBB\xBF", 3) == 0)
        *text = (plw_str){text->data + 3, text->size - 3};
    return NULL;
}

static const char *reason_of(const plw_error *err, plw_str text) {
    if (err->code != PLW_ERR_SYNTAX || err->offset >= text.size)
        return err->reason;
    char found = text.data[err->offset];
    size_t before = err->offset;
    while (before > 0 && strchr(" \t\r\n", text.data[before - 1]))
        before--;
    if (found == '/' || found == '#')
        return "JSON has no comments";
    return (found == '}' || found == ']') && before > 0 && text.data[before - 1] == ','
               ? "JSON has no trailing commas"
               : err->reason;
}

int agent_read_config(agent_config_root *out, const char *path, plw_arena *arena,
                      const plw_arguments *arguments) {
    plw_str text = PLW_STR("");
    plw_error err;
    const char *fault = read_text(&text, path, arena);
    if (fault)
        return plw_usage_error(arguments, "cannot read %s: %s", path, fault);
    if (agent_config_root_decode(out, text, arena, &err) == PLW_OK)
        return PLW_GO_ON;
    size_t line = 1;
    size_t column = 1;
    for (size_t i = 0; i < err.offset && i < text.size; i++) {
        bool before_lf = i + 1 < text.size && text.data[i + 1] == '\n';
        bool ends_line = text.data[i] == '\n' || (text.data[i] == '\r' && !before_lf);
        line += ends_line;
        column = ends_line ? 1 : column + (((unsigned char)text.data[i] & 0xC0) != 0x80);
    }
    return plw_usage_error(arguments, "%s:%zu:%zu: %s%s%s", path, line, column, err.pointer,
                           err.pointer[0] ? ": " : "", reason_of(&err, text));
}
