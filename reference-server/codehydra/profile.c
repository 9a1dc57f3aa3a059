#include "server.h"

#include "plugwire/codehydra.h"

#include <string.h>

static const char *style = "posix";
static const plw_flag flags[] = {{"--path-style", &style, 1}, {0}};

static int create(server *self) {
    const plw_arguments *arguments = self->program.arguments;
    bool windows = strcmp(style, "windows") == 0;
    if (!windows && strcmp(style, "posix") != 0)
        return plw_usage_error(arguments, "--path-style takes posix or windows, not \"%s\"", style);
    self->program.machine =
        plw_codehydra_host_new(&arguments->config, windows ? PLW_PATH_WINDOWS : PLW_PATH_POSIX);
    return PLW_GO_ON;
}

const host_profile codehydra_host = {
    .base = {.name = "codehydra@1",
             .help = "  --path-style STYLE    posix (default) or windows\n",
             .flags = flags},
    .port_variable = CODEHYDRA_V1_PORT_ENV,
    .create = create};
