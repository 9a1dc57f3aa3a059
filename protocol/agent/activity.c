#include "agent/activity.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

/* Of each kind. Past it the oldest that does not bear on the status is forgotten. */
#define MOST_KEPT 4096
#define LONGEST_ID 256

typedef struct session {
    struct session *next;
    plw_str id;
    bool is_child;
    bool is_busy;
} session;

typedef struct permission {
    struct permission *next;
    plw_str id;
    plw_str session;
    /* OpenCode neither answers nor drops the request of a turn that is aborted. */
    bool is_stale;
    bool is_listed;
} permission;

plw_str plw_agent_text_of(const plw_value *object, const char *name) {
    const plw_value *member = plw_value_member(object, plw_str_from(name));
    return member && member->kind == PLW_STRING ? member->text : PLW_STR("");
}

static bool is(plw_str text, const char *word) {
    return plw_str_equal(text, plw_str_from(word));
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

static void drop_permission(activity *self, permission *gone) {
    LL_DELETE(self->permissions, gone);
    self->permission_count--;
    free(gone);
}

/* A session that nothing has announced counts as a root, so that no status is lost. */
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

static void take_info(activity *self, const plw_value *info) {
    session *child = plw_agent_text_of(info, "parentID").size
                         ? note_session(self, plw_agent_text_of(info, "id"))
                         : NULL;
    if (child)
        child->is_child = true;
}

static void set_busy(activity *self, plw_str id) {
    session *busy = note_session(self, id);
    if (busy)
        busy->is_busy = true;
}

static void set_idle(activity *self, plw_str id) {
    for (permission *each = self->permissions; each; each = each->next)
        each->is_stale |= plw_str_equal(each->session, id);
    session *idle = find_session(self, id);
    if (idle && idle->is_child)
        idle->is_busy = false;
    else if (idle)
        drop_session(self, idle);
}

static bool says_busy(const plw_value *status) {
    plw_str type = plw_agent_text_of(status, "type");
    return is(type, "busy") || is(type, "retry");
}

static permission *find_permission(const activity *self, plw_str id) {
    permission *each = self->permissions;
    while (each && !plw_str_equal(each->id, id))
        each = each->next;
    return each;
}

static permission *note_permission(activity *self, const plw_value *request) {
    plw_str id = plw_agent_text_of(request, "id");
    plw_str owner = plw_agent_text_of(request, "sessionID");
    permission *found = find_permission(self, id);
    if (found || !is_id(id) || !is_id(owner))
        return found;
    if (self->permission_count == MOST_KEPT) {
        LL_SEARCH_SCALAR(self->permissions, found, is_stale, true);
        drop_permission(self, found ? found : self->permissions);
    }
    permission *added = plw_core_check(self->core, malloc(sizeof *added + id.size + owner.size));
    if (!added)
        return NULL;
    char *text = (char *)(added + 1);
    *added = (permission){.id = {memcpy(text, id.data, id.size), id.size},
                          .session = {memcpy(text + id.size, owner.data, owner.size), owner.size}};
    LL_APPEND(self->permissions, added);
    self->permission_count++;
    return added;
}

static bool is_working(const activity *self, plw_str id) {
    const session *found = find_session(self, id);
    return found && found->is_busy;
}

void plw_activity_take_sessions(activity *self, const plw_value *list) {
    for (size_t i = 0; i < list->count; i++)
        take_info(self, &list->items[i]);
}

void plw_activity_take_statuses(activity *self, const plw_value *map) {
    for (session **link = &self->sessions; *link;) {
        session *each = *link;
        each->is_busy = false;
        if (each->is_child) {
            link = &each->next;
        } else {
            *link = each->next;
            self->session_count--;
            free(each);
        }
    }
    for (size_t i = 0; i < map->count; i++)
        if (says_busy(&map->items[i]))
            set_busy(self, map->items[i].name);
    for (permission *each = self->permissions; each; each = each->next)
        each->is_stale |= !is_working(self, each->session);
}

void plw_activity_take_permissions(activity *self, const plw_value *list) {
    for (size_t i = 0; i < list->count; i++) {
        permission *listed = note_permission(self, &list->items[i]);
        if (listed) {
            listed->is_listed = true;
            listed->is_stale |= !is_working(self, listed->session);
        }
    }
    for (permission *each = self->permissions, *next; each; each = next) {
        next = each->next;
        if (each->is_listed)
            each->is_listed = false;
        else
            drop_permission(self, each);
    }
}

static plw_str delete_session(activity *self, plw_str id) {
    set_idle(self, id);
    session *gone = find_session(self, id);
    if (gone)
        drop_session(self, gone);
    return id;
}

/* OpenCode has renamed some members, and either name may come. */
static plw_str either(plw_str first, plw_str second) {
    return first.size ? first : second;
}

static void take_permission_event(activity *self, plw_str type, const plw_value *properties) {
    permission *found;
    if (is(type, "permission.asked") || is(type, "permission.updated")) {
        if ((found = note_permission(self, properties)))
            found->is_stale = false;
    } else if (is(type, "permission.replied")) {
        if ((found = find_permission(self, either(plw_agent_text_of(properties, "requestID"),
                                                  plw_agent_text_of(properties, "permissionID")))))
            drop_permission(self, found);
    }
}

plw_str plw_activity_take_event(activity *self, const plw_value *event) {
    const plw_value *properties = plw_value_member(event, PLW_STR("properties"));
    const plw_value *info = plw_value_member(properties, PLW_STR("info"));
    const plw_value *status = plw_value_member(properties, PLW_STR("status"));
    plw_str type = plw_agent_text_of(event, "type");
    plw_str id = plw_agent_text_of(properties, "sessionID");
    bool is_status = is(type, "session.status");
    if (is(type, "session.deleted"))
        return delete_session(self, either(plw_agent_text_of(info, "id"), id));
    if (is(type, "session.created") || is(type, "session.updated"))
        take_info(self, info);
    else if (is_status && says_busy(status))
        set_busy(self, id);
    else if (is(type, "session.idle") ||
             (is_status && is(plw_agent_text_of(status, "type"), "idle")))
        set_idle(self, id);
    else
        take_permission_event(self, type, properties);
    return PLW_STR("");
}

bool plw_activity_is_busy(const activity *self) {
    for (const permission *each = self->permissions; each; each = each->next)
        if (!each->is_stale)
            return false;
    for (const session *each = self->sessions; each; each = each->next)
        if (each->is_busy && !each->is_child)
            return true;
    return false;
}

void plw_activity_clear(activity *self) {
    for (session *each = self->sessions, *next; each; each = next) {
        next = each->next;
        free(each);
    }
    for (permission *each = self->permissions, *next; each; each = next) {
        next = each->next;
        free(each);
    }
    *self = (activity){.core = self->core};
}
