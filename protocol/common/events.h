/* The events that wait for the owner. They are not copied: a call that has events hands its whole
 * scratch arena to the last of them, and it is freed once the owner has gone past that. */
#ifndef PLUGWIRE_EVENTS_H
#define PLUGWIRE_EVENTS_H

#include "plugwire/arena.h"
#include "plugwire/machine.h"

typedef struct plw_event_list {
    struct plw_queued_event *first;
    struct plw_queued_event *last;
} plw_event_list;

/* Starts as zeros. */
typedef struct plw_queue {
    plw_event_list fresh; /* Of the present call. */
    plw_event_list delivered;
    bool has_delivered;            /* In the present call. */
    struct plw_queued_event *lent; /* The owner is looking at it. */
    plw_arena spare;               /* The next scratch arena, if `has_spare`. */
    bool has_spare;
} plw_queue;

/* The event's text must live in the scratch arena, since its line ends become spaces. */
void plw_queue_add(plw_machine *core, plw_event event);
/* For a layer. */
bool plw_queue_take_fresh(plw_machine *core, plw_event *event);
void plw_queue_deliver(plw_machine *core, plw_event event);

/* Delivers the call's events, and leaves the scratch arena empty. */
void plw_queue_end_call(plw_machine *core);
void plw_queue_free(plw_machine *core);

/* As plw_machine_next_event, but it skips lines that are neither typed nor a log. */
bool plw_core_next_typed(plw_machine *core, plw_event *event);

#endif
