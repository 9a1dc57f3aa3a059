/* Ends a child's process group when we die, however that happens.
 *
 * A shell waits on a pipe that only we hold. The child writes its own number into that pipe before
 * it becomes its program, so there is no moment at which it is unguarded. Linux's parent-death
 * signal would reach neither the rest of the group nor other systems. */
#ifndef PLUGWIRE_TETHER_H
#define PLUGWIRE_TETHER_H

#include <uv.h>

typedef struct plw_tether plw_tether;

/* Returns 0 or a libuv error. */
int plw_tether_new(plw_tether **out, uv_loop_t *loop);
/* As uv_spawn, for a child that leads a group and has at most 9 streams. A missing program shows
 * only as exit code 127. */
int plw_tether_spawn(plw_tether *tether, uv_process_t *process, uv_process_options_t options);
/* The group is left alone from now on. */
void plw_tether_free(plw_tether *tether);

/* 0 if `program` can be run, else the libuv error that starting it would give. */
int plw_executable_check(const char *program);

#endif
