/* Reads lines from a descriptor of any kind: a socket, a pipe, a terminal or a file. */
#ifndef PLUGWIRE_LINES_H
#define PLUGWIRE_LINES_H

#include "support/bytes.h"
#include "support/source.h"

/* Set the first four members; the rest starts as zeros. It must outlive the loop. */
typedef struct plw_lines {
    size_t max_line;
    /* Blank lines are left out. One that is too long comes with `data` NULL. */
    void (*on_line)(void *user, plw_str line);
    void (*on_end)(void *user); /* May be NULL. */
    void *user;

    plw_source source;
    bool skipping;
    plw_bytes partial;
} plw_lines;

void plw_lines_open(plw_lines *lines, uv_loop_t *loop, int descriptor);
/* Queues a line for a socket. A peer that lets more than max_line pile up has ended. */
void plw_lines_write(plw_lines *lines, plw_str line);
void plw_lines_close(plw_lines *lines);

#endif
