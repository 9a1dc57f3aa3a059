/* Finds the first place at which a text breaks RFC 8259. Unlike the codec's reader it allows any
 * depth and repeated names, and knows where the bad token ends. */
#ifndef PLUGWIRE_ROO_JSON_SYNTAX_H
#define PLUGWIRE_ROO_JSON_SYNTAX_H

#include "roo_v1.h"

typedef struct syntax_fault {
    const char *reason; /* NULL if the text is JSON. */
    roo_v1_range range;
} syntax_fault;

/* `text` is UTF-8. False if the arena is exhausted. */
bool plw_roo_find_syntax_fault(syntax_fault *out, plw_str text, plw_arena *arena);

#endif
