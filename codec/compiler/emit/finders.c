/* Tells the values of an enum or a tag, or the names of members, apart by one of their bytes, and
 * then compares once. */
#include "emit/emit.h"

#include "plugwire/internal/kernels.h"

#include <ctype.h>
#include <string.h>

#define BYTE_VALUES 256
/* Code for more would take long to compile, so the runtime searches their table. */
#define MOST_VALUES 256

static bool is_string(const char *spelling) {
    return spelling[0] == '"';
}

static int byte_at(const char *spelling, size_t column) {
    return is_string(spelling) ? (unsigned char)spelling[column] : 0;
}

/* The place at which the fewest pairs of strings have the same byte. */
static size_t best_column(text_list spellings) {
    size_t columns = PLW_PADDING;
    for (size_t i = 0; i < spellings.count; i++)
        if (is_string(spellings.items[i]) && strlen(spellings.items[i]) < columns)
            columns = strlen(spellings.items[i]);
    size_t best = 1;
    for (size_t column = 1, fewest = SIZE_MAX; column < columns; column++) {
        size_t counts[BYTE_VALUES] = {0};
        size_t pairs = 0;
        for (size_t i = 0; i < spellings.count; i++)
            if (is_string(spellings.items[i]))
                pairs += counts[(unsigned char)spellings.items[i][column]]++;
        if (pairs < fewest) {
            fewest = pairs;
            best = column;
        }
    }
    return best;
}

void emit_switch(code *out, text_list spellings, text_list conditions, text_list actions) {
    size_t column = best_column(spellings);
    bool done[BYTE_VALUES] = {false};
    PUT(out, "switch ((unsigned char)at[$column$]) {\n", "column", format("%zu", column));
    for (size_t first = 0; first < spellings.count; first++) {
        int byte = byte_at(spellings.items[first], column);
        if (byte == 0 || done[byte])
            continue;
        done[byte] = true;
        PUT(out, "case $byte$:\n", "byte",
            isalnum(byte) ? format("'%c'", byte) : format("%d", byte));
        for (size_t i = first; i < spellings.count; i++)
            if (byte_at(spellings.items[i], column) == byte)
                PUT(out, "if ($condition$)\n    $action$;\n", "condition", conditions.items[i],
                    "action", actions.items[i]);
        PUT(out, "break;\n");
    }
    PUT(out, "}\n");
}

void emit_finder(code *out, const char *name, text_list spellings) {
    text_list conditions = {0};
    text_list actions = {0};
    bool any_string = false;
    for (size_t i = 0; i < spellings.count && spellings.count <= MOST_VALUES; i++) {
        any_string |= is_string(spellings.items[i]);
        PUSH(conditions,
             format("plw_stands_at(reader, at, PLW_STR(%s))", c_text(spellings.items[i])));
        PUSH(actions, format("return %zu", i));
    }
    PUT(out, "PLW_INLINE int $name$(const plw_reader *reader, const char *at) {\n", "name", name);
    if (any_string)
        emit_switch(out, spellings, conditions, actions);
    else
        PUT(out, "(void)reader;\n(void)at;\n");
    PUT(out, "return -1;\n}\n\n");
}
