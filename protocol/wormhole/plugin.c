#include "plugwire/wormhole.h"

#include "common/target.h"
#include "longpoll/client.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

/* Wormhole's own host decodes nothing, so what a path may hold stays as it is. */
#define KEPT_IN_NAME "!$&'()*+,;=:@/"

typedef struct intent {
    struct intent *prev;
    struct intent *next;
    size_t size;
    char text[];
} intent;

typedef struct plw_wormhole_plugin {
    plw_machine core;
    lp_client client;
    plw_arena settings;
    intent *queue; /* The first is running. */
    size_t count;
    size_t bytes;
    uint64_t task;
} plugin;

PLW_DEFINE_ROLE(plw_wormhole_plugin, PLW_WORMHOLE_PLUGIN_LOG)

static void drop_first(plugin *self) {
    intent *first = self->queue;
    DL_DELETE(self->queue, first);
    self->count--;
    self->bytes -= first->size;
    free(first);
}

static void start_first(plugin *self) {
    plw_machine *core = &self->core;
    for (plw_error err; self->queue; drop_first(self)) {
        plw_wormhole_intent next = {
            .text = plw_core_copy(core, (plw_str){self->queue->text, self->queue->size})};
        if (wormhole_v1_notification_decode(&next.notification, next.text, &core->scratch, &err) ==
                PLW_OK &&
            wormhole_v1_host_message_decode(&next.message, next.text, &core->scratch, &err) ==
                PLW_OK) {
            next.task = ++self->task;
            PLW_EMIT(core, plw_wormhole_plugin_event, PLW_WORMHOLE_PLUGIN_INTENT,
                     .as.intent = next);
            return;
        }
        core->exhausted |= err.code == PLW_ERR_MEMORY;
        plw_core_log(core, "skipped an invalid message of %zu bytes: %s", next.text.size,
                     err.reason);
    }
}

static void on_message(plw_machine *core, plw_raw json) {
    plugin *self = (plugin *)core;
    intent *added = plw_core_check(core, malloc(sizeof *added + json.size));
    if (!added)
        return;
    added->size = json.size;
    memcpy(added->text, json.data, json.size);
    DL_APPEND(self->queue, added);
    self->bytes += json.size;
    if (++self->count == 1)
        start_first(self);
}

static bool has_room(plw_machine *core) {
    const plugin *self = (plugin *)core;
    return self->count < core->config.max_calls && self->bytes < core->config.max_queued;
}

static plw_status end_intent(plugin *self, uint64_t task, plw_error *err) {
    if (!self->queue || task != self->task)
        return plw_error_set(err, PLW_ERR_STATE, "no such intent is running");
    drop_first(self);
    start_first(self);
    plw_lp_client_resume(&self->client);
    return PLW_OK;
}

plw_status plw_wormhole_plugin_end_intent(plugin *self, uint64_t task, plw_ms now, plw_error *err) {
    return PLW_CALL(&self->core, end_intent(self, task, err));
}

static void receive(void *self, const plw_input *input) {
    plw_lp_client_receive(&((plugin *)self)->client, input);
}

static void stop(void *owner) {
    plugin *self = owner;
    plw_lp_client_stop(&self->client);
    for (intent *each = self->queue, *next; each; each = next) {
        next = each->next;
        free(each);
    }
    self->queue = NULL;
}

static void destroy(void *self) {
    stop(self);
    plw_arena_free(&((plugin *)self)->settings);
}

/* With an id of its own it gets its own queue back, also beside another window of the project. */
static plw_str make_target(plugin *self, plw_str project, plw_str role) {
    plw_machine *core = &self->core;
    uint64_t id;
    core->config.random(&id, sizeof id);
    project = plw_percent_encode(project, KEPT_IN_NAME, &core->scratch);
    role = plw_percent_encode(role, ":", &core->scratch);
    if (!project.size || !role.size)
        return (plw_str){0};
    plw_str target =
        plw_core_format(core, WORMHOLE_V1_PATH "%.*s?role=%.*s&consumer=%016" PRIx64,
                        (int)project.size, project.data, (int)role.size, role.data, id);
    return (plw_str){core->exhausted ? NULL : plw_arena_copy(&self->settings, target), target.size};
}

plugin *plw_wormhole_plugin_create(const plw_config *config, unsigned port, plw_str project,
                                   plw_str role, plw_error *err) {
    static const plw_behaviour behaviour = {"plw_wormhole_plugin", receive, stop, destroy,
                                            .http = PLW_NO_HTTP};
    if (!project.size || !role.size) {
        plw_error_set(err, PLW_ERR_RANGE, "the project and the role each need a name");
        return NULL;
    }
    if (plw_core_check_port(port, err) != PLW_OK)
        return NULL;
    plugin *self = plw_core_new(sizeof *self, &behaviour, config, PLW_DEFAULT_MAX_SIZE, err);
    if (!self)
        return NULL;
    plw_arena_init(&self->settings);
    self->client = (lp_client){.core = &self->core,
                               .port = port,
                               .target = make_target(self, project, role),
                               .on_message = on_message,
                               .has_room = has_room};
    if (plw_core_check(&self->core, (void *)self->client.target.data))
        plw_lp_client_start(&self->client);
    return plw_core_made(&self->core, PLW_OK, err);
}
