/* The small checks that the reader and the writer share. */
#ifndef PLUGWIRE_INTERNAL_LAYOUT_H
#define PLUGWIRE_INTERNAL_LAYOUT_H

#include "plugwire/internal/schema.h"

#include <string.h>

#if defined(__GNUC__) && defined(__OPTIMIZE__)
#define PLW_INLINE static inline __attribute__((always_inline))
#define PLW_NOINLINE __attribute__((noinline))
#define PLW_RARELY(condition) __builtin_expect(!!(condition), 0)
#else
#define PLW_INLINE static inline
#define PLW_NOINLINE
#define PLW_RARELY(condition) (condition)
#endif

#define PLW_TRY(call)                                                                              \
    do {                                                                                           \
        if (PLW_RARELY(!(call)))                                                                   \
            return false;                                                                          \
    } while (0)

/* A number's rule, and ranges in which it surely holds. Only outside them is the text judged. */
typedef struct plw_bounds {
    plw_number_rule rule;
    int64_t least;
    int64_t most;
    double above; /* These two are not in the range. */
    double below;
} plw_bounds;

PLW_INLINE bool plw_is_within(const plw_bounds *bounds, int64_t value) {
    return !bounds || (value >= bounds->least && value <= bounds->most);
}

/* Whether UTF-8 of this size surely keeps the rule. A character takes one to four bytes. */
PLW_INLINE bool plw_size_settles(const plw_string_rule *rule, size_t size) {
    return !rule || (!rule->pattern && !rule->format && (size + 3) / 4 >= rule->length.min &&
                     (!rule->length.has_max || size <= rule->length.max));
}

/* For names and other short texts, where a call of memcmp would cost more than it does. */
PLW_INLINE bool plw_same_bytes(const char *a, const char *b, size_t size) {
    if (size > 24)
        return memcmp(a, b, size) == 0;
    if (size >= 8)
        return memcmp(a, b, 8) == 0 && (size <= 16 || memcmp(a + 8, b + 8, 8) == 0) &&
               memcmp(a + size - 8, b + size - 8, 8) == 0;
    if (size >= 4)
        return memcmp(a, b, 4) == 0 && memcmp(a + size - 4, b + size - 4, 4) == 0;
    return size == 0 || (a[0] == b[0] && a[size / 2] == b[size / 2] && a[size - 1] == b[size - 1]);
}

PLW_INLINE bool plw_same_name(plw_str a, plw_str b) {
    return a.size == b.size && plw_same_bytes(a.data, b.data, a.size);
}

/* Text that ends with a NUL. */
PLW_INLINE const char *plw_skip_space(const char *at) {
    while ((unsigned char)*at <= ' ' && (*at == ' ' || *at == '\n' || *at == '\r' || *at == '\t'))
        at++;
    return at;
}

#endif
