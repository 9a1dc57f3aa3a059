/* What OpenCode's sessions are doing, as spec/agent-opencode.md derives a status from it. */
#ifndef PLUGWIRE_AGENT_ACTIVITY_H
#define PLUGWIRE_AGENT_ACTIVITY_H

#include "common/core.h"

#include "plugwire/value.h"

/* Set `core`; the rest starts as zeros. */
typedef struct activity {
    plw_machine *core;
    struct session *sessions; /* Only children and busy ones, oldest first. */
    struct permission *permissions;
    size_t session_count;
    size_t permission_count;
} activity;

/* The member `name` of `object` if it is a string, else empty text. `object` may be NULL. */
plw_str plw_agent_text_of(const plw_value *object, const char *name);

/* Each takes the body of a response: of /session, /session/status and /permission. */
void plw_activity_take_sessions(activity *self, const plw_value *list);
void plw_activity_take_statuses(activity *self, const plw_value *map);
void plw_activity_take_permissions(activity *self, const plw_value *list);

/* Returns the id of the session that the event deletes, else empty text. */
plw_str plw_activity_take_event(activity *self, const plw_value *event);

bool plw_activity_is_busy(const activity *self);
void plw_activity_clear(activity *self);

#endif
