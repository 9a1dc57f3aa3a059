#include "agent/effects.h"
#include "client.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WRAPPER "plugwire-opencode-attach"

#if defined(__APPLE__)
#define OWN_PLATFORM AGENT_V1_SYSTEM_PLATFORM_DARWIN
#else
#define OWN_PLATFORM AGENT_V1_SYSTEM_PLATFORM_LINUX
#endif
#if defined(__aarch64__)
#define OWN_ARCH AGENT_V1_SYSTEM_ARCH_ARM64
#else
#define OWN_ARCH AGENT_V1_SYSTEM_ARCH_X64
#endif

/* Below the ports of outgoing connections, one of which could take a port during a restart. */
static const char *ports = "20000-31999";
static const plw_flag flags[] = {{"--ports", &ports, 1}, {0}};

static bool read_range(const char *text, port_range *range) {
    char first_text[8];
    uint64_t first;
    uint64_t last;
    size_t size = strcspn(text, "-");
    if (size >= sizeof first_text || !text[size])
        return false;
    snprintf(first_text, sizeof first_text, "%.*s", (int)size, text);
    if (!plw_read_count(first_text, 1, 65535, &first) ||
        !plw_read_count(text + size + 1, first, 65535, &last))
        return false;
    *range = (port_range){(unsigned)first, (unsigned)last};
    return true;
}

static void find_wrapper(char *path, size_t capacity) {
    size_t size = capacity - sizeof WRAPPER;
    char *slash = uv_exepath(path, &size) == 0 ? strrchr(path, '/') : NULL;
    memcpy(slash ? slash + 1 : path, WRAPPER, sizeof WRAPPER);
}

static int create(client *self) {
    const char *user = plw_variable("OPENCODE_SERVER_USERNAME");
    const char *password = plw_variable("OPENCODE_SERVER_PASSWORD");
    if (!password)
        password = plw_variable("OPENCODE_PASSWORD");
    char wrapper[PATH_MAX];
    char credentials[4096];
    port_range range;
    if (!read_range(ports, &range))
        return plw_usage_error(self->program.arguments,
                               "--ports takes FIRST-LAST, from 1 to 65535, not \"%s\"", ports);
    if (snprintf(credentials, sizeof credentials, "%s:%s", user ? user : "",
                 password ? password : "") >= (int)sizeof credentials)
        return plw_usage_error(self->program.arguments, "OPENCODE_SERVER_PASSWORD is too long");
    agent_effects *effects = malloc(sizeof *effects);
    if (!effects)
        return PLW_EXIT_BROKEN;
    *effects = (agent_effects){.program = &self->program, .ports = range};
    find_wrapper(wrapper, sizeof wrapper);
    self->program.state = effects;
    self->program.machine = plw_agent_adapter_new(
        &self->program.arguments->config,
        &(plw_agent_adapter_options){wrapper, OWN_PLATFORM, OWN_ARCH, credentials});
    return PLW_GO_ON;
}

static void on_event(void *self, const plw_event *line) {
    plw_program *program = self;
    const plw_agent_adapter_event *event = line->typed;
    if (event->kind == PLW_AGENT_ADAPTER_START_SERVER) {
        agent_start_server(program->state, &event->as.server);
    } else if (event->kind == PLW_AGENT_ADAPTER_STOP_SERVER) {
        agent_stop_server(program->state, event->as.server.task);
    } else if (event->kind == PLW_AGENT_ADAPTER_WRITE_CONFIG) {
        const plw_agent_config_file *file = &event->as.config;
        const char *error = agent_write_config(file->params.path.data, &file->params.variables);
        plw_loop_pump(program->loop, plw_agent_adapter_report_written(
                                         plw_agent_adapter_of(program->machine), file->task, error,
                                         plw_loop_now(program->loop)));
    } else if (event->kind == PLW_AGENT_ADAPTER_HOST_GONE) {
        plw_program_stop(program);
    }
}

static void stop(void *self) {
    plw_program *program = self;
    plw_loop_pump(program->loop, plw_machine_stop(program->machine, plw_loop_now(program->loop)));
    if (!((agent_effects *)program->state)->servers)
        plw_loop_stop(program->loop);
}

static void close_all(void *self) {
    agent_kill_servers(((plw_program *)self)->state);
}

static void destroy(void *self) {
    free(((plw_program *)self)->state);
}

const plugin_profile agent_plugin = {
    .base =
        {.name = "agent@1",
         .help =
             "  The adapter for OpenCode. It talks to its host on standard streams.\n"
             "  --ports FIRST-LAST    the ports for OpenCode's servers (default: 20000-31999)\n",
         .flags = flags},
    .usual_host = "plugwire-server agent --plugin plugwire-client",
    .create = create,
    .part = {.on_event = on_event, .stop = stop, .close = close_all, .destroy = destroy}};
