#include "server.h"

#include "plugwire/wormhole.h"

static int create(server *self) {
    self->program.machine = plw_wormhole_host_new(&self->program.arguments->config);
    return PLW_GO_ON;
}

const host_profile wormhole_host = {
    .base =
        {.name = "wormhole@1",
         .help =
             "  The default port is 7117. --max-peers limits the consumers, and --max-calls and\n"
             "  --max-queued limit each consumer's queue.\n"},
    .port_variable = WORMHOLE_V1_PORT_ENV,
    .default_port = WORMHOLE_V1_DEFAULT_PORT,
    .create = create};
