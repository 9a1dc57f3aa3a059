#include "client.h"

#include "net/stream.h"

#include "plugwire/roo.h"

#include <unistd.h>

static int create(client *self) {
    self->program.machine = plw_roo_plugin_new(&self->program.arguments->config);
    return PLW_GO_ON;
}

static int open_wire(void *self) {
    plw_program *program = self;
    if (isatty(STDIN_FILENO))
        plw_program_log(program, "this is an extension, and waits for a host's frames; try "
                                 "`plugwire-server roo --plugin plugwire-client --analyze FILE`");
    plw_stream_attach(program->loop, 0, STDIN_FILENO, STDOUT_FILENO);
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
    .create = create,
    .part = {.open = open_wire, .on_task = on_task}};
