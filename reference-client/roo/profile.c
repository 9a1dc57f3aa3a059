#include "client.h"

#include "plugwire/roo.h"

static int create(client *self) {
    self->program.machine = plw_roo_plugin_new(&self->program.arguments->config);
    return PLW_GO_ON;
}

static void on_task(void *self, uint64_t number, plw_str text) {
    (void)number;
    (void)text;
    plw_program_stop(self);
}

const plugin_profile roo_plugin = {
    .base = {.name = "roo@1",
             .help = "  A detector of JSON syntax errors. Its standard streams are the wire.\n"},
    .usual_host = "plugwire-server roo --plugin plugwire-client --analyze FILE",
    .create = create,
    .part = {.on_task = on_task}};
