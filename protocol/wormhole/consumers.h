/* The living consumers of every project, and routing to them. */
#ifndef PLUGWIRE_WORMHOLE_CONSUMERS_H
#define PLUGWIRE_WORMHOLE_CONSUMERS_H

#include "longpoll/server.h"

typedef struct wh_consumers {
    lp_server server;
    plw_map by_name;
    struct wh_project *projects;
    size_t count;
} wh_consumers;

/* Who a poll says that it is. All three are UTF-8. */
typedef struct wh_identity {
    plw_str project;
    plw_str role;
    plw_str id; /* Empty if it gave none. */
} wh_identity;

/* `consumers` starts as zeros. */
void plw_wh_init(wh_consumers *consumers, plw_machine *core);
/* Forgets them all, and may be called again. */
void plw_wh_clear(wh_consumers *consumers);

/* Resumes a consumer, or makes one. False if there are too many. */
bool plw_wh_poll(wh_consumers *consumers, const wh_identity *who, const plw_input *request);
/* In these two, `name` is the project's. */
bool plw_wh_has(const wh_consumers *consumers, plw_str name, plw_str role);
/* Queues `message` for all of its *reached targets, and returns NULL; or for none, and says why. */
const char *plw_wh_route(wh_consumers *consumers, plw_str name, plw_str target, plw_raw message,
                         uint64_t *reached);

#endif
