#include "load/uri.h"

#include "plugwire/internal/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Each with its delimiter, so that an absent part is empty. */
typedef struct uri_parts {
    plw_str scheme;
    plw_str authority;
    plw_str path;
    plw_str query;
} uri_parts;

static plw_str take(plw_str *text, size_t size) {
    plw_str taken = {text->data, size};
    *text = (plw_str){text->data + size, text->size - size};
    return taken;
}

/* The index of the first of `stops` from `start` on, or the size. */
static size_t find_any(plw_str text, size_t start, const char *stops) {
    while (start < text.size && !(text.data[start] && strchr(stops, text.data[start])))
        start++;
    return start;
}

static uri_parts split(plw_str uri) {
    uri_parts parts;
    size_t colon = find_any(uri, 0, ":/?");
    parts.scheme =
        take(&uri, colon > 0 && colon < uri.size && uri.data[colon] == ':' ? colon + 1 : 0);
    bool has_authority = uri.size >= 2 && uri.data[0] == '/' && uri.data[1] == '/';
    parts.authority = take(&uri, has_authority ? find_any(uri, 2, "/?") : 0);
    parts.path = take(&uri, find_any(uri, 0, "?"));
    parts.query = uri;
    return parts;
}

/* The byte of the escape at `at`, or -1. */
static int escaped_byte(plw_str text, size_t at) {
    int high = text.data[at] == '%' && at + 2 < text.size ? plw_hex_value(text.data[at + 1]) : -1;
    int low = high >= 0 ? plw_hex_value(text.data[at + 2]) : -1;
    return low >= 0 ? high * 16 + low : -1;
}

plw_str percent_decoded(plw_str text) {
    buffer out = {0};
    for (size_t i = 0; i < text.size; i++) {
        int byte = escaped_byte(text, i);
        buffer_char(&out, (char)(byte >= 0 ? byte : text.data[i]));
        i += byte >= 0 ? 2 : 0;
    }
    return buffer_str(&out);
}

/* Keeps an escape only where the character itself would mean something else. */
static plw_str normalised(plw_str text) {
    buffer out = {0};
    for (size_t i = 0; i < text.size; i++) {
        int byte = escaped_byte(text, i);
        if (byte >= 0 && strchr("%/?#:", byte))
            buffer_puts(&out, format("%%%02X", (unsigned)byte));
        else
            buffer_char(&out, (char)(byte >= 0 ? byte : text.data[i]));
        i += byte >= 0 ? 2 : 0;
    }
    return buffer_str(&out);
}

plw_str uri_take_fragment(plw_str *reference) {
    plw_str fragment = *reference;
    *reference = take(&fragment, find_any(fragment, 0, "#"));
    take(&fragment, fragment.size > 0);
    return percent_decoded(fragment);
}

/* Up to and with the last '/'. */
static plw_str folder_of(plw_str path) {
    while (path.size && path.data[path.size - 1] != '/')
        path.size--;
    return path;
}

static plw_str without_dot_segments(plw_str path) {
    buffer out = {0};
    while (path.size) {
        plw_str segment = take(&path, find_any(path, 0, "/"));
        plw_str slash = take(&path, path.size > 0);
        if (is_word(segment, "..") && out.size > 1) {
            out.size = folder_of((plw_str){out.data, out.size - 1}).size;
        } else if (!is_among(segment, ". ..")) {
            buffer_add(&out, segment);
            buffer_add(&out, slash);
        }
    }
    return buffer_str(&out);
}

plw_str uri_resolve(plw_str base, plw_str reference) {
    uri_parts outer = split(base);
    uri_parts own = split(normalised(reference));
    if (!own.scheme.size && !own.authority.size) {
        own.authority = outer.authority;
        if (own.path.size == 0) {
            own.path = outer.path;
            own.query = own.query.size ? own.query : outer.query;
        } else if (own.path.data[0] != '/') {
            buffer merged = {0};
            buffer_add(&merged, outer.authority.size && !outer.path.size ? PLW_STR("/")
                                                                         : folder_of(outer.path));
            buffer_add(&merged, own.path);
            own.path = buffer_str(&merged);
        }
    }
    buffer out = {0};
    buffer_add(&out, own.scheme.size ? own.scheme : outer.scheme);
    buffer_add(&out, own.authority);
    for (size_t i = 0; i < out.size; i++)
        out.data[i] = (char)tolower((unsigned char)out.data[i]);
    buffer_add(&out, without_dot_segments(own.path));
    buffer_add(&out, own.query);
    return buffer_str(&out);
}

plw_str uri_of_file(const char *path) {
    char *current = path[0] == '/' ? NULL : realpath(".", NULL);
    buffer escaped = {0};
    for (const char *at = format("/%s/%s", current ? current : "", path); *at; at++) {
        if (strchr("%?#", *at))
            buffer_puts(&escaped, format("%%%02X", (unsigned)*at));
        else if (at[0] != '/' || at[1] != '/')
            buffer_char(&escaped, *at);
    }
    free(current);
    return uri_resolve(PLW_STR("file:///"), buffer_str(&escaped));
}

const char *uri_path_between(plw_str from, plw_str to) {
    uri_parts start = split(from);
    uri_parts end = split(to);
    if (!plw_str_equal(start.scheme, end.scheme) ||
        !plw_str_equal(start.authority, end.authority) || !end.path.size || end.path.data[0] != '/')
        return NULL;
    size_t shared = 1;
    buffer path = {0};
    for (size_t i = 1; i < start.path.size; i++) {
        if (start.path.data[i] != '/')
            continue;
        if (i < end.path.size && memcmp(start.path.data, end.path.data, i + 1) == 0)
            shared = i + 1;
        else
            buffer_puts(&path, "../");
    }
    take(&end.path, shared);
    buffer_add(&path, percent_decoded(end.path));
    return printable(buffer_str(&path));
}
