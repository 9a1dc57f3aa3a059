/* The command line of a reference program: a profile, flags with values, and `-- COMMAND`. */
#ifndef PLUGWIRE_ARGUMENTS_H
#define PLUGWIRE_ARGUMENTS_H

#include "flags.h"
#include "plugwire/arena.h"
#include "plugwire/loop.h"

#include <uv.h>

enum {
    PLW_EXIT_FINE = 0,
    PLW_EXIT_USAGE = 2,
    PLW_EXIT_BROKEN = 3,
    PLW_GO_ON = -1
};

/* The start of each program's own struct for a profile. */
typedef struct plw_profile {
    const char *name;      /* With its major version, such as "name@1". */
    const char *help;      /* About its own flags and operands. May be NULL. */
    const plw_flag *flags; /* They follow PROFILE. May be NULL. */
    bool takes_operands;
} plw_profile;

/* Set the first five members. */
typedef struct plw_arguments {
    const char *program;
    const char *help;
    const plw_flag *flags;              /* Ended by one without a name. */
    const plw_profile *const *profiles; /* Ended by NULL. */
    bool takes_command;

    const plw_profile *profile;
    char **operands; /* The words after PROFILE that are not flags. */
    size_t operand_count;
    char **command;    /* NULL if there is none. */
    plw_config config; /* From the limits' flags and PLUGWIRE_TIME_SCALE. */
    plw_users users;   /* From --allow-user. */
} plw_arguments;

/* PLW_GO_ON, or the code to exit with. `words` is argv, which it reorders. */
int plw_arguments_read(plw_arguments *arguments, char **words);

/* Prints "PROGRAM: MESSAGE" and returns PLW_EXIT_USAGE. */
PLW_PRINTF(2) int plw_usage_error(const plw_arguments *arguments, const char *pattern, ...);

/* Prints "PROGRAM: MESSAGE: CAUSE" for a libuv error. Returns PLW_EXIT_USAGE if the user can have
 * named something wrong, and PLW_EXIT_BROKEN if the machine is at fault. */
PLW_PRINTF(3)
int plw_system_error(const plw_arguments *arguments, int error, const char *pattern, ...);

/* NULL if the variable is unset or empty. */
const char *plw_variable(const char *name);

#endif
