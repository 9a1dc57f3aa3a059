/* Where the versions of OpenCode differ, and how to find out which of them a server is. */
#ifndef PLUGWIRE_AGENT_OPENCODE_H
#define PLUGWIRE_AGENT_OPENCODE_H

#include "common/core.h"

typedef struct opencode_api {
    unsigned major;
    const char *events;
    const char *place; /* It gives the server's own spelling of its folder. */
    const char *sessions;
    const char *only_roots; /* A query for those. */
    const char *statuses;
    const char *waiting[5]; /* The lists of what waits for the user, ended by NULL. */
} opencode_api;

/* Up to three requests, one after the other. All zeros comes before the first. */
typedef struct greeting {
    unsigned answers;
    bool has_met_fault;
    const opencode_api *api; /* After GREETING_KNOWN. */
} greeting;

typedef enum greeting_result {
    GREETING_GOES_ON,
    GREETING_KNOWN,
    GREETING_NOT_READY,
    GREETING_REFUSED /* Asking again would not help. */
} greeting_result;

/* The next request's target, and the major version that has it. */
const char *plw_greeting_target(const greeting *self, unsigned *major);
/* After GREETING_REFUSED, *why completes "the server ...". */
greeting_result plw_greeting_take(greeting *self, plw_machine *core, const plw_input *response,
                                  plw_str *why);

#endif
