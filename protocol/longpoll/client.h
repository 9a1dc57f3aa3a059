/* The plugin's side of spec/longpoll.md: the poll loop. */
#ifndef PLUGWIRE_LONGPOLL_CLIENT_H
#define PLUGWIRE_LONGPOLL_CLIENT_H

#include "common/core.h"

/* Set the members up to `has_room`; the rest starts as zeros. */
typedef struct lp_client {
    plw_machine *core;
    unsigned port;
    plw_str target; /* Borrowed. Its query, if it has one, gets the wait added. */
    void (*on_message)(plw_machine *core, plw_raw message);
    /* While this is false no poll is made, until plw_lp_client_resume. */
    bool (*has_room)(plw_machine *core);

    enum {
        LP_RESTING,
        LP_POLLING,
        LP_BLOCKED,
        LP_STOPPED
    } state;
    plw_link link; /* 0 while it has none. */
    plw_ms polled_at;
    bool is_overdue;
    bool failing;
    plw_timer timer;
} lp_client;

/* The first poll follows when the time is advanced. */
void plw_lp_client_start(lp_client *client);
void plw_lp_client_receive(lp_client *client, const plw_input *input);
void plw_lp_client_resume(lp_client *client);
/* Aborts the open poll. */
void plw_lp_client_stop(lp_client *client);

#endif
