/* What both reference programs are: a machine on a loop, with actions from standard input and the
 * driver socket, events to standard output and that socket, and logs to standard error. */
#ifndef PLUGWIRE_PROGRAM_H
#define PLUGWIRE_PROGRAM_H

#include "plugwire/loop.h"
#include "program/arguments.h"
#include "program/lines.h"
#include "program/log_cap.h"
#include "program/printer.h"

#include "plugwire/driver.h"

#define PLW_MOST_ACTIONS 16

/* What a profile adds to a program. Any member may be NULL. Callbacks get the program as their
 * `self`, and actions as their `owner`. */
typedef struct plw_part {
    const plw_action *actions; /* Besides the machine's. */
    const char *const *events; /* Besides the machine's. Ended by NULL. */
    /* Once the loop exists. PLW_GO_ON, or the code to exit with. */
    int (*open)(void *self);
    /* For each line that has the role's own event in `typed`, once the driver has been told. */
    void (*on_event)(void *self, const plw_event *event);
    /* Ends its own work and then calls plw_loop_stop, which is the default. */
    void (*stop)(void *self);
    /* Closes its handles. The loop runs once more, for their callbacks. */
    void (*close)(void *self);
    void (*destroy)(void *self); /* Last of all, also if the program never opened. */
} plw_part;

/* Set the members up to `on_signal`. A program's own struct starts with this one. */
typedef struct plw_program {
    const plw_arguments *arguments;
    plw_machine *machine;
    const plw_part *part;
    void *state; /* The part's. */
    const char *const *allowed_origins;
    const plw_action *actions;     /* Besides the machine's and the part's. */
    const char *own_event;         /* Likewise; may be NULL. */
    bool streams_are_wire;         /* Then actions and events use only the driver socket. */
    void (*on_signal)(void *self); /* Must lead to plw_program_stop. */

    plw_action own_actions[PLW_MOST_ACTIONS]; /* The program's and the part's. */
    bool stopping;
    plw_loop *loop;
    plw_printer *output;
    plw_printer *log;
    plw_log_cap log_cap;
    bool dropping;
    plw_lines input;
    plw_lines driver;
    uv_signal_t signals[3];
} plw_program;

/* Greets the driver, if there is one, and opens the part. PLW_GO_ON, or the code to exit with. */
int plw_program_open(plw_program *program);
/* Runs until the loop is stopped if `result` is PLW_GO_ON. In any case it frees all, the machine
 * included, and returns the code to exit with. */
int plw_program_run(plw_program *program, int result);

void plw_program_stop(void *self);

void plw_program_report(plw_program *program, plw_str line);
PLW_PRINTF(2) void plw_program_log(const plw_program *program, const char *pattern, ...);
/* For a line that a peer can cause as often as it likes. */
PLW_PRINTF(2) void plw_program_log_capped(plw_program *program, const char *pattern, ...);

#endif
