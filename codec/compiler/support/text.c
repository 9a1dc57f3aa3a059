#include "support/text.h"

#include "plugwire/internal/memory.h"
#include "plugwire/internal/number.h"
#include "plugwire/internal/text.h"

#include <stdio.h>
#include <string.h>

void buffer_add(buffer *out, plw_str text) {
    size_t needed = out->size + text.size + 1;
    if (!out->data || needed > out->capacity) {
        out->data = pool_grow(out->data, out->capacity, needed * 2);
        out->capacity = needed * 2;
    }
    if (text.size)
        memcpy(out->data + out->size, text.data, text.size);
    out->size += text.size;
    out->data[out->size] = '\0';
}

void buffer_char(buffer *out, char character) {
    buffer_add(out, (plw_str){&character, 1});
}

void buffer_puts(buffer *out, const char *text) {
    buffer_add(out, plw_str_from(text));
}

void buffer_code_point(buffer *out, uint32_t code_point) {
    char bytes[4];
    buffer_add(out, (plw_str){bytes, plw_utf8_encode(bytes, code_point)});
}

void buffer_join(buffer *out, const char *separator, const char *text) {
    if (out->size)
        buffer_puts(out, separator);
    buffer_puts(out, text);
}

const char *buffer_text(const buffer *in) {
    return in->size ? in->data : "";
}

plw_str buffer_str(const buffer *in) {
    return (plw_str){buffer_text(in), in->size};
}

const char *format_list(const char *pattern, va_list arguments) {
    const char *text = plw_arena_format(pool_arena(), pattern, arguments).data;
    if (!text)
        out_of_memory();
    return text;
}

const char *format(const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    const char *text = format_list(pattern, arguments);
    va_end(arguments);
    return text;
}

/* A terminal would obey it, or it would reorder the line. */
static bool is_control(uint32_t character) {
    return character < 0x20 || (character >= 0x7F && character < 0xA0) ||
           (character >= 0x2028 && character <= 0x202E) ||
           (character >= 0x2066 && character <= 0x2069);
}

static void add_escaped(buffer *out, plw_str text, const char *backslashed) {
    for (size_t at = 0; at < text.size;) {
        uint32_t character;
        size_t size = plw_utf8_decode(text.data + at, text.data + text.size, &character);
        /* CI services take "##[" anywhere in a line for a command. */
        bool opens_command = at >= 2 && memcmp(text.data + at - 2, "##[", 3) == 0;
        at += size ? size : 1;
        if (!size) {
            buffer_code_point(out, PLW_REPLACEMENT_CHARACTER);
        } else if (is_control(character) || opens_command) {
            buffer_puts(out, format("\\u%04x", (unsigned)character));
        } else {
            if (character < 0x80 && strchr(backslashed, (int)character))
                buffer_char(out, '\\');
            buffer_code_point(out, character);
        }
    }
}

const char *quoted(plw_str text) {
    buffer out = {0};
    buffer_char(&out, '"');
    add_escaped(&out, text, "\"\\");
    buffer_char(&out, '"');
    return buffer_text(&out);
}

const char *printable(plw_str text) {
    buffer out = {0};
    add_escaped(&out, text, "");
    return buffer_text(&out);
}

const char *compact(const plw_value *value) {
    plw_str json;
    if (plw_value_encode(&json, value, pool_arena(), NULL) != PLW_OK)
        out_of_memory();
    return json.data;
}

void buffer_pointer_step(buffer *out, plw_str step) {
    buffer_char(out, '/');
    for (size_t i = 0; i < step.size; i++) {
        if (step.data[i] == '~' || step.data[i] == '/')
            buffer_puts(out, step.data[i] == '~' ? "~0" : "~1");
        else
            buffer_char(out, step.data[i]);
    }
}

plw_str step_name(const plw_value *container, size_t index) {
    return container->kind == PLW_OBJECT ? container->items[index].name
                                         : plw_str_from(format("%zu", index));
}

plw_str take_pointer_step(plw_str *pointer) {
    buffer step = {0};
    size_t at = 1;
    for (; at < pointer->size && pointer->data[at] != '/'; at++) {
        plw_str pair = {pointer->data + at, at + 1 < pointer->size ? 2 : 1};
        if (is_among(pair, "~0 ~1"))
            buffer_char(&step, pointer->data[++at] == '0' ? '~' : '/');
        else
            buffer_char(&step, pointer->data[at]);
    }
    *pointer = (plw_str){pointer->data + at, pointer->size - at};
    return buffer_str(&step);
}

bool is_word(plw_str text, const char *word) {
    return plw_str_equal(text, plw_str_from(word));
}

bool is_among(plw_str text, const char *words) {
    while (*words) {
        size_t size = strcspn(words, " ");
        if (plw_str_equal(text, (plw_str){words, size}))
            return true;
        words += size + (words[size] == ' ');
    }
    return false;
}

bool take_prefix(plw_str *text, const char *prefix) {
    size_t size = strlen(prefix);
    if (size > text->size || (size && memcmp(text->data, prefix, size) != 0))
        return false;
    *text = (plw_str){text->data + size, text->size - size};
    return true;
}

const plw_value *member(const plw_value *object, const char *name) {
    return plw_value_member(object, plw_str_from(name));
}

const plw_value *child(const plw_value *parent, plw_str step) {
    char digits[PLW_NUMBER_BUFFER];
    for (size_t i = 0; parent->kind == PLW_ARRAY && i < parent->count; i++)
        if (plw_str_equal(plw_number_from_uint(digits, i), step))
            return &parent->items[i];
    return plw_value_member(parent, step);
}
