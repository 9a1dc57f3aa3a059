/* Taking an input apart, and reporting a broken invariant. */
#include "plugwire/internal/fuzzing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MOST_SHOWN 2000

void plw_fuzz_show(plw_str text) {
    for (size_t i = 0; i < text.size && i < MOST_SHOWN; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        fprintf(stderr, byte >= ' ' && byte <= '~' ? "%c" : "\\x%02x", byte);
    }
    fputc('\n', stderr);
}

_Noreturn void plw_fuzz_fail(const char *invariant, plw_str detail) {
    fprintf(stderr, "plugwire: broken invariant: %s\n  ", invariant);
    plw_fuzz_show(detail);
    abort();
}

bool plw_fuzz_take_word(plw_str *line, plw_str word) {
    if (line->size <= word.size || line->data[word.size] != ' ' ||
        memcmp(line->data, word.data, word.size) != 0)
        return false;
    *line = (plw_str){line->data + word.size + 1, line->size - word.size - 1};
    return true;
}

plw_str plw_fuzz_copy(plw_str text) {
    char *copy = malloc(text.size ? text.size : 1);
    PLW_REQUIRE(copy, "the harness has memory", PLW_STR(""));
    if (text.size)
        memcpy(copy, text.data, text.size);
    return (plw_str){copy, text.size};
}

void plw_fuzz_release(plw_str copy) {
    free((void *)copy.data);
}
