/* What a provider asks its server, because the events tell only of changes: which session is the
 * workspace's, which sessions work, and what waits for the user. */
#include "agent/adapter.h"

#include "common/target.h"

#include "plugwire/internal/number.h"

#include <inttypes.h>

#define FIRST_PAGE 100
#define PAGE_GROWTH 8

static const char *encoded(plw_machine *core, plw_str text) {
    plw_str result = plw_percent_encode(text, "", &core->scratch);
    return plw_core_format(core, "%.*s", (int)result.size, result.data ? result.data : "").data;
}

static const char *target_of(agent_workspace *workspace) {
    plw_machine *core = &workspace->adapter->core;
    const agent_provider *provider = &workspace->provider;
    const opencode_api *api = provider->api;
    switch (provider->step) {
    case PROVIDER_PLACE:
        return api->place;
    case PROVIDER_OWN_SESSION:
        return plw_core_format(core, "%s/%s", api->sessions, encoded(core, provider->session)).data;
    case PROVIDER_SESSIONS:
        return plw_core_format(core, "%s?%s&limit=%" PRIu64 "&directory=%s", api->sessions,
                               api->only_roots, provider->page, encoded(core, provider->directory))
            .data;
    case PROVIDER_NEW_SESSION:
        return api->sessions;
    case PROVIDER_STATUSES:
        return api->statuses;
    default:
        return api->waiting[provider->lists_read];
    }
}

static void ask(agent_workspace *workspace, provider_step step) {
    agent_provider *provider = &workspace->provider;
    provider->step = step;
    plw_provider_ask(workspace, target_of(workspace), step == PROVIDER_NEW_SESSION ? "{}" : NULL);
}

void plw_catch_up_begin(agent_workspace *workspace) {
    workspace->provider.page = FIRST_PAGE;
    workspace->provider.lists_read = 0;
    ask(workspace, PROVIDER_PLACE);
}

bool plw_catch_up_look_up(agent_workspace *workspace) {
    plw_machine *core = &workspace->adapter->core;
    agent_provider *provider = &workspace->provider;
    activity_doubt doubt;
    if (!plw_activity_raise_doubt(&provider->activity, &doubt))
        return false;
    plw_provider_ask(
        workspace,
        plw_core_format(core, "%s/%s%s%s", provider->api->sessions, encoded(core, doubt.session),
                        doubt.message.size ? "/message/" : "", encoded(core, doubt.message))
            .data,
        NULL);
    return true;
}

static uint64_t time_of(const plw_value *info, const char *name) {
    const plw_value *member = plw_agent_member(plw_agent_member(info, "time"), name);
    uint64_t time;
    return member && member->kind == PLW_NUMBER && plw_number_to_uint(member->text, &time) ? time
                                                                                           : 0;
}

static bool is_usable(const plw_value *info) {
    return plw_agent_text_of(info, "id").size && !time_of(info, "archived");
}

/* Early releases ignore the query. */
static const plw_value *newest_root(const agent_workspace *workspace, const plw_value *list) {
    const plw_value *newest = NULL;
    for (size_t i = 0; i < list->count; i++) {
        const plw_value *info = &list->items[i];
        plw_str directory =
            plw_agent_either(plw_agent_text_of(info, "directory"),
                             plw_agent_text_of(plw_agent_member(info, "location"), "directory"));
        bool is_here = plw_str_equal(directory, workspace->path) ||
                       plw_str_equal(directory, workspace->provider.directory);
        if (is_usable(info) && is_here && !plw_agent_text_of(info, "parentID").size &&
            (!newest || time_of(info, "updated") > time_of(newest, "updated")))
            newest = info;
    }
    return newest;
}

static void adopt(agent_workspace *workspace, const plw_value *info) {
    agent_provider *provider = &workspace->provider;
    plw_agent_keep(&workspace->adapter->core, &provider->session, plw_agent_text_of(info, "id"));
    plw_activity_take_session(&provider->activity, info);
    ask(workspace, PROVIDER_STATUSES);
}

static void take_sessions(agent_workspace *workspace, const plw_value *list) {
    agent_provider *provider = &workspace->provider;
    const plw_value *newest = newest_root(workspace, list);
    /* Version 1 cannot leave archived sessions out, so they may fill the page. */
    bool is_full = list->count >= provider->page;
    provider->page *= PAGE_GROWTH;
    if (newest)
        adopt(workspace, newest);
    else
        ask(workspace, is_full ? PROVIDER_SESSIONS : PROVIDER_NEW_SESSION);
}

/* Not every release has every list. */
static void take_waiting(agent_workspace *workspace, const plw_value *body) {
    agent_provider *provider = &workspace->provider;
    if (body->kind == PLW_ARRAY)
        plw_activity_take_requests(&provider->activity, body);
    if (provider->api->waiting[++provider->lists_read]) {
        ask(workspace, PROVIDER_WAITING);
        return;
    }
    plw_activity_drop_unlisted(&provider->activity);
    provider->step = PROVIDER_DOUBTS;
}

bool plw_catch_up_take(agent_workspace *workspace, unsigned status, const plw_value *body) {
    agent_provider *provider = &workspace->provider;
    provider_step step = provider->step;
    bool is_session = plw_agent_text_of(body, "id").size;
    if (step == PROVIDER_PLACE) {
        plw_agent_keep(&workspace->adapter->core, &provider->directory,
                       plw_agent_either(plw_agent_text_of(body, "directory"), workspace->path));
        ask(workspace, provider->session.data ? PROVIDER_OWN_SESSION : PROVIDER_SESSIONS);
    } else if ((step == PROVIDER_OWN_SESSION || step == PROVIDER_NEW_SESSION) && is_usable(body)) {
        adopt(workspace, body);
    } else if (step == PROVIDER_OWN_SESSION && (is_session || status == 404 || status == 400)) {
        /* It is archived or gone. A fault of the server would be no reason to give it up. */
        ask(workspace, PROVIDER_SESSIONS);
    } else if (step == PROVIDER_SESSIONS && body->kind == PLW_ARRAY) {
        take_sessions(workspace, body);
    } else if (step == PROVIDER_STATUSES && body->kind == PLW_OBJECT) {
        plw_activity_take_statuses(&provider->activity, body);
        ask(workspace, PROVIDER_WAITING);
    } else if (step == PROVIDER_WAITING) {
        take_waiting(workspace, body);
    } else if (step >= PROVIDER_DOUBTS) {
        plw_activity_settle_doubt(&provider->activity, body);
    } else {
        return false;
    }
    return true;
}
