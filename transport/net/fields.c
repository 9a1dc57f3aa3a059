#include "net/fields.h"

#include "plugwire/internal/text.h"

#include <string.h>
#include <strings.h>

bool plw_equal_ignoring_case(plw_str text, const char *word) {
    return text.size == strlen(word) &&
           (text.size == 0 || !strncasecmp(text.data, word, text.size));
}

bool plw_fields_next(plw_str *fields, plw_header *field) {
    if (!fields->size)
        return false;
    field->name = plw_take_until(fields, '\0');
    field->value = plw_take_until(fields, '\0');
    return true;
}

static plw_str take_value(plw_str *fields, const char *name) {
    plw_str wanted = plw_str_from(name);
    for (plw_header each; plw_fields_next(fields, &each);)
        if (plw_str_equal(each.name, wanted))
            return each.value;
    return (plw_str){0};
}

plw_str plw_field(plw_str fields, const char *name) {
    return take_value(&fields, name);
}

size_t plw_field_count(plw_str fields, const char *name) {
    size_t count = 0;
    while (take_value(&fields, name).data)
        count++;
    return count;
}

bool plw_list_next(plw_list *list, plw_str *item) {
    do {
        if (!list->rest.size && !(list->rest = take_value(&list->fields, list->name)).data)
            return false;
        *item = plw_trim(plw_take_until(&list->rest, ','));
    } while (!item->size);
    return true;
}

bool plw_list_has(plw_str fields, const char *name, const char *item) {
    plw_list list = {.fields = fields, .name = name};
    for (plw_str each; plw_list_next(&list, &each);)
        if (plw_equal_ignoring_case(each, item))
            return true;
    return false;
}

static void skip(plw_str *text, size_t count) {
    *text = (plw_str){text->data + count, text->size - count};
}

static bool take(plw_str *text, char wanted) {
    bool is_there = text->size && text->data[0] == wanted;
    if (is_there)
        skip(text, 1);
    return is_there;
}

static void skip_blanks(plw_str *text) {
    while (take(text, ' ') || take(text, '\t')) {
    }
}

plw_str plw_trim(plw_str text) {
    skip_blanks(&text);
    while (text.size && (text.data[text.size - 1] == ' ' || text.data[text.size - 1] == '\t'))
        text.size--;
    return text;
}

static bool is_alphanumeric_or(char each, const char *others) {
    return (each >= 'a' && each <= 'z') || (each >= 'A' && each <= 'Z') ||
           (each >= '0' && each <= '9') || (each && strchr(others, each));
}

static bool is_of_tokens(char each) {
    return is_alphanumeric_or(each, "-!#$%&'*+.^_`|~");
}

plw_str plw_take_token(plw_str *text) {
    plw_str token = {text->data, 0};
    while (token.size < text->size && is_of_tokens(text->data[token.size]))
        token.size++;
    skip(text, token.size);
    return token;
}

bool plw_is_token(plw_str text) {
    return plw_take_token(&text).size && !text.size;
}

bool plw_is_field_text(plw_str text) {
    for (size_t i = 0; i < text.size; i++)
        if (((unsigned char)text.data[i] < ' ' && text.data[i] != '\t') || text.data[i] == '\x7f')
            return false;
    return true;
}

/* After the opening quote. */
static bool take_quoted(plw_str *text, bool only_tokens) {
    for (size_t count = 0; text->size; count++, skip(text, 1)) {
        if (take(text, '"'))
            return count || !only_tokens;
        take(text, '\\');
        if (!text->size || (only_tokens && !is_of_tokens(text->data[0])))
            return false;
    }
    return false;
}

bool plw_are_parameters(plw_str text, bool only_tokens) {
    if (!plw_is_field_text(text))
        return false;
    for (skip_blanks(&text); take(&text, ';'); skip_blanks(&text)) {
        skip_blanks(&text);
        if (!plw_take_token(&text).size)
            return false;
        skip_blanks(&text);
        if (!take(&text, '='))
            continue;
        skip_blanks(&text);
        if (take(&text, '"') ? !take_quoted(&text, only_tokens) : !plw_take_token(&text).size)
            return false;
    }
    return !text.size;
}

bool plw_is_authority(plw_str text) {
    bool is_literal = take(&text, '[');
    while (text.size) {
        if (text.size > 2 && text.data[0] == '%' && plw_hex_value(text.data[1]) >= 0 &&
            plw_hex_value(text.data[2]) >= 0)
            skip(&text, 3);
        else if (is_alphanumeric_or(text.data[0], "-._~!$&'()*+,;="))
            skip(&text, 1);
        else if (!is_literal || !take(&text, ':'))
            break;
    }
    if (is_literal && !take(&text, ']'))
        return false;
    if (take(&text, ':'))
        while (text.size && text.data[0] >= '0' && text.data[0] <= '9')
            skip(&text, 1);
    return !text.size;
}
