#include "plugwire/wormhole.h"

#include "common/target.h"
#include "longpoll/client.h"

#include "plugwire/internal/memory.h"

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

typedef struct plugin {
    plw_machine core;
    lp_client client;
    plw_arena settings;
    intent *queue; /* The first is running. */
    size_t count;
    size_t bytes;
    uint64_t task;
} plugin;

static void start_first(plugin *self) {
    plw_core_task(&self->core, ++self->task, (plw_str){self->queue->text, self->queue->size});
}

static void drop_first(plugin *self) {
    intent *first = self->queue;
    DL_DELETE(self->queue, first);
    self->count--;
    self->bytes -= first->size;
    free(first);
}

static void on_message(plw_machine *core, plw_raw json) {
    plugin *self = (plugin *)core;
    wormhole_v1_notification any;
    wormhole_v1_host_message known;
    plw_error err;
    if (wormhole_v1_notification_decode(&any, json, &core->scratch, &err) != PLW_OK ||
        wormhole_v1_host_message_decode(&known, json, &core->scratch, &err) != PLW_OK) {
        core->exhausted |= err.code == PLW_ERR_MEMORY;
        plw_core_log(core, "skipped an invalid message of %zu bytes: %s", json.size, err.reason);
        return;
    }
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

plw_status plw_wormhole_plugin_finish(plw_machine *machine, uint64_t task, plw_ms now) {
    plugin *self = (plugin *)machine;
    plw_core_enter(machine, now);
    if (!self->queue || task != self->task)
        return plw_core_leave_with(machine, PLW_ERR_STATE);
    drop_first(self);
    if (self->queue)
        start_first(self);
    plw_lp_client_resume(&self->client);
    return plw_core_leave(machine);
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

plw_machine *plw_wormhole_plugin_new(const plw_config *config, unsigned port, plw_str project,
                                     plw_str role) {
    static const plw_action actions[] = {{0}};
    static const char *const events[] = {NULL};
    static const plw_behaviour behaviour = {receive, stop, destroy, actions, events, PLW_NO_HTTP};
    plugin *self = plw_core_new(sizeof *self, &behaviour, config, PLW_DEFAULT_MAX_SIZE);
    if (!self)
        return NULL;
    plw_arena_init(&self->settings);
    self->client = (lp_client){.core = &self->core,
                               .port = port,
                               .target = make_target(self, project, role),
                               .on_message = on_message,
                               .has_room = has_room};
    if (!self->client.target.data) {
        plw_machine_free(&self->core);
        return NULL;
    }
    plw_lp_client_start(&self->client);
    return &self->core;
}
