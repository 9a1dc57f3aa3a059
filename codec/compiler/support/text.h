/* Building strings in the pool. */
#ifndef PLUGWIREC_TEXT_H
#define PLUGWIREC_TEXT_H

#include "support/machine.h"
#include "support/pool.h"

#include <stdarg.h>

#if defined(__GNUC__)
#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))
#else
#define PRINTF_LIKE(position)
#endif

/* The arguments of "%.*s". */
#define SPAN(str) (int)(str).size, (str).data

/* All zeros is an empty one. */
typedef struct buffer {
    char *data;
    size_t size;
    size_t capacity;
} buffer;

void buffer_add(buffer *out, plw_str text);
void buffer_char(buffer *out, char character);
void buffer_puts(buffer *out, const char *text);
void buffer_code_point(buffer *out, uint32_t code_point);
/* Adds `separator` first, unless the buffer is empty. */
void buffer_join(buffer *out, const char *separator, const char *text);
const char *buffer_text(const buffer *in);
plw_str buffer_str(const buffer *in);

PRINTF_LIKE(1) const char *format(const char *pattern, ...);
const char *format_list(const char *pattern, va_list arguments);

/* `text` as a JSON string. Bytes that are not UTF-8 become U+FFFD. */
const char *quoted(plw_str text);
/* `text` with control characters escaped, safe to print in one line of a terminal. */
const char *printable(plw_str text);
const char *compact(const plw_value *value);

/* Appends one step to a JSON Pointer. */
void buffer_pointer_step(buffer *out, plw_str step);
/* The step to one of a container's items or members. */
plw_str step_name(const plw_value *container, size_t index);
/* Takes the first step off a pointer that starts with '/'. */
plw_str take_pointer_step(plw_str *pointer);

bool is_word(plw_str text, const char *word);
/* Whether `text` is among `words`, which are separated by single spaces. */
bool is_among(plw_str text, const char *words);
/* Takes `prefix` off *text, if it starts so. */
bool take_prefix(plw_str *text, const char *prefix);
/* The member of that name, or NULL. `object` may be anything. */
const plw_value *member(const plw_value *object, const char *name);
/* The member or item that one step of a JSON Pointer names, or NULL. */
const plw_value *child(const plw_value *parent, plw_str step);

#endif
