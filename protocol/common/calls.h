/* Calls that wait for their answer, by number and oldest first. */
#ifndef PLUGWIRE_CALLS_H
#define PLUGWIRE_CALLS_H

#include "common/core.h"

#include "plugwire/internal/map.h"

typedef struct plw_calls plw_calls;

typedef struct plw_call {
    plw_calls *calls;
    struct plw_call *prev;
    struct plw_call *next;
    uint64_t number;
    plw_timer timer;
    plw_str caller;    /* A copy of whatever says where the answer goes. */
    uint64_t tag;      /* Or a number that does. */
    const void *about; /* Free for the owner's use. */
} plw_call;

/* Set `core`, and `on_timeout` if any call has one; the rest starts as zeros. */
struct plw_calls {
    plw_machine *core;
    void (*on_timeout)(plw_call *call); /* Must end the call. */
    plw_call *oldest;
    plw_map by_number;
    uint64_t next_number;
};

/* NULL when max_calls are open, or memory runs out. `timeout` may be PLW_NEVER. */
plw_call *plw_call_begin(plw_calls *calls, plw_str caller, plw_ms timeout);
plw_call *plw_call_begin_tagged(plw_calls *calls, uint64_t tag, plw_ms timeout);
plw_call *plw_call_find(const plw_calls *calls, uint64_t number);
/* Returns its tag. */
uint64_t plw_call_end(plw_call *call);
/* Ends them all. Numbers go on counting, so that an old one never names a new call. */
void plw_calls_clear(plw_calls *calls);

#endif
