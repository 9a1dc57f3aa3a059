/* Writes C from templates with named placeholders, and indents it by its braces. */
#ifndef PLUGWIREC_CODE_H
#define PLUGWIREC_CODE_H

#include "support/text.h"

typedef struct code {
    buffer text;
    int depth;
} code;

/* PUT(out, "int $name$;\n", "name", "count"). A template is whole lines, without indentation. */
#define PUT(out, ...) code_put(out, (const char *const[]){__VA_ARGS__, NULL})
void code_put(code *out, const char *const *template_and_pairs);
/* Whole lines without placeholders. */
void code_lines(code *out, const char *text);

/* Wraps any text into a comment. Nothing is written for none. */
void code_comment(code *out, plw_str text);
/* Writes "ITEM," for each, several to a line. */
void code_list(code *out, const char *const *items, size_t count);

/* A string literal that holds any bytes. */
const char *c_string(plw_str bytes);
/* The same for a text without NUL. */
const char *c_text(const char *text);
/* The same as the initialiser of a plw_str. */
const char *c_str_init(plw_str bytes);

#endif
