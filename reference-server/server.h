#ifndef PLUGWIRE_SERVER_H
#define PLUGWIRE_SERVER_H

#include "program/child.h"
#include "program/program.h"

typedef struct server server;

typedef struct host_profile {
    plw_profile base;
    const char *port_variable; /* How its plugins find the host. NULL if it listens on no port. */
    unsigned default_port;
    /* Checks its own flags, and sets the program's `machine` and `state`. PLW_GO_ON, or the code
     * to exit with. */
    int (*create)(server *self);
    plw_part part;
} host_profile;

extern const plw_profile *const host_profiles[];

struct server {
    plw_program program;
    const host_profile *profile;
    const char *root;
    int port;          /* 0 if it could not listen. */
    plw_child *editor; /* NULL while none runs. */
    bool stopping;
    bool failed;
};

/* editor.c. The first returns 0 or a libuv error. */
int server_start_editor(server *self, char **command);
plw_status server_start_editor_action(plw_order *order);
/* The editor stops first, so that its plugins never see their host go. */
void server_stop(void *self);

#endif
