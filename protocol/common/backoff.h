#ifndef PLUGWIRE_BACKOFF_H
#define PLUGWIRE_BACKOFF_H

#include "common/core.h"

/* Pauses that double from `first` to `longest`. Set `attempts` to 0 after a success. */
typedef struct plw_backoff {
    plw_ms first;
    plw_ms longest;
    unsigned attempts;
} plw_backoff;

/* The next pause, scaled. Up to a quarter is added, so that peers do not return in step. */
plw_ms plw_backoff_next(plw_backoff *backoff, const plw_machine *core);

#endif
