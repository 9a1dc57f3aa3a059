/* The flags of our programs, read by getopt_long. Link plugwire_files. */
#ifndef PLUGWIRE_FLAGS_H
#define PLUGWIRE_FLAGS_H

#include "plugwire/base.h"

typedef struct plw_flag {
    const char *name;    /* With its dashes: "--long" or "-s". */
    const char **values; /* Room for `most`, and NULL where none was given. */
    /* With 1, the last value wins. 0 is for a flag without a value, which stores its own name. */
    size_t most;
} plw_flag;

#define PLW_MOST_FLAGS 64

/* Add the flags to all zeros, and read. */
typedef struct plw_flags {
    plw_flag known[PLW_MOST_FLAGS];
    size_t count;
    char problem[256]; /* For people; empty unless reading failed. */
} plw_flags;

/* `table` is ended by a flag without a name, and may be NULL. */
void plw_flags_add(plw_flags *flags, const plw_flag *table);

/* Stores the flags that follow words[0], up to the first operand, "--" or the end. Returns the
 * place of that, or NULL on failure. A flag cannot be shortened, since a later release may add
 * another that starts alike. */
char **plw_flags_read(plw_flags *flags, char **words);

/* Decimal digits and nothing else, for a value from `least` to `most`. */
bool plw_read_count(const char *text, uint64_t least, uint64_t most, uint64_t *value);

#endif
