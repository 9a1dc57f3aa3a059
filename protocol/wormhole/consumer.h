/* One consumer, and how a poll that gives no id finds its own. */
#ifndef PLUGWIRE_WORMHOLE_CONSUMER_H
#define PLUGWIRE_WORMHOLE_CONSUMER_H

#include "longpoll/server.h"

typedef struct wh_consumer {
    lp_mailbox mailbox;
    struct wh_consumer *prev;
    struct wh_consumer *next;
    struct wh_project *project;
    plw_str role;
    plw_str id;

    /* The rest is for those without an id. */
    uint64_t bit;       /* Its own among its peers; 0 if there are more than 64. */
    uint64_t apart;     /* The bits of those whose connections are known to be other clients'. */
    uint64_t inherited; /* The last message that may have left on a connection before its own. */
    bool has_returned;  /* Its connection has polled more than once. */
    char text[];
} wh_consumer;

/* In all of these, `first` starts the list of the project's consumers. */

/* For a poll on `link`: the consumer of that connection, or else one whose connection has closed.
 */
wh_consumer *plw_wh_find_unnamed(wh_consumer *first, plw_str role, plw_link link);
/* Drops from `chosen`, which may be new, what the client may have had already. Then it polls. */
void plw_wh_poll_unnamed(wh_consumer *first, wh_consumer *chosen, const plw_input *request);
void plw_wh_end_hold(wh_consumer *first, wh_consumer *held);

#endif
