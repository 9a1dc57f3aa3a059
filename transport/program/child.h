/* A child process in a group of its own. It counts as running until the whole group has ended,
 * since many programs are only launchers for another. It has no terminal, the default for each
 * signal, and no descriptors but those that it is given. */
#ifndef PLUGWIRE_CHILD_H
#define PLUGWIRE_CHILD_H

#include "plugwire/loop.h"

#include <uv.h>

#define PLW_CHILD_MOST_DESCRIPTORS 9

typedef struct plw_child plw_child;

typedef struct plw_child_options {
    char **arguments; /* Ended by NULL. A relative program is found from our folder. */
    const char *folder;
    /* With how the first process ended. The child is freed after this. */
    void (*on_end)(void *user, int status, int signal_number);
    void *user;

    /* With zeros from here on it has our environment, reads nothing and prints to our standard
     * error. */
    char **environment; /* NAME=VALUE, ended by NULL. */
    /* What it gets as 0, 1, 2 and so on, with -1 for the default. They stay the caller's. */
    const int *descriptors;
    size_t descriptor_count;
    /* If not 0, its standard input and output become this stream link of the machine, which ends
     * with the child at the latest. See plw_stream_attach for when that may be done. */
    plw_link link;
    bool tethered; /* Its group is ended when we die, even by SIGKILL. */
    bool solitary; /* Its link ends and its group is stopped once the first process has ended. */
} plw_child_options;

/* Returns 0 or a libuv error, after which neither on_end nor the machine hears of it. */
int plw_child_start(plw_child **out, plw_loop *loop, const plw_child_options *options);

/* Runs a program to its end, and says whether it has exited with 0. */
bool plw_child_succeeds(char **arguments, char **environment);

/* The arguments of on_end in words, which go on from the child's name. */
typedef struct plw_child_ending {
    char text[40];
} plw_child_ending;

plw_child_ending plw_child_describe(int status, int signal_number);

int plw_child_pid(const plw_child *child);

/* SIGTERM, and SIGKILL if that is not enough. on_end follows. */
void plw_child_stop(plw_child *child);
/* The same, unless it ends by itself within `grace`. */
void plw_child_stop_after(plw_child *child, plw_ms grace);
/* SIGKILL. on_end follows. */
void plw_child_kill(plw_child *child);

#endif
