#include "load/notation.h"

#include <string.h>
#include <strings.h>

notation notation_of(const char *path, notation usual) {
    const char *extension = strrchr(path, '.') ? strrchr(path, '.') : "";
    if (strcasecmp(extension, ".yaml") == 0 || strcasecmp(extension, ".yml") == 0)
        return NOTATION_YAML;
    return strcasecmp(extension, ".jsonc") == 0 ? NOTATION_JSONC : usual;
}

/* One that is never closed is none, and so is left for the reader to refuse. */
static size_t comment_size(const char *at) {
    if (at[0] == '/' && at[1] == '/')
        return strcspn(at, "\n");
    const char *end = at[0] == '/' && at[1] == '*' ? strstr(at + 2, "*/") : NULL;
    return end ? (size_t)(end + 2 - at) : 0;
}

/* Spaces take the place of what JSON lacks, so that every offset stays. */
static plw_str blanked(plw_str text, bool takes_commas) {
    char *plain = memcpy(pool_alloc(text.size + 1), text.data, text.size);
    char *comma = NULL;
    char last = ',';
    for (char *at = plain; *at; at++) {
        size_t size = comment_size(at);
        memset(at, ' ', size);
        if (strchr(" \t\r\n", *at))
            continue;
        if (*at == '/')
            break;
        if (comma && takes_commas && strchr("]}", *at))
            *comma = ' ';
        comma = *at == ',' && !strchr(",:[{", last) ? at : NULL;
        last = *at;
        for (bool in_string = *at == '"'; in_string && at[1];) {
            in_string = *++at != '"';
            at += *at == '\\' && at[1];
        }
    }
    return (plw_str){plain, text.size};
}

plw_status decode_notation(plw_value *out, plw_str text, notation written, plw_arena *arena,
                           plw_error *err) {
    if (written == NOTATION_YAML)
        return decode_yaml(out, text, arena, err);
    return decode_json(out,
                       written == NOTATION_JSON ? text : blanked(text, written == NOTATION_JSONC),
                       arena, err);
}

const char *pointer_at(const plw_value *root, size_t offset) {
    buffer pointer = {0};
    for (const plw_value *at = root; at->offset < offset;) {
        const plw_value *inner = NULL;
        size_t nearest = 0;
        for (const plw_value *each = at->items; each < at->items + at->count; each++) {
            size_t start = at->kind == PLW_OBJECT ? each->name_offset : each->offset;
            inner = start <= offset && start >= nearest ? each : inner;
            nearest = inner == each ? start : nearest;
        }
        if (!inner)
            break;
        buffer_pointer_step(&pointer, step_name(at, (size_t)(inner - at->items)));
        at = inner;
    }
    return buffer_text(&pointer);
}
