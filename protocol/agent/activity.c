#include "agent/activity.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

/* Of each kind. Past it the oldest that does not bear on the status is forgotten. */
#define MOST_KEPT 4096
#define LONGEST_ID 256

typedef enum session_kind {
    SESSION_UNKNOWN,
    SESSION_ROOT,
    SESSION_CHILD
} session_kind;

typedef struct session {
    struct session *next;
    plw_str id;
    session_kind kind;
    bool is_busy;
    bool is_looked_up;
} session;

typedef struct request {
    struct request *next;
    plw_str id;
    plw_str session;
    plw_str message; /* That made it, for as long as its turn is in doubt. */
    /* OpenCode 1 neither answers nor drops the request of a turn that is aborted. */
    bool is_stale;
    bool is_listed;
    bool is_looked_up;
} request;

static const char *const ends[] = {"session.idle", "session.execution.succeeded",
                                   "session.execution.failed", "session.execution.interrupted",
                                   NULL};
static const char *const askings[] = {"permission.asked",
                                      "permission.updated",
                                      "permission.v2.asked",
                                      "question.asked",
                                      "question.v2.asked",
                                      "form.created",
                                      NULL};
static const char *const replies[] = {
    "permission.replied", "permission.v2.replied", "question.replied",
    "question.rejected",  "question.v2.replied",   "question.v2.rejected",
    "form.replied",       "form.cancelled",        NULL};

const plw_value *plw_agent_member(const plw_value *object, const char *name) {
    return plw_value_member(object, plw_str_from(name));
}

plw_str plw_agent_text_of(const plw_value *object, const char *name) {
    const plw_value *member = plw_agent_member(object, name);
    return member && member->kind == PLW_STRING ? member->text : PLW_STR("");
}

plw_str plw_agent_either(plw_str first, plw_str second) {
    return first.size ? first : second;
}

static bool is(plw_str text, const char *word) {
    return plw_str_equal(text, plw_str_from(word));
}

static bool is_among(plw_str text, const char *const *words) {
    while (*words && !is(text, *words))
        words++;
    return *words;
}

static bool is_id(plw_str text) {
    return text.size > 0 && text.size <= LONGEST_ID;
}

static session *find_session(const activity *self, plw_str id) {
    session *each = self->sessions;
    while (each && !plw_str_equal(each->id, id))
        each = each->next;
    return each;
}

static void drop_session(activity *self, session *gone) {
    session **holder = &self->sessions;
    while (*holder != gone)
        holder = &(*holder)->next;
    *holder = gone->next;
    self->session_count--;
    free(gone);
}

static void drop_request(activity *self, request *gone) {
    LL_DELETE(self->requests, gone);
    self->request_count--;
    free(gone);
}

static session *note_session(activity *self, plw_str id) {
    session *found = find_session(self, id);
    if (found || !is_id(id))
        return found;
    if (self->session_count == MOST_KEPT) {
        LL_SEARCH_SCALAR(self->sessions, found, is_busy, false);
        drop_session(self, found ? found : self->sessions);
    }
    session *added = plw_core_check(self->core, malloc(sizeof *added + id.size));
    if (!added)
        return NULL;
    *added = (session){.id = {memcpy(added + 1, id.data, id.size), id.size}};
    LL_APPEND(self->sessions, added);
    self->session_count++;
    return added;
}

static session_kind kind_of(const plw_value *info) {
    return plw_agent_text_of(info, "parentID").size ? SESSION_CHILD : SESSION_ROOT;
}

/* Version 2 announces a session with its members in the event itself. */
void plw_activity_take_session(activity *self, const plw_value *info) {
    session *told = note_session(self, plw_agent_either(plw_agent_text_of(info, "id"),
                                                        plw_agent_text_of(info, "sessionID")));
    if (told)
        told->kind = kind_of(info);
}

static void set_busy(activity *self, plw_str id) {
    session *busy = note_session(self, id);
    if (busy)
        busy->is_busy = true;
}

static void set_idle(activity *self, plw_str id) {
    for (request *each = self->requests; each; each = each->next)
        each->is_stale |= plw_str_equal(each->session, id);
    session *idle = find_session(self, id);
    if (idle)
        idle->is_busy = false;
}

static bool says_busy(const plw_value *status) {
    plw_str type = plw_agent_text_of(status, "type");
    return is(type, "busy") || is(type, "retry") || is(type, "running");
}

static request *find_request(const activity *self, plw_str id) {
    request *each = self->requests;
    while (each && !plw_str_equal(each->id, id))
        each = each->next;
    return each;
}

static request *note_request(activity *self, const plw_value *told, plw_str message) {
    plw_str id = plw_agent_text_of(told, "id");
    plw_str owner = plw_agent_text_of(told, "sessionID");
    request *found = find_request(self, id);
    if (found || !is_id(id) || !is_id(owner))
        return found;
    if (self->request_count == MOST_KEPT) {
        LL_SEARCH_SCALAR(self->requests, found, is_stale, true);
        drop_request(self, found ? found : self->requests);
    }
    if (!is_id(message))
        message.size = 0;
    request *added =
        plw_core_check(self->core, malloc(sizeof *added + id.size + owner.size + message.size));
    if (!added)
        return NULL;
    char *text = (char *)(added + 1);
    *added = (request){
        .id = {memcpy(text, id.data, id.size), id.size},
        .session = {memcpy(text + id.size, owner.data, owner.size), owner.size},
        .message = {memcpy(text + id.size + owner.size, message.data, message.size), message.size}};
    LL_APPEND(self->requests, added);
    self->request_count++;
    return added;
}

static bool is_working(const activity *self, plw_str id) {
    const session *found = find_session(self, id);
    return found && found->is_busy;
}

void plw_activity_take_statuses(activity *self, const plw_value *map) {
    for (session *each = self->sessions; each; each = each->next)
        each->is_busy = false;
    for (size_t i = 0; i < map->count; i++)
        if (says_busy(&map->items[i]))
            set_busy(self, map->items[i].name);
    for (request *each = self->requests; each; each = each->next) {
        each->is_stale |= !is_working(self, each->session);
        each->is_listed = false;
    }
}

void plw_activity_take_requests(activity *self, const plw_value *list) {
    for (size_t i = 0; i < list->count; i++) {
        const plw_value *tool = plw_agent_member(&list->items[i], "tool");
        request *listed = note_request(self, &list->items[i], plw_agent_text_of(tool, "messageID"));
        if (listed) {
            listed->is_listed = true;
            listed->is_stale |= !is_working(self, listed->session);
        }
    }
}

void plw_activity_drop_unlisted(activity *self) {
    for (request *each = self->requests, *next; each; each = next) {
        next = each->next;
        if (!each->is_listed)
            drop_request(self, each);
    }
}

bool plw_activity_raise_doubt(activity *self, activity_doubt *out) {
    *out = (activity_doubt){.message = PLW_STR("")};
    for (session *each = self->sessions; each; each = each->next) {
        each->is_looked_up = !out->session.size && each->is_busy && each->kind == SESSION_UNKNOWN;
        if (each->is_looked_up)
            out->session = each->id;
    }
    for (request *each = self->requests; each; each = each->next) {
        each->is_looked_up = !out->session.size && !each->is_stale && each->message.size;
        if (each->is_looked_up)
            *out = (activity_doubt){each->session, each->message};
    }
    return out->session.size;
}

/* Without an answer a session counts as a root and a request as pending, so that neither is lost.
 */
void plw_activity_settle_doubt(activity *self, const plw_value *answer) {
    const plw_value *time = plw_agent_member(plw_agent_member(answer, "info"), "time");
    for (session *each = self->sessions; each; each = each->next)
        if (each->is_looked_up && each->kind == SESSION_UNKNOWN)
            each->kind = kind_of(answer);
    for (request *each = self->requests; each; each = each->next)
        if (each->is_looked_up) {
            each->is_stale |= plw_agent_member(time, "completed") != NULL;
            each->message.size = 0;
        }
}

static plw_str delete_session(activity *self, plw_str id) {
    set_idle(self, id);
    session *gone = find_session(self, id);
    if (gone)
        drop_session(self, gone);
    return id;
}

static void take_request_event(activity *self, plw_str type, const plw_value *data) {
    const plw_value *form = plw_agent_member(data, "form");
    request *found;
    if (is_among(type, askings)) {
        if ((found = note_request(self, form ? form : data, PLW_STR(""))))
            found->is_stale = false;
    } else if (is_among(type, replies)) {
        plw_str id = plw_agent_either(plw_agent_text_of(data, "requestID"),
                                      plw_agent_text_of(data, "permissionID"));
        if ((found = find_request(self, plw_agent_either(id, plw_agent_text_of(data, "id")))))
            drop_request(self, found);
    }
}

plw_str plw_activity_take_event(activity *self, const plw_value *event) {
    const plw_value *properties = plw_agent_member(event, "properties");
    const plw_value *data = properties ? properties : plw_agent_member(event, "data");
    const plw_value *info = plw_agent_member(data, "info");
    const plw_value *status = plw_agent_member(data, "status");
    plw_str type = plw_agent_text_of(event, "type");
    plw_str id = plw_agent_text_of(data, "sessionID");
    bool is_status = is(type, "session.status");
    if (is(type, "session.deleted"))
        return delete_session(self, plw_agent_either(plw_agent_text_of(info, "id"), id));
    if (is(type, "session.created") || (info && is(type, "session.updated")))
        plw_activity_take_session(self, info ? info : data);
    else if (is(type, "session.execution.started") || (is_status && says_busy(status)))
        set_busy(self, id);
    else if (is_among(type, ends) || (is_status && is(plw_agent_text_of(status, "type"), "idle")))
        set_idle(self, id);
    else
        take_request_event(self, type, data);
    return PLW_STR("");
}

bool plw_activity_is_busy(const activity *self) {
    for (const request *each = self->requests; each; each = each->next)
        if (!each->is_stale)
            return false;
    for (const session *each = self->sessions; each; each = each->next)
        if (each->is_busy && each->kind == SESSION_ROOT)
            return true;
    return false;
}

void plw_activity_clear(activity *self) {
    for (session *each = self->sessions, *next; each; each = next) {
        next = each->next;
        free(each);
    }
    for (request *each = self->requests, *next; each; each = next) {
        next = each->next;
        free(each);
    }
    *self = (activity){.core = self->core};
}
