/* The command line of a reference program: a profile, flags with values, and `-- COMMAND`. */
#ifndef PLUGWIRE_ARGUMENTS_H
#define PLUGWIRE_ARGUMENTS_H

#include "common/core.h"

enum {
    PLW_EXIT_FINE = 0,
    PLW_EXIT_USAGE = 2,
    PLW_EXIT_BROKEN = 3,
    PLW_GO_ON = -1
};

typedef struct plw_flag {
    const char *name;
    const char **values; /* Room for `most`. With room for one, the last value wins. */
    size_t most;
} plw_flag;

/* Set the first four members. */
typedef struct plw_arguments {
    const char *program;
    const char *help;
    const plw_flag *flags; /* Ended by one without a name. */
    bool takes_command;

    const char *profile; /* With its major version, such as "name@1". */
    char **command;      /* NULL if there is none. */
    plw_config config;   /* From the limits' flags and PLUGWIRE_TIME_SCALE. */
    char profile_text[64];
} plw_arguments;

/* PLW_GO_ON, or the code to exit with. */
int plw_arguments_read(plw_arguments *arguments, char **words);

/* The row of `table` that is the chosen profile's; NULL after a message. Each row starts with its
 * name, and the last has none. */
const void *plw_choose_profile(const plw_arguments *arguments, const void *table, size_t row_size);

/* Prints "PROGRAM: MESSAGE" and returns PLW_EXIT_USAGE. */
PLW_PRINTF(2) int plw_usage_error(const plw_arguments *arguments, const char *pattern, ...);

/* Decimal digits and nothing else, for a value from `least` to `most`. */
bool plw_read_count(const char *text, uint64_t least, uint64_t most, uint64_t *value);
/* NULL if the variable is unset or empty. */
const char *plw_variable(const char *name);

#endif
