/* A parsed pattern. */
#ifndef PLUGWIREC_PATTERN_SYNTAX_H
#define PLUGWIREC_PATTERN_SYNTAX_H

#include "pattern/pattern.h"
#include "support/text.h"

#define LAST_CODE_POINT 0x10FFFFu
#define UNBOUNDED UINT32_MAX

typedef struct range {
    uint32_t first;
    uint32_t last;
} range;

typedef LIST(range) range_list;

/* `$` and `\b` are spelt out as look-around. */
typedef struct term {
    enum {
        TERM_SET,
        TERM_START,
        TERM_AHEAD,
        TERM_BEHIND,
        TERM_SEQUENCE,
        TERM_EITHER,
        TERM_REPEAT
    } kind;
    range_list set; /* Ascending by their first characters. */
    LIST(const struct term *) parts;
    bool negated; /* Of look-around. */
    uint32_t min;
    uint32_t max;
} term;

const term *pattern_parse(plw_str source, const char **problem, pattern_cost *cost);

/* Adds the characters of `\p{property}`, ascending. False if there is no such property. */
bool add_unicode_property(range_list *set, plw_str property);
/* Adds the characters that differ from one of the set only in case. They need not ascend. */
void add_other_cases(range_list *set);

#endif
