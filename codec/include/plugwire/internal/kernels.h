/* The loops over long runs of text, in one version for each kind of processor. All versions give
 * the same results, and none reads outside a plw_str that it is given.
 *
 * "Padded" text is UTF-8 that is followed by a NUL and PLW_PADDING more bytes. */
#ifndef PLUGWIRE_INTERNAL_KERNELS_H
#define PLUGWIRE_INTERNAL_KERNELS_H

#include "plugwire/base.h"

#define PLW_PADDING 64
/* One byte becomes at most \u00XX. */
#define PLW_LONGEST_ESCAPE 6

/* A padded copy of a caller's text. */
typedef struct plw_copy {
    const char *start;
    const char *end; /* Points at the NUL, which ends every token. */
    const char *original;
} plw_copy;

/* A bit for each quote, backslash and control character of a text, and for its NUL. With it most
 * strings end without a call, and without a second look at their bytes. */
#define PLW_MAP_WORDS(size) ((size) / 64 + 2)
#define PLW_SHORT_TEXT 2048
typedef struct plw_string_map {
    size_t size;     /* Of the text, or 0 if there is no map. */
    uint64_t *stops; /* The caller's memory. It may be NULL unless the text is short. */
} plw_string_map;

typedef struct plw_string_ends {
    char *quote; /* The closing one; NULL if the string is malformed. */
    char *characters;
} plw_string_ends;

typedef struct plw_kernels {
    const char *name;
    bool (*is_utf8)(plw_str text);
    /* Makes a padded copy, and tells whether the text is UTF-8. If so, it may map it. */
    bool (*copy)(char *out, plw_str text, plw_string_map *map);
    /* The closing quote of the string whose body starts or goes on here in padded text, or NULL if
     * it is malformed. Sets *escaped if it has an escape. */
    const char *(*skip)(const char *body, bool *escaped);
    /* Unescapes such a string where it lies. A malformed one spoils the copy from `body` on. */
    plw_string_ends (*unescape)(char *body, const plw_copy *text);
    /* The value of the member of `object` that is spelt `quoted`, or NULL. It checks nothing, so
     * the answer is right only if the padded text is well-formed. If the object is the
     * whole text, its end is not looked for, which saves a branch that cannot be predicted. */
    const char *(*find_member)(const char *object, const char *end, plw_str quoted, bool is_whole);
    /* The place behind the container that starts at `at`, or NULL. It checks nothing either. */
    const char *(*pass_container)(const char *at, const char *end);
    /* Writes the body of a string, and returns its end, or NULL if the text is not UTF-8. `out`
     * has room for the longest result and for twice PLW_PADDING more. */
    char *(*escape)(char *out, plw_str text);
} plw_kernels;

/* The fastest that this processor runs. A test or a benchmark may put another here, as long as no
 * other thread uses the runtime. */
extern const plw_kernels *plw_kernels_in_use;

/* Those that this processor runs, from the portable to the fastest; NULL past the last. */
const plw_kernels *plw_kernels_available(size_t index);

#endif
