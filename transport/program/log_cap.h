/* Keeps a peer from filling the disk through our log. Lines that differ only in their numbers are
 * of one kind, and each kind has its own allowance, so that a flood hides little else. */
#ifndef PLUGWIRE_LOG_CAP_H
#define PLUGWIRE_LOG_CAP_H

#include "plugwire/machine.h"

#define PLW_LOG_WINDOW_MS 10000
#define PLW_LOG_MOST_LINES 1500

/* It starts as zeros. */
typedef struct plw_log_cap {
    struct {
        plw_ms window_end;
        unsigned lines;
    } kinds[61]; /* By hash, so a few kinds share an allowance. */
} plw_log_cap;

typedef enum plw_log_verdict {
    PLW_LOG_KEEP,
    PLW_LOG_LAST, /* Keep it, and say that the next ones are dropped. */
    PLW_LOG_DROP
} plw_log_verdict;

plw_log_verdict plw_log_cap_admit(plw_log_cap *cap, plw_str line, plw_ms now);

#endif
