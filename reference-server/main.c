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
    "The reference host. It takes actions on standard input, prints events on standard output,\n"
    "and starts COMMAND as its editor, with the port in the profile's variable.\n"
    "\n"
    "  --port N              0 picks one (default: PLUGWIRE_PORT, else 0)\n"
    "  --root DIR            the folder to work in (default: PLUGWIRE_WORKSPACE, else this one)\n"
    "  --allow-origin URL    a web origin that may connect; repeatable\n"
    "  --path-style STYLE    posix (default) or windows\n"
    "\n"
    "example: plugwire-server codehydra -- plugwire-client codehydra\n";

static plw_status shut_down(void *owner, plw_raw id, plw_str line, plw_error *err) {
    server *self = owner;
    (void)line;
    (void)err;
    plw_core_answer(self->program.machine, id, PLW_STR(""));
    server_stop(self);
    return PLW_OK;
}

static int check_settings(server *self, const plw_arguments *arguments, const char *style) {
    struct stat status;
    if (stat(self->settings.root, &status) != 0 || !S_ISDIR(status.st_mode))
        return plw_usage_error(arguments, "the root %s is no folder", self->settings.root);
    if (strcmp(style, "posix") != 0 && strcmp(style, "windows") != 0)
        return plw_usage_error(arguments, "--path-style takes posix or windows, not \"%s\"", style);
    self->settings.path_style = strcmp(style, "windows") == 0 ? PLW_PATH_WINDOWS : PLW_PATH_POSIX;
    return PLW_GO_ON;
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
    if (port > 0) {
        self->port = port;
        announce(self);
    } else {
        plw_program_log(&self->program, "cannot listen on port %d: %s%s", wanted_port,
                        uv_strerror(port),
                        arguments->command ? "; starting the editor without a port" : "");
    }
    if (!arguments->command)
        return port > 0 ? PLW_GO_ON : PLW_EXIT_USAGE;
    int status = server_start_editor(self, arguments->command);
    return status == 0 ? PLW_GO_ON
                       : plw_usage_error(arguments, "cannot start %s: %s", arguments->command[0],
                                         uv_strerror(status));
}

int main(int count, char **words) {
    static const plw_action actions[] = {
        {"start_editor", server_start_editor_action}, {"shutdown", shut_down}, {0}};
    server self = {0};
    const char *origins[MOST_ORIGINS + 1] = {0};
    const char *port_text = plw_variable("PLUGWIRE_PORT");
    const char *root = plw_variable("PLUGWIRE_WORKSPACE");
    const char *style = "posix";
    const plw_flag flags[] = {{"--port", &port_text, 1},
                              {"--root", &root, 1},
                              {"--allow-origin", origins, MOST_ORIGINS},
                              {"--path-style", &style, 1},
                              {0}};
    plw_arguments arguments = {
        .program = "plugwire-server", .help = help, .flags = flags, .takes_command = true};
    uint64_t port = 0;

    int result = plw_arguments_read(&arguments, words + (count > 0));
    self.settings.root = root ? root : ".";
    if (result == PLW_GO_ON)
        result = check_settings(&self, &arguments, style);
    if (result != PLW_GO_ON)
        return result;
    self.profile = plw_choose_profile(&arguments, host_profiles, sizeof *host_profiles);
    if (!self.profile)
        return PLW_EXIT_USAGE;
    if (port_text && !plw_read_count(port_text, 0, 65535, &port))
        return plw_usage_error(&arguments, "the port must be from 0 to 65535, not \"%s\"",
                               port_text);

    allow_more_descriptors();
    self.program = (plw_program){.arguments = &arguments,
                                 .machine = self.profile->create(&arguments.config, &self.settings),
                                 .allowed_origins = origins,
                                 .actions = actions,
                                 .own_event = "listening",
                                 .on_signal = server_stop};
    result = plw_program_open(&self.program);
    if (result == PLW_GO_ON)
        result = begin(&self, &arguments, (int)port);
    result = plw_program_run(&self.program, result);
    return self.failed ? PLW_EXIT_BROKEN : result;
}
