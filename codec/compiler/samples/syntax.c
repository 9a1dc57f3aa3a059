#include "samples/samples.h"

#include <string.h>

void add_syntax_candidates(sample_list *out, const char *base) {
    int last = (int)strlen(base) - 1;
    const char *quote = strchr(base, '"');
    const char *object = strstr(base, "{\"");
    PUSH(*out, format("%s 1", base));
    PUSH(*out, format("%s // a comment", base));
    if (base[0] == '{' || base[0] == '[') {
        PUSH(*out, format("%.*s", last, base));
        PUSH(*out, format("%.*s,%c", last, base, base[last]));
    }
    if (quote)
        PUSH(*out, format("%.*s\\uZZ11%s", (int)(quote + 1 - base), base, quote + 1));
    if (object)
        PUSH(*out,
             format("%.*s\"twice\":1,\"twice\":1,%s", (int)(object + 1 - base), base, object + 1));
}
