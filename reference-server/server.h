#ifndef PLUGWIRE_SERVER_H
#define PLUGWIRE_SERVER_H

#include "program/child.h"
#include "program/program.h"

#include "plugwire/path.h"

typedef struct host_settings {
    const char *root;
    plw_path_style path_style;
} host_settings;

typedef struct host_profile {
    const char *name;
    const char *port_variable; /* How its plugins find the host. */
    plw_machine *(*create)(const plw_config *config, const host_settings *settings);
} host_profile;

/* Ended by one without a name. */
extern const host_profile host_profiles[];

typedef struct server {
    plw_program program;
    const host_profile *profile;
    host_settings settings;
    int port;          /* 0 if it could not listen. */
    plw_child *editor; /* NULL while none runs. */
    bool stopping;
    bool failed;
} server;

/* editor.c. The first returns 0 or a libuv error. */
int server_start_editor(server *self, char **command);
plw_status server_start_editor_action(void *owner, plw_raw id, plw_str line, plw_error *err);
/* The editor stops first, so that its plugins never see their host go. */
void server_stop(void *self);

#endif
