/* Lets a program add its own actions to those of a machine that speaks the lines of
 * spec/driver.md, so that `plugwire test` can drive both through one socket. */
#ifndef PLUGWIRE_DRIVER_H
#define PLUGWIRE_DRIVER_H

#include "plugwire/arena.h"
#include "plugwire/machine.h"

#ifdef __cplusplus
extern "C" {
#endif

/* One action that is being carried out. All of it lives until its `run` returns. */
typedef struct plw_order {
    plw_machine *machine;
    void *owner;
    plw_str line; /* For the action's generated decoder. */
    plw_ms now;
    plw_arena *arena; /* It takes any line that the machine's limits allow. */
    plw_error *err;

    plw_str details;  /* `run` may set it to a JSON object, whose members the answer gets. */
    uint64_t request; /* Private. */
} plw_order;

typedef struct plw_action {
    const char *name;
    /* It may call the machine. Unless it returns PLW_OK, the action is refused with *err. */
    plw_status (*run)(plw_order *order);
} plw_action;

/* As plw_machine_act, but it first looks among `actions`, which end with one without a name.
 * It keeps no pointer to those or to `owner`. */
plw_status plw_driver_act(plw_machine *machine, const plw_action *actions, void *owner,
                          plw_str line, plw_ms now);

/* Answers a line that could not be read, and so has no id. It fails as plw_machine_act does. */
plw_status plw_driver_refuse(plw_machine *machine, const char *reason, plw_ms now);

/* An empty arena whose limits allow any line of this machine. The caller frees it. */
void plw_driver_init_arena(plw_arena *arena, const plw_machine *machine);

#ifdef __cplusplus
}
#endif
#endif
