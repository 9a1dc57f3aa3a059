#include "common/target.h"

#include "plugwire/internal/text.h"

#include <string.h>

plw_str plw_target_path(plw_str target) {
    return plw_take_until(&target, '?');
}

plw_str plw_target_parameter(plw_str target, const char *name) {
    plw_take_until(&target, '?');
    while (target.size) {
        plw_str pair = plw_take_until(&target, '&');
        if (plw_str_equal(plw_take_until(&pair, '='), plw_str_from(name)))
            return pair;
    }
    return (plw_str){0};
}

plw_str plw_percent_decode(plw_str text, bool in_query, plw_arena *arena) {
    char *out = plw_arena_alloc(arena, text.size + 1);
    size_t size = 0;
    for (size_t i = 0; out && i < text.size; i++) {
        char each = text.data[i];
        if (each == '%' && text.size - i > 2 && plw_hex_value(text.data[i + 1]) >= 0 &&
            plw_hex_value(text.data[i + 2]) >= 0) {
            each = (char)(plw_hex_value(text.data[i + 1]) * 16 + plw_hex_value(text.data[i + 2]));
            i += 2;
        } else if (each == '+' && in_query) {
            each = ' ';
        }
        out[size++] = each;
    }
    return (plw_str){out, size};
}

static bool is_unreserved(char each) {
    return (each >= 'a' && each <= 'z') || (each >= 'A' && each <= 'Z') ||
           (each >= '0' && each <= '9') || (each && strchr("-._~", each));
}

plw_str plw_percent_encode(plw_str text, const char *kept, plw_arena *arena) {
    static const char digits[] = "0123456789ABCDEF";
    char *out = plw_arena_alloc(arena, 3 * text.size + 1);
    size_t size = 0;
    for (size_t i = 0; out && i < text.size; i++) {
        char each = text.data[i];
        if (is_unreserved(each) || (each && strchr(kept, each))) {
            out[size++] = each;
        } else {
            out[size++] = '%';
            out[size++] = digits[(unsigned char)each >> 4];
            out[size++] = digits[each & 15];
        }
    }
    return (plw_str){out, size};
}
