/* A child process in a group of its own. It counts as running until the whole group has ended,
 * since many programs are only launchers for another. */
#ifndef PLUGWIRE_CHILD_H
#define PLUGWIRE_CHILD_H

#include <uv.h>

typedef struct plw_child plw_child;

typedef struct plw_child_options {
    char **arguments; /* Ended by NULL. A relative program is found from our folder. */
    const char *folder;
    /* With how the first process ended. The child is freed after this. */
    void (*on_end)(void *user, int status, int signal_number);
    void *user;
} plw_child_options;

/* The child has our environment, and prints to our standard error. Returns 0 or a libuv error. */
int plw_child_start(plw_child **out, uv_loop_t *loop, const plw_child_options *options);
/* SIGTERM, and SIGKILL if that is not enough. on_end follows. */
void plw_child_stop(plw_child *child);

#endif
