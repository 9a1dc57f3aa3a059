/* One libuv loop that drives any machine: it feeds it sockets and time, and carries out its
 * outputs. It listens and connects on loopback only, and enforces the machine's limits.
 * docs/guides/embedding.md has two programs on it. Use a loop from one thread at a time. */
#ifndef PLUGWIRE_LOOP_H
#define PLUGWIRE_LOOP_H

#include "plugwire/machine.h"

#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct plw_loop plw_loop;

#define PLW_MOST_USERS 32

/* Whose programs may be peers, besides those of our own user. */
typedef struct plw_users {
    uid_t ids[PLW_MOST_USERS];
    size_t count;
    bool are_all;
} plw_users;

typedef struct plw_loop_options {
    /* Of web pages that may connect, ended by NULL. With NULL, none may. */
    const char *const *allowed_origins;
    /* Gets each of the machine's events, and the loop's own log lines. The event lives until it
     * returns. It may call the machine, and stop the loop. Required. */
    void (*on_event)(void *user, const plw_event *event);
    void *user;
    plw_users users;
} plw_loop_options;

/* The system's random bytes, for the `random` of a plw_config. It aborts if there are none, since a
 * guessable session id is worse than no host. */
void plw_system_random(void *bytes, size_t size);

/* Borrows the machine and the origins until plw_loop_free. If SIGPIPE has its default action, it is
 * ignored from now on. NULL with errno set if the loop cannot start: EINVAL without a machine or
 * on_event, or the system's reason. */
plw_loop *plw_loop_new(plw_machine *machine, const plw_loop_options *options);

/* The uv_loop_t, for the owner's own handles. It lives until plw_loop_free, before which the owner
 * closes those. */
struct uv_loop_s *plw_loop_uv(plw_loop *loop);
/* The `now` for the owner's calls to the machine. */
plw_ms plw_loop_now(plw_loop *loop);

/* On 127.0.0.1, and on ::1 where that exists. Port 0 picks one. Returns the port, or a negative
 * libuv error, which on POSIX is a negated errno. */
int plw_loop_listen(plw_loop *loop, int port);

/* Whether the owner's socket has reached a listener of an allowed user. If not, it logs why. */
bool plw_loop_trusts_server(plw_loop *loop, int connected);

/* Makes a link of two descriptors, such as our standard streams or the pipes of a child. The
 * machine gets PLW_INPUT_OPENED, then bytes, then PLW_INPUT_CLOSED; just the last if it fails.
 * `link` is a number that the machine has named, or 0 for a new one. The loop owns both
 * descriptors, but leaves a standard stream open. PLW_OUTPUT_CLOSE closes `output` once all is
 * written, and what still comes in is dropped. */
void plw_stream_attach(plw_loop *loop, plw_link link, int input, int output);
/* Passes on what has arrived, and ends the link. For a peer that has died, since another process
 * may keep its pipe open. Does nothing if the link is gone. */
void plw_stream_cut(plw_loop *loop, plw_link link);

/* Carries out what the machine wants. Call it after each of your calls to the machine, with that
 * call's status. PLW_ERR_MEMORY ends the loop, and any other status is yours to handle. */
void plw_loop_pump(plw_loop *loop, plw_status status);

/* Stops the machine, and ends plw_loop_run once the peers have been told, or after 1.5 seconds. */
void plw_loop_stop(plw_loop *loop);

/* Runs until the loop is stopped. False if it ended because memory ran out. */
bool plw_loop_run(plw_loop *loop);
/* Closes every link. Free the machine afterwards. NULL does nothing. */
void plw_loop_free(plw_loop *loop);

#ifdef __cplusplus
}
#endif
#endif
