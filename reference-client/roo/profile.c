#include "client.h"

#include "plugwire/roo.h"

static int create(client *self) {
    self->program.machine = plw_roo_plugin_new(&self->program.arguments->config);
    return PLW_GO_ON;
}

static void on_event(void *self, const plw_event *line) {
    if (((const plw_roo_plugin_event *)line->typed)->kind == PLW_ROO_PLUGIN_HOST_GONE)
        plw_program_stop(self);
}

const plugin_profile roo_plugin = {
    .base = {.name = "roo@1",
             .help =
                 "  A detector of JSON syntax errors. It talks to its host on standard streams.\n"},
    .usual_host = "plugwire-server roo --plugin plugwire-client --analyze FILE",
    .create = create,
    .part = {.on_event = on_event}};
