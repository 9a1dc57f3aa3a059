/* What generated code tells both the reader and the writer about a type. */
#ifndef PLUGWIRE_INTERNAL_LAYOUT_H
#define PLUGWIRE_INTERNAL_LAYOUT_H

#include "plugwire/internal/schema.h"

#define PLW_TRY(call)                                                                              \
    do {                                                                                           \
        if (!(call))                                                                               \
            return false;                                                                          \
    } while (0)

typedef struct plw_key {
    plw_str name;
    plw_str quoted;      /* `"name":` */
    const char *missing; /* The reason to give when it is absent; NULL if it is optional. */
} plw_key;

typedef struct plw_layout {
    const plw_key *keys;
    size_t key_count;
    bool closed;
    plw_count_rule member_count;
} plw_layout;

/* The place inside a value that says which branch or message it is. */
typedef struct plw_tag {
    const plw_str *path; /* Member names and array indices. */
    size_t path_count;
    const plw_raw *values;
    size_t value_count;
    const char *missing; /* The reason to give when it is absent. */
} plw_tag;

#endif
