#include "client.h"

#include "plugwire/hivesync.h"

#include <string.h>

static const char *only;
static const plw_flag flags[] = {{"--transport", &only, 1}, {0}};

static int create(client *self) {
    const plw_arguments *arguments = self->program.arguments;
    plw_hivesync_transport transport = PLW_HIVESYNC_EITHER;
    if (only && strcmp(only, "websocket") == 0)
        transport = PLW_HIVESYNC_WEBSOCKET;
    else if (only && strcmp(only, "http") == 0)
        transport = PLW_HIVESYNC_HTTP;
    else if (only)
        return plw_usage_error(arguments, "--transport takes websocket or http, not \"%s\"", only);
    self->program.machine = plw_hivesync_plugin_new(&arguments->config, self->port, transport);
    return PLW_GO_ON;
}

const plugin_profile hivesync_plugin = {
    .base = {.name = "hivesync@1",
             .help = "  --transport NAME      use only websocket or only http (default: WebSocket, "
                     "then HTTP if refused)\n",
             .flags = flags},
    .port_variable = HIVESYNC_V1_PORT_ENV,
    .default_port = HIVESYNC_V1_DEFAULT_PORT,
    .create = create};
