#include "wormhole/consumers.h"

#include "wormhole/consumer.h"

#include "plugwire/wormhole.h"
#include "wormhole_v1.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

/* It exists while it has a consumer. */
typedef struct wh_project {
    struct wh_project *prev;
    struct wh_project *next;
    wh_consumer *consumers;
    plw_str name;
    char text[];
} project;

typedef wh_consumer consumer;

static plw_str copy_to(char *place, plw_str text) {
    if (text.size)
        memcpy(place, text.data, text.size);
    return (plw_str){place, text.size};
}

static void report(const consumer *who, plw_wormhole_host_event_kind kind) {
    plw_machine *core = who->mailbox.server->core;
    PLW_EMIT(core, plw_wormhole_host_event, kind,
             .as.consumer = {plw_core_copy(core, who->project->name),
                             plw_core_copy(core, who->role), plw_core_copy(core, who->id),
                             who->mailbox.count});
}

static void free_consumer(consumer *gone, const char *why) {
    report(gone, PLW_WORMHOLE_HOST_DISCONNECTED);
    plw_lp_close(&gone->mailbox, why);
    free(gone);
}

static void forget(lp_mailbox *mailbox) {
    wh_consumers *all = (wh_consumers *)mailbox->server;
    consumer *gone = (consumer *)mailbox;
    project *home = gone->project;
    DL_DELETE(home->consumers, gone);
    free_consumer(gone, "the consumer has fallen too far behind");
    all->count--;
    if (home->consumers)
        return;
    plw_map_remove(&all->by_name, home->name);
    DL_DELETE(all->projects, home);
    free(home);
}

static void on_hold_end(lp_mailbox *mailbox) {
    consumer *held = (consumer *)mailbox;
    plw_wh_end_hold(held->project->consumers, held);
}

void plw_wh_init(wh_consumers *consumers, plw_machine *core) {
    consumers->server = (lp_server){.core = core,
                                    .idle_limit = WORMHOLE_V1_CONSUMER_TTL_MS,
                                    .on_expiry = forget,
                                    .on_hold_end = on_hold_end};
}

void plw_wh_clear(wh_consumers *consumers) {
    for (project *home = consumers->projects, *later; home; home = later) {
        later = home->next;
        for (consumer *each = home->consumers, *next; each; each = next) {
            next = each->next;
            free_consumer(each, "the host is shutting down");
        }
        free(home);
    }
    consumers->projects = NULL;
    consumers->count = 0;
    plw_map_free(&consumers->by_name);
    plw_lp_destroy(&consumers->server);
}

static consumer *first_of(const wh_consumers *all, plw_str name) {
    const project *home = plw_map_get(&all->by_name, name);
    return home ? home->consumers : NULL;
}

static consumer *resume(const wh_consumers *all, const wh_identity *who, plw_link link) {
    consumer *each = first_of(all, who->project);
    if (!who->id.size)
        return plw_wh_find_unnamed(each, who->role, link);
    while (each && !(plw_str_equal(each->role, who->role) && plw_str_equal(each->id, who->id)))
        each = each->next;
    return each;
}

static project *project_named(wh_consumers *all, plw_str name) {
    project *home = plw_map_get(&all->by_name, name);
    if (home || !(home = calloc(1, sizeof *home + name.size)))
        return home;
    home->name = copy_to(home->text, name);
    if (!plw_map_put(&all->by_name, home->name, home)) {
        free(home);
        return NULL;
    }
    DL_APPEND(all->projects, home);
    return home;
}

static consumer *enrol(wh_consumers *all, const wh_identity *who) {
    consumer *added = calloc(1, sizeof *added + who->role.size + who->id.size);
    project *home = added ? project_named(all, who->project) : NULL;
    if (!home) {
        free(added);
        all->server.core->exhausted = true;
        return NULL;
    }
    plw_lp_open(&added->mailbox, &all->server);
    added->project = home;
    added->role = copy_to(added->text, who->role);
    added->id = copy_to(added->text + who->role.size, who->id);
    DL_APPEND(home->consumers, added);
    all->count++;
    report(added, PLW_WORMHOLE_HOST_CONNECTED);
    return added;
}

bool plw_wh_poll(wh_consumers *consumers, const wh_identity *who, const plw_input *request) {
    consumer *polling = resume(consumers, who, request->link);
    if (!polling && consumers->count < consumers->server.core->config.max_peers)
        polling = enrol(consumers, who);
    if (polling && who->id.size)
        plw_lp_poll(&polling->mailbox, request, 0);
    else if (polling)
        plw_wh_poll_unnamed(polling->project->consumers, polling, request);
    return polling;
}

bool plw_wh_has(const wh_consumers *consumers, plw_str name, plw_str role) {
    const consumer *each = first_of(consumers, name);
    while (each && !plw_str_equal(each->role, role))
        each = each->next;
    return each;
}

static bool is_target(const consumer *each, plw_str target) {
    return plw_str_equal(target, PLW_STR(WORMHOLE_V1_EVERY_ROLE)) ||
           plw_str_equal(target, each->role);
}

/* Only one that others have left behind is past its limits. False if there is none. */
static bool forget_the_hindmost(wh_consumers *all) {
    const plw_config *limits = &all->server.core->config;
    lp_mailbox *worst = NULL;
    for (project *home = all->projects; home; home = home->next)
        for (consumer *each = home->consumers; each; each = each->next)
            /* NOLINTNEXTLINE(*unix.Malloc): one that was forgotten has left its list. */
            if ((each->mailbox.count > limits->max_calls ||
                 each->mailbox.bytes > limits->max_queued) &&
                (!worst || each->mailbox.bytes > worst->bytes))
                worst = &each->mailbox;
    if (!worst)
        return false;
    plw_core_log(all->server.core, "forgot a consumer that was %zu messages behind", worst->count);
    forget(worst);
    return true;
}

/* A full queue grows on while another target has room, so that it holds nobody up. */
const char *plw_wh_route(wh_consumers *consumers, plw_str name, plw_str target, plw_raw message,
                         uint64_t *reached) {
    consumer *first = first_of(consumers, name);
    size_t longest = 0;
    bool has_room = false;
    *reached = 0;
    for (const consumer *each = first; each; each = each->next) {
        if (!is_target(each, target))
            continue;
        has_room |= plw_lp_has_room(&each->mailbox, message.size);
        longest = each->mailbox.bytes > longest ? each->mailbox.bytes : longest;
        ++*reached;
    }
    if (*reached == 0)
        return NULL;
    if (!has_room)
        return "each target's queue is full, so nobody got the message";
    size_t copies = *reached > SIZE_MAX / message.size ? SIZE_MAX : (size_t)*reached * message.size;
    if (!plw_core_has_room(consumers->server.core, copies, longest + message.size))
        return forget_the_hindmost(consumers)
                   ? plw_wh_route(consumers, name, target, message, reached)
                   : "the queues together are full, so nobody got the message";
    lp_message *shared = plw_lp_message_new(&consumers->server, message);
    if (!shared)
        return "the host is out of memory";
    for (consumer *each = first; each; each = each->next)
        if (is_target(each, target))
            plw_lp_post(&each->mailbox, shared);
    plw_lp_message_release(shared);
    return NULL;
}
