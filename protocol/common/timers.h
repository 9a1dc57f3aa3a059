/* Deadlines in a pairing heap, which needs no memory besides the timers themselves. */
#ifndef PLUGWIRE_TIMERS_H
#define PLUGWIRE_TIMERS_H

#include "plugwire/machine.h"

/* Set `fire` and `owner`; the rest starts as zeros. */
typedef struct plw_timer {
    void (*fire)(void *owner);
    void *owner;
    plw_ms deadline;
    struct plw_timer *child;
    struct plw_timer *sibling;
    struct plw_timer **holder; /* The pointer that leads here; NULL while it is not set. */
} plw_timer;

typedef struct plw_timers {
    plw_timer *earliest;
} plw_timers;

void plw_timer_set(plw_timers *timers, plw_timer *timer, plw_ms deadline);
void plw_timer_cancel(plw_timers *timers, plw_timer *timer);
/* Fires the due timers, earliest first. Each is cancelled before it fires. */
void plw_timers_fire(plw_timers *timers, plw_ms now);

#endif
