/* Reads a descriptor of any kind: a socket, a pipe, a terminal or a file. */
#ifndef PLUGWIRE_SOURCE_H
#define PLUGWIRE_SOURCE_H

#include "plugwire/base.h"

#include <uv.h>

/* Set the first three members; the rest starts as zeros. */
typedef struct plw_source {
    /* At the end of the input `bytes.data` is NULL. */
    void (*on_bytes)(void *user, plw_str bytes);
    void (*on_closed)(void *user); /* From now on it may be freed. */
    void *user;

    union {
        uv_handle_t handle;
        uv_stream_t stream;
        uv_pipe_t pipe;
        uv_tty_t tty;
        uv_idle_t idle;
    } as;
    int descriptor;
    int flags;
    bool open;
    char buffer[65536];
} plw_source;

/* Owns the descriptor, but leaves a standard stream open. False if it cannot be read; if `open` is
 * set by then, it is still to be closed. */
bool plw_source_open(plw_source *source, uv_loop_t *loop, int descriptor);
/* Passes on what can be read without waiting. */
void plw_source_drain(plw_source *source);
void plw_source_close(plw_source *source);

#endif
