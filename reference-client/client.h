#ifndef PLUGWIRE_CLIENT_H
#define PLUGWIRE_CLIENT_H

#include "program/program.h"

typedef struct client {
    plw_program program;
    plw_str workspace; /* Absolute and normalised. */
    unsigned port;
} client;

typedef struct plugin_profile {
    plw_profile base;
    const char *port_variable; /* NULL if the standard streams are the wire. */
    unsigned default_port;
    const char *usual_host; /* If they are: a command to suggest to a person who has started it. */
    /* Checks its own flags, and sets the program's `machine` and `state`. PLW_GO_ON, or the code
     * to exit with. */
    int (*create)(client *self);
    plw_part part;
} plugin_profile;

extern const plw_profile *const plugin_profiles[];

#endif
