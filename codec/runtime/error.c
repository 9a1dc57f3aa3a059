#include "plugwire/internal/number.h"
#include "plugwire/internal/text.h"

#include <string.h>

/* Every level takes at least one byte of a pointer, so deeper ones could not be shown. */
#define MAX_LEVELS (sizeof((plw_error *)0)->pointer)

typedef struct level {
    bool is_object;
    size_t index;
    const char *name; /* Behind the opening quote; NULL between members. */
    const char *name_end;
} level;

static const char *closing_quote(const char *at, const char *end) {
    while (at < end && *at != '"')
        at += *at == '\\' && end - at > 1 ? 2 : 1;
    return at < end ? at : NULL;
}

static size_t open_levels(level *levels, plw_str json, size_t offset) {
    const char *end = json.data + json.size;
    const char *target = json.data + offset;
    size_t depth = 0;
    for (const char *at = json.data; at <= target && at < end; at++) {
        level *top = depth > 0 && depth <= MAX_LEVELS ? &levels[depth - 1] : NULL;
        if (*at == '"') {
            const char *close = closing_quote(at + 1, end);
            bool broken = !close || (at < target && close >= target);
            if (broken)
                break;
            if (top && top->is_object && !top->name) {
                top->name = at + 1;
                top->name_end = close;
            }
            at = close;
        } else if (at == target) {
            break;
        } else if (*at == '{' || *at == '[') {
            if (depth < MAX_LEVELS)
                levels[depth] = (level){.is_object = *at == '{'};
            depth++;
        } else if ((*at == '}' || *at == ']') && depth > 0) {
            depth--;
        } else if (*at == ',' && top) {
            top->index++;
            top->name = NULL;
        }
    }
    return depth < MAX_LEVELS ? depth : MAX_LEVELS;
}

static bool append(plw_error *err, size_t *size, plw_str text) {
    if (*size + text.size >= sizeof err->pointer)
        return false;
    memcpy(err->pointer + *size, text.data, text.size);
    *size += text.size;
    return true;
}

static bool append_name(plw_error *err, size_t *size, const char *at, const char *end) {
    while (at < end) {
        uint32_t character;
        size_t taken = *at == '\\' ? plw_escape_decode(at, end, &character)
                                   : plw_utf8_decode(at, end, &character);
        if (!taken || character == 0)
            return false;
        char bytes[4];
        plw_str text = character == '~'   ? PLW_STR("~0")
                       : character == '/' ? PLW_STR("~1")
                                          : (plw_str){bytes, plw_utf8_encode(bytes, character)};
        if (!append(err, size, text))
            return false;
        at += taken;
    }
    return true;
}

static bool append_level(plw_error *err, size_t *size, const level *step) {
    char digits[PLW_NUMBER_BUFFER];
    if ((step->is_object && !step->name) || !append(err, size, PLW_STR("/")))
        return false;
    return step->is_object ? append_name(err, size, step->name, step->name_end)
                           : append(err, size, plw_number_from_uint(digits, step->index));
}

plw_status plw_error_set(plw_error *err, plw_status code, const char *reason) {
    if (err)
        *err = (plw_error){.code = code, .reason = reason, .offset = PLW_NO_OFFSET};
    return code;
}

plw_status plw_error_locate(plw_error *err, plw_status code, const char *reason, plw_str json,
                            size_t offset) {
    if (!err)
        return code;
    plw_error_set(err, code, reason);
    err->offset = offset;
    level levels[MAX_LEVELS];
    size_t depth = json.size ? open_levels(levels, json, offset) : 0;
    size_t whole = 0;
    for (size_t i = 0, size = 0; i < depth && append_level(err, &size, &levels[i]); i++)
        whole = size;
    err->pointer[whole] = '\0';
    return code;
}
