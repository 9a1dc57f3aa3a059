/* A child process in a group of its own, so that stopping it also stops what it started. */
#ifndef PLUGWIRE_CHILD_H
#define PLUGWIRE_CHILD_H

#include <stdbool.h>
#include <uv.h>

/* Set the first two members; the rest starts as zeros. It must outlive the loop. */
typedef struct plw_child {
    void (*on_exit)(void *user, int status, int signal_number);
    void *user;

    uv_process_t process;
    uv_timer_t timer;
    int open_handles; /* It can be started again once this is 0. */
    bool running;
} plw_child;

/* `arguments` is ended by NULL. The child has our environment, and prints to our standard error.
 * Returns 0 or a libuv error. */
int plw_child_start(plw_child *child, uv_loop_t *loop, char **arguments, const char *folder);
/* SIGTERM, and SIGKILL if that is not enough. on_exit follows. */
void plw_child_stop(plw_child *child);

#endif
