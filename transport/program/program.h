/* What both reference programs are: a machine on a loop, with actions from standard input and the
 * driver socket, events to standard output and that socket, and logs to standard error. */
#ifndef PLUGWIRE_PROGRAM_H
#define PLUGWIRE_PROGRAM_H

#include "net/loop.h"
#include "program/arguments.h"
#include "program/lines.h"
#include "program/printer.h"

/* Set the members up to `on_signal`. A program's own struct starts with this one, and is the
 * `owner` of its actions and the `self` of its callbacks. */
typedef struct plw_program {
    const plw_arguments *arguments;
    plw_machine *machine;
    const char *const *allowed_origins;
    const plw_action *actions;                   /* Besides the machine's. */
    const char *own_event;                       /* Besides the machine's; may be NULL. */
    void (*on_report)(void *self, plw_str line); /* May be NULL. */
    void (*on_signal)(void *self);               /* Must lead to plw_loop_stop. */

    plw_loop *loop;
    plw_printer *output;
    plw_printer *log;
    bool dropping;
    plw_lines input;
    plw_lines driver;
    uv_signal_t signals[3];
} plw_program;

/* Greets the driver, if there is one. PLW_GO_ON, or the code to exit with. */
int plw_program_open(plw_program *program);
/* Runs until the loop is stopped if `result` is PLW_GO_ON. In any case it frees all, the machine
 * included, and returns the code to exit with. */
int plw_program_run(plw_program *program, int result);

void plw_program_report(plw_program *program, plw_str line);
PLW_PRINTF(2) void plw_program_log(const plw_program *program, const char *pattern, ...);

#endif
