#include "emit/code.h"

#include "plugwire/internal/text.h"

#include <assert.h>
#include <string.h>

#define INDENT 4
#define WIDTH 96

static void add_line(code *out, plw_str line) {
    if (line.size) {
        bool is_label =
            line.data[line.size - 1] == ':' && line.data[0] >= 'a' && line.data[0] <= 'z';
        out->depth -= line.data[0] == '}';
        for (int i = 0; i < (out->depth - is_label) * INDENT; i++)
            buffer_char(&out->text, ' ');
        buffer_add(&out->text, line);
        out->depth += line.data[line.size - 1] == '{' && line.data[0] != '/' && line.data[0] != ' ';
    }
    buffer_char(&out->text, '\n');
}

static const char *value_of(plw_str name, const char *const *pairs) {
    while (*pairs && !is_word(name, *pairs))
        pairs += 2;
    assert(*pairs && "a placeholder has no value");
    return pairs[1];
}

void code_put(code *out, const char *const *template_and_pairs) {
    buffer line = {0};
    for (const char *at = template_and_pairs[0]; *at; at++) {
        if (*at == '$') {
            plw_str name = {at + 1, strcspn(at + 1, "$")};
            buffer_puts(&line, value_of(name, template_and_pairs + 1));
            at += name.size + 1;
        } else if (*at == '\n') {
            add_line(out, buffer_str(&line));
            line.size = 0;
        } else {
            buffer_char(&line, *at);
        }
    }
}

void code_lines(code *out, const char *text) {
    for (const char *end; (end = strchr(text, '\n')); text = end + 1)
        add_line(out, (plw_str){text, (size_t)(end - text)});
}

static bool is_full(const code *out, const buffer *line, size_t addition) {
    return (size_t)out->depth * INDENT + line->size + addition >= WIDTH;
}

static bool is_blank(char character) {
    return (unsigned char)character <= ' ';
}

/* Compilers warn about these, since they can make code look like a comment. */
static bool is_bidi_control(uint32_t character) {
    return (character >= 0x202A && character <= 0x202E) ||
           (character >= 0x2066 && character <= 0x2069);
}

/* Pulls apart what would end the comment, open another, or be a trigraph. */
static void add_defused(buffer *line, plw_str word) {
    for (size_t at = 0, size; at < word.size; at += size ? size : 1) {
        uint32_t character;
        size = plw_utf8_decode(word.data + at, word.data + word.size, &character);
        if (at > 0 && is_among((plw_str){word.data + at - 1, 2}, "*/ /* ??"))
            buffer_char(line, ' ');
        buffer_code_point(line, !size || is_bidi_control(character) ? PLW_REPLACEMENT_CHARACTER
                                                                    : character);
    }
}

void code_comment(code *out, plw_str text) {
    buffer line = {0};
    for (size_t at = 0; at < text.size; at++) {
        plw_str word = {text.data + at, 0};
        for (; at < text.size && !is_blank(text.data[at]); at++)
            word.size++;
        if (word.size == 0)
            continue;
        if (line.size == 0) {
            buffer_puts(&line, "/*");
        } else if (is_full(out, &line, word.size) && line.data[line.size - 1] != '\\') {
            add_line(out, buffer_str(&line));
            line.size = 0;
            buffer_puts(&line, " *");
        }
        buffer_char(&line, ' ');
        add_defused(&line, word);
    }
    if (line.size)
        PUT(out, "$text$ */\n", "text", line.data);
}

void code_list(code *out, const char *const *items, size_t count) {
    buffer line = {0};
    for (size_t i = 0; i < count; i++) {
        buffer_join(&line, " ", items[i]);
        buffer_char(&line, ',');
        if (i + 1 == count || is_full(out, &line, strlen(items[i + 1]))) {
            add_line(out, buffer_str(&line));
            line.size = 0;
        }
    }
}

const char *c_string(plw_str bytes) {
    buffer literal = {0};
    buffer_char(&literal, '"');
    for (size_t i = 0; i < bytes.size; i++) {
        unsigned char byte = (unsigned char)bytes.data[i];
        if (byte < ' ' || byte > '~') {
            buffer_puts(&literal, format("\\%03o", byte));
            continue;
        }
        if (byte == '"' || byte == '\\' || byte == '?')
            buffer_char(&literal, '\\');
        buffer_char(&literal, (char)byte);
    }
    buffer_char(&literal, '"');
    return literal.data;
}

const char *c_text(const char *text) {
    return c_string(plw_str_from(text));
}

const char *c_str_init(plw_str bytes) {
    return format("PLW_STR_INIT(%s)", c_string(bytes));
}
