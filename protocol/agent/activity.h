/* What OpenCode's sessions are doing, as spec/agent-opencode.md derives a status from it. */
#ifndef PLUGWIRE_AGENT_ACTIVITY_H
#define PLUGWIRE_AGENT_ACTIVITY_H

#include "common/core.h"

#include "plugwire/value.h"

/* Set `core`; the rest starts as zeros. */
typedef struct activity {
    plw_machine *core;
    struct session *sessions; /* Oldest first. */
    struct request *requests; /* For a permission or an answer. */
    size_t session_count;
    size_t request_count;
} activity;

/* Something that only the server can tell: whether a session that works is a child, or, with
 * `message`, whether the turn that made a request has ended. */
typedef struct activity_doubt {
    plw_str session;
    plw_str message;
} activity_doubt;

/* `object` may be NULL. The second gives empty text for a member that is not a string. */
const plw_value *plw_agent_member(const plw_value *object, const char *name);
plw_str plw_agent_text_of(const plw_value *object, const char *name);
/* OpenCode has renamed some members, and either name may come. The first that is not empty. */
plw_str plw_agent_either(plw_str first, plw_str second);

/* Each takes the body of a response. After the statuses come all lists of requests, and then those
 * that were in none are dropped. */
void plw_activity_take_session(activity *self, const plw_value *info);
void plw_activity_take_statuses(activity *self, const plw_value *map);
void plw_activity_take_requests(activity *self, const plw_value *list);
void plw_activity_drop_unlisted(activity *self);

/* False if there is none. `answer` is the session or the message, or null if that is not to be had.
 */
bool plw_activity_raise_doubt(activity *self, activity_doubt *out);
void plw_activity_settle_doubt(activity *self, const plw_value *answer);

/* Returns the id of the session that the event deletes, else empty text. */
plw_str plw_activity_take_event(activity *self, const plw_value *event);

bool plw_activity_is_busy(const activity *self);
void plw_activity_clear(activity *self);

#endif
