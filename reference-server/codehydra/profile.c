#include "server.h"

#include "codehydra_v2.h"

#include "plugwire/codehydra.h"

#include <string.h>

static const char help[] =
    "  --path-style STYLE    read workspace paths as posix (default) or windows\n";
static const char *style = "posix";
static const plw_flag flags[] = {{"--path-style", &style, 1}, {0}};

static int create(server *self, plw_machine *(*make)(const plw_config *, plw_path_style)) {
    const plw_arguments *arguments = self->program.arguments;
    bool windows = strcmp(style, "windows") == 0;
    if (!windows && strcmp(style, "posix") != 0)
        return plw_usage_error(arguments, "--path-style takes posix or windows, not \"%s\"", style);
    self->program.machine = make(&arguments->config, windows ? PLW_PATH_WINDOWS : PLW_PATH_POSIX);
    return PLW_GO_ON;
}

static int create_v1(server *self) {
    return create(self, plw_codehydra_host_new);
}

static int create_v2(server *self) {
    return create(self, plw_codehydra_v2_host_new);
}

const host_profile codehydra_host = {.base = {.name = "codehydra@1", .help = help, .flags = flags},
                                     .port_variable = CODEHYDRA_V1_PORT_ENV,
                                     .create = create_v1};

const host_profile codehydra_v2_host = {
    .base = {.name = "codehydra@2", .help = help, .flags = flags},
    .port_variable = CODEHYDRA_V2_PORT_ENV,
    .create = create_v2};
