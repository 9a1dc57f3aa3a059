#include "server.h"

#include "driver_v1.h"

#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>

#define MOST_ORIGINS 32
#define WANTED_DESCRIPTORS 16384

static const char help[] =
    "usage: plugwire-server PROFILE [OPTION...] [-- COMMAND...]\n"
    "\n"
    "The reference host. It reads actions from standard input and prints events, as JSON Lines.\n"
    "It starts COMMAND as its editor, and passes the port in the profile's environment variable.\n"
    "\n"
    "  --port N              the port to listen on, or 0 for a free one\n"
    "                        (default: PLUGWIRE_PORT, else the profile's port, else 0)\n"
    "  --root DIR            the folder to work in (default: PLUGWIRE_WORKSPACE, else this one)\n"
    "  --allow-origin URL    let web pages of this origin connect; repeatable\n"
    "\n"
    "example: plugwire-server codehydra -- plugwire-client codehydra\n";

static plw_status shut_down(plw_order *order) {
    server *self = order->owner;
    server_stop(self);
    return PLW_OK;
}

static int choose_port(const server *self, const char *text, uint64_t *port) {
    const plw_arguments *arguments = self->program.arguments;
    *port = self->profile->default_port;
    if (!self->profile->port_variable)
        return arguments->command
                   ? plw_usage_error(arguments, "%s starts no editor", arguments->profile->name)
                   : PLW_GO_ON;
    if (!text && self->profile->default_port)
        text = plw_variable(self->profile->port_variable);
    return !text || plw_read_count(text, 0, 65535, port)
               ? PLW_GO_ON
               : plw_usage_error(arguments, "the port must be from 0 to 65535, not \"%s\"", text);
}

/* The usual soft limit of 1024 is below our own limit on peers. */
static void allow_more_descriptors(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < WANTED_DESCRIPTORS) {
        limit.rlim_cur = limit.rlim_max < WANTED_DESCRIPTORS ? limit.rlim_max : WANTED_DESCRIPTORS;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static void announce(server *self) {
    char memory[512];
    plw_arena arena;
    plw_str line;
    plw_arena_init_buffer(&arena, memory, sizeof memory);
    if (driver_v1_listening_encode(&line, &(driver_v1_listening){.port = (uint64_t)self->port},
                                   &arena, NULL) == PLW_OK)
        plw_program_report(&self->program, line);
}

static int begin(server *self, const plw_arguments *arguments, int wanted_port) {
    int port = plw_loop_listen(self->program.loop, wanted_port);
    bool is_wrong_port = wanted_port && (port == UV_EADDRINUSE || port == UV_EACCES);
    if (port > 0) {
        self->port = port;
        announce(self);
    } else {
        plw_program_log(&self->program, "cannot listen on port %d: %s%s", wanted_port,
                        uv_strerror(port),
                        arguments->command ? "; starting the editor without a port" : "");
    }
    if (!arguments->command)
        return port > 0 ? PLW_GO_ON : is_wrong_port ? PLW_EXIT_USAGE : PLW_EXIT_BROKEN;
    self->failed = port < 0 && !is_wrong_port;
    int status = server_start_editor(self, arguments->command);
    return status == 0
               ? PLW_GO_ON
               : plw_system_error(arguments, status, "cannot start %s", arguments->command[0]);
}

int main(int count, char **words) {
    static const plw_action actions[] = {
        {"start_editor", server_start_editor_action}, {"shutdown", shut_down}, {0}};
    const char *origins[MOST_ORIGINS + 1] = {0};
    const char *port_text = plw_variable("PLUGWIRE_PORT");
    const char *root = plw_variable("PLUGWIRE_WORKSPACE");
    const plw_flag flags[] = {{"--port", &port_text, 1},
                              {"--root", &root, 1},
                              {"--allow-origin", origins, MOST_ORIGINS},
                              {0}};
    plw_arguments arguments = {.program = "plugwire-server",
                               .help = help,
                               .flags = flags,
                               .profiles = host_profiles,
                               .takes_command = true};
    int result = count > 0 ? plw_arguments_read(&arguments, words) : PLW_EXIT_USAGE;
    if (result != PLW_GO_ON)
        return result;

    const host_profile *profile = (const host_profile *)arguments.profile;
    bool listens = profile->port_variable;
    server self = {.program = {.arguments = &arguments,
                               .part = &profile->part,
                               .allowed_origins = origins,
                               .actions = listens ? actions : actions + 1,
                               .own_event = listens ? "listening" : NULL,
                               .on_signal = server_stop},
                   .profile = profile,
                   .root = root ? root : "."};
    struct stat status;
    uint64_t port;
    if (stat(self.root, &status) != 0 || !S_ISDIR(status.st_mode))
        return plw_usage_error(&arguments, "the root %s is not a folder", self.root);
    allow_more_descriptors();
    result = choose_port(&self, port_text, &port);
    if (result == PLW_GO_ON)
        result = profile->create(&self);
    if (result == PLW_GO_ON)
        result = plw_program_open(&self.program);
    if (result == PLW_GO_ON && listens)
        result = begin(&self, &arguments, (int)port);
    result = plw_program_run(&self.program, result);
    return self.failed ? PLW_EXIT_BROKEN : result;
}
