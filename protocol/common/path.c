#include "plugwire/path.h"

#include "common/target.h"

#include "plugwire/internal/text.h"

#include <string.h>
#include <utf8proc.h>

/* Lower case, and '/' for either separator. `out` has room for twice the bytes. */
static plw_str fold(char *out, plw_str path) {
    size_t size = 0;
    for (const char *at = path.data, *end = at + path.size; at < end;) {
        uint32_t character;
        at += plw_utf8_decode(at, end, &character);
        character = character == '\\' ? '/' : (uint32_t)utf8proc_tolower((int32_t)character);
        size += plw_utf8_encode(out + size, character);
    }
    return (plw_str){out, size};
}

static plw_str take_segment(plw_str *path) {
    plw_str segment = {0};
    while (path->size && !segment.size)
        segment = plw_take_until(path, '/');
    return segment;
}

static size_t append(char *out, size_t size, plw_str segment) {
    out[size] = '/';
    memcpy(out + size + 1, segment.data, segment.size);
    return size + 1 + segment.size;
}

/* Moves "c:" or "//server/share" to `out`, and returns its size; 0 if there is neither. */
static size_t take_windows_root(char *out, plw_str *path) {
    const char *text = path->data;
    if (path->size >= 3 && text[0] >= 'a' && text[0] <= 'z' && text[1] == ':' && text[2] == '/') {
        memcpy(out, take_segment(path).data, 2);
        return 2;
    }
    if (path->size < 3 || text[0] != '/' || text[1] != '/' || text[2] == '/')
        return 0;
    plw_str server = take_segment(path);
    plw_str share = take_segment(path);
    out[0] = '/';
    return share.size ? append(out, append(out, 1, server), share) : 0;
}

plw_status plw_path_normalize(plw_str *out, plw_str path, plw_path_style style, plw_arena *arena) {
    bool windows = style == PLW_PATH_WINDOWS;
    *out = (plw_str){0};
    if (path.size == 0 || !plw_utf8_valid(path) || (!windows && path.data[0] != '/'))
        return PLW_ERR_VALUE;
    size_t room = path.size * (windows ? 2 : 1) + 2;
    char *text = plw_arena_alloc(arena, windows ? room * 2 : room);
    if (!text)
        return PLW_ERR_MEMORY;
    size_t root = 0;
    if (windows) {
        path = fold(text + room, path);
        root = take_windows_root(text, &path);
        if (!root)
            return PLW_ERR_VALUE;
    }

    size_t size = root;
    for (plw_str segment; (segment = take_segment(&path)).size;) {
        if (plw_str_equal(segment, PLW_STR(".."))) {
            while (size > root && text[--size] != '/') {
            }
        } else if (!plw_str_equal(segment, PLW_STR("."))) {
            size = append(text, size, segment);
        }
    }
    if (size == root)
        text[size++] = '/';
    text[size] = '\0';
    *out = (plw_str){text, size};
    return PLW_OK;
}
