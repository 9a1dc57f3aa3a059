#include "common/base64.h"

#include <string.h>

static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

plw_status plw_base64_encode(plw_str *out, plw_str bytes, plw_arena *arena) {
    char *text = plw_arena_alloc(arena, (bytes.size + 2) / 3 * 4);
    if (!text)
        return PLW_ERR_MEMORY;
    *out = (plw_str){text, 0};
    for (size_t at = 0; at < bytes.size; at += 3) {
        uint32_t group = 0;
        for (size_t i = at; i < at + 3; i++)
            group = group << 8 | (i < bytes.size ? (unsigned char)bytes.data[i] : 0u);
        for (size_t i = 0; i < 4; i++)
            text[out->size++] =
                (char)(at + i <= bytes.size ? alphabet[group >> (18 - 6 * i) & 63] : '=');
    }
    return PLW_OK;
}

plw_status plw_base64_decode(plw_str *out, plw_str text, plw_arena *arena) {
    if (text.size % 4)
        return PLW_ERR_VALUE;
    for (int padding = 0; padding < 2 && text.size && text.data[text.size - 1] == '='; padding++)
        text.size--;
    char *bytes = plw_arena_alloc(arena, text.size);
    if (!bytes)
        return PLW_ERR_MEMORY;
    *out = (plw_str){bytes, 0};
    uint32_t bits = 0;
    for (size_t i = 0; i < text.size; i++) {
        const char *digit = memchr(alphabet, text.data[i], sizeof alphabet - 1);
        if (!digit)
            return PLW_ERR_VALUE;
        bits = (bits & 0xFF) << 6 | (uint32_t)(digit - alphabet);
        if (i % 4)
            bytes[out->size++] = (char)(bits >> (6 - 2 * (i % 4)));
    }
    return PLW_OK;
}

plw_status plw_base64_each(plw_status (*convert)(plw_str *, plw_str, plw_arena *),
                           const plw_str **out, const plw_str *in, size_t count, plw_arena *arena) {
    plw_str *converted = plw_arena_alloc(arena, count * sizeof *converted);
    plw_status status = converted ? PLW_OK : PLW_ERR_MEMORY;
    for (size_t i = 0; i < count && status == PLW_OK; i++)
        status = convert(&converted[i], in[i], arena);
    *out = converted;
    return status;
}
