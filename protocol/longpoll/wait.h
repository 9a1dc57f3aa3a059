/* How long a poll asks to be held. */
#ifndef PLUGWIRE_LONGPOLL_WAIT_H
#define PLUGWIRE_LONGPOLL_WAIT_H

#include "plugwire/machine.h"

#define LP_LONGEST_WAIT_SECONDS 3600

typedef struct lp_wait {
    unsigned seconds;
    bool preferred; /* It came from the Prefer header. */
} lp_wait;

lp_wait plw_lp_wait(const plw_input *request);

#endif
