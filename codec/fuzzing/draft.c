/* Writes JSON for the mutator. Unlike the runtime's writer it refuses nothing. */
#include "plugwire/internal/fuzzing.h"
#include "plugwire/internal/text.h"

#include <stdio.h>
#include <string.h>

size_t plw_fuzz_below(plw_fuzz_draft *draft, size_t bound) {
    draft->random = draft->random * 6364136223846793005u + 1442695040888963407u;
    uint64_t mixed = (draft->random ^ draft->random >> 29) * 0x9E3779B97F4A7C15u;
    return bound ? (size_t)((mixed >> 32) % bound) : 0;
}

void plw_fuzz_put(plw_fuzz_draft *draft, plw_str text) {
    draft->is_full |= text.size > draft->capacity - draft->size;
    if (draft->is_full || !text.size)
        return;
    memcpy(draft->data + draft->size, text.data, text.size);
    draft->size += text.size;
}

static void put_space(plw_fuzz_draft *draft) {
    while (draft->respells && plw_fuzz_below(draft, 3) == 0)
        plw_fuzz_put(draft, (plw_str){&" \t\r"[plw_fuzz_below(draft, 3)], 1});
}

void plw_fuzz_put_comma(plw_fuzz_draft *draft) {
    if (draft->size && draft->data[draft->size - 1] != '[' && draft->data[draft->size - 1] != '{') {
        put_space(draft);
        plw_fuzz_put(draft, PLW_STR(","));
    }
    put_space(draft);
}

static void put_escape(plw_fuzz_draft *draft, uint32_t character) {
    static const char plain[] = "\"\\/\b\f\n\r\t";
    const char *found = character < 128 ? memchr(plain, (int)character, sizeof plain - 1) : NULL;
    char escape[32];
    if (found && !(draft->respells && plw_fuzz_below(draft, 2)))
        snprintf(escape, sizeof escape, "\\%c", "\"\\/bfnrt"[found - plain]);
    else if (character > 0xFFFF)
        snprintf(escape, sizeof escape, "\\u%04x\\u%04X", (unsigned)(0xD7C0 + (character >> 10)),
                 (unsigned)(0xDC00 + (character & 0x3FF)));
    else
        snprintf(escape, sizeof escape, "\\u%04x", (unsigned)character);
    plw_fuzz_put(draft, plw_str_from(escape));
}

void plw_fuzz_put_string(plw_fuzz_draft *draft, plw_str text) {
    plw_fuzz_put(draft, PLW_STR("\""));
    for (size_t at = 0, size; at < text.size; at += size ? size : 1) {
        uint32_t character = 0;
        size = plw_utf8_decode(text.data + at, text.data + text.size, &character);
        if (!size)
            put_escape(draft, (unsigned char)text.data[at]);
        else if (character < ' ' || character == '"' || character == '\\' ||
                 (draft->respells && plw_fuzz_below(draft, 8) == 0))
            put_escape(draft, character);
        else
            plw_fuzz_put(draft, (plw_str){text.data + at, size});
    }
    plw_fuzz_put(draft, PLW_STR("\""));
}

void plw_fuzz_put_name(plw_fuzz_draft *draft, plw_str name) {
    plw_fuzz_put_comma(draft);
    plw_fuzz_put_string(draft, name);
    put_space(draft);
    plw_fuzz_put(draft, PLW_STR(":"));
    put_space(draft);
}

void plw_fuzz_put_value(plw_fuzz_draft *draft, const plw_value *value) {
    bool is_object = value->kind == PLW_OBJECT;
    if (value->kind == PLW_NULL) {
        plw_fuzz_put(draft, PLW_STR("null"));
    } else if (value->kind == PLW_BOOLEAN) {
        plw_fuzz_put(draft, value->boolean ? PLW_STR("true") : PLW_STR("false"));
    } else if (value->kind == PLW_NUMBER) {
        plw_fuzz_put(draft, value->text);
    } else if (value->kind == PLW_STRING) {
        plw_fuzz_put_string(draft, value->text);
    } else {
        plw_fuzz_put(draft, is_object ? PLW_STR("{") : PLW_STR("["));
        for (size_t i = 0; i < value->count; i++) {
            if (is_object)
                plw_fuzz_put_name(draft, value->items[i].name);
            else
                plw_fuzz_put_comma(draft);
            plw_fuzz_put_value(draft, &value->items[i]);
        }
        plw_fuzz_put(draft, is_object ? PLW_STR("}") : PLW_STR("]"));
    }
}

static plw_str string_of_input(plw_fuzz_draft *draft) {
    size_t quotes = 0;
    for (size_t i = 0; i < draft->input.size; i++)
        quotes += draft->input.data[i] == '"';
    plw_str rest = draft->input;
    for (size_t skipped = 2 * plw_fuzz_below(draft, quotes / 2) + 1; skipped > 0; skipped--)
        plw_take_until(&rest, '"');
    return plw_take_until(&rest, '"');
}

plw_str plw_fuzz_word(plw_fuzz_draft *draft) {
    static const plw_str odd[] = {PLW_STR_INIT(""),
                                  PLW_STR_INIT("a"),
                                  PLW_STR_INIT("b"),
                                  PLW_STR_INIT("0"),
                                  PLW_STR_INIT("a\0b"),
                                  PLW_STR_INIT("~/\"\\\n\x1b"),
                                  PLW_STR_INIT("\xC3\xA9\xE2\x80\xA8"),
                                  PLW_STR_INIT("\xF0\x9F\x94\x8C"),
                                  PLW_STR_INIT("../a"),
                                  PLW_STR_INIT("%s%n%00"),
                                  PLW_STR_INIT("2.0"),
                                  PLW_STR_INIT("__proto__")};
    size_t source = plw_fuzz_below(draft, 3);
    if (source == 0 && draft->codec && draft->codec->word_count)
        return draft->codec->words[plw_fuzz_below(draft, draft->codec->word_count)];
    if (source == 1)
        return string_of_input(draft);
    return odd[plw_fuzz_below(draft, sizeof odd / sizeof *odd)];
}
