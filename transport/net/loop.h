/* One libuv loop that drives any machine: it feeds it sockets and time, and carries out its
 * outputs. It listens and connects on loopback only. */
#ifndef PLUGWIRE_LOOP_H
#define PLUGWIRE_LOOP_H

#include "plugwire/machine.h"

#include <uv.h>

typedef struct plw_loop plw_loop;

#define PLW_MOST_USERS 32

/* Whose programs may be peers, besides those of our own user. */
typedef struct plw_users {
    uid_t ids[PLW_MOST_USERS];
    size_t count;
    bool are_all;
} plw_users;

typedef struct plw_loop_options {
    const char *const *allowed_origins; /* Ended by NULL; may be NULL. */
    void (*on_event)(void *user, const plw_event *event);
    void *user;
    plw_users users;
} plw_loop_options;

/* Borrows the machine and the origins. NULL with errno set if it cannot start. */
plw_loop *plw_loop_new(plw_machine *machine, const plw_loop_options *options);

/* For the owner's own handles. It closes them between plw_loop_run and plw_loop_free. */
uv_loop_t *plw_loop_uv(plw_loop *loop);
plw_ms plw_loop_now(plw_loop *loop);

/* On 127.0.0.1, and on ::1 where that exists. Port 0 picks one. Returns the port, or a negative
 * libuv error. */
int plw_loop_listen(plw_loop *loop, int port);

/* Whether a socket of the owner's has reached a listener of an allowed user. If not, it logs why.
 */
bool plw_loop_trusts_server(plw_loop *loop, int connected);

/* Carries out what the machine wants. It follows every call that the owner makes to the machine,
 * and takes that call's status. */
void plw_loop_pump(plw_loop *loop, plw_status status);

/* Stops the machine, and ends plw_loop_run once the peers have been told. */
void plw_loop_stop(plw_loop *loop);

/* False if it ended because memory ran out. */
bool plw_loop_run(plw_loop *loop);
void plw_loop_free(plw_loop *loop);

#endif
