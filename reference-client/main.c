#include "client.h"

#include "plugwire/loop.h"

#include "plugwire/path.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "usage: plugwire-client PROFILE [OPTION...]\n"
    "\n"
    "The reference plugin. It reads actions from standard input and prints events, as JSON Lines.\n"
    "It finds its host's port in the profile's environment variable.\n"
    "\n"
    "  --workspace DIR       the folder to work in (default: PLUGWIRE_WORKSPACE, else this one)\n"
    "\n"
    "example: CODEHYDRA_PLUGIN_PORT=4100 plugwire-client codehydra\n";

static plw_status deactivate(plw_order *order) {
    plw_program_stop(order->owner);
    return PLW_OK;
}

static bool absolute_workspace(plw_str *out, const char *folder, plw_arena *arena) {
    char here[PATH_MAX] = "";
    size_t size = sizeof here;
    plw_bytes path = {0};
    bool found = (folder[0] == '/' || uv_cwd(here, &size) == 0) &&
                 plw_bytes_add(&path, plw_str_from(here)) && plw_bytes_add(&path, PLW_STR("/")) &&
                 plw_bytes_add(&path, plw_str_from(folder)) &&
                 plw_path_normalize(out, plw_bytes_str(&path), PLW_PATH_POSIX, arena) == PLW_OK;
    plw_bytes_clear(&path);
    return found;
}

/* Having no port is not an error: an editor that no host started has none. */
static int find_port(client *self, const plugin_profile *profile) {
    const plw_arguments *arguments = self->program.arguments;
    const char *text = plw_variable(profile->port_variable);
    uint64_t port = profile->default_port;
    if (text ? plw_read_count(text, 1, 65535, &port) : port > 0) {
        self->port = (unsigned)port;
        return PLW_GO_ON;
    }
    fprintf(stderr, "%s: %s is %s, so there is no host to connect to\n", arguments->program,
            profile->port_variable, text ? "not a port number" : "not set");
    return profile->default_port ? PLW_EXIT_USAGE : PLW_EXIT_FINE;
}

static void open_wire(plw_program *program, const plugin_profile *profile) {
    if (isatty(STDIN_FILENO))
        plw_program_log(program, "this plugin waits for a host's frames; try `%s`",
                        profile->usual_host);
    plw_stream_attach(program->loop, 0, STDIN_FILENO, STDOUT_FILENO);
}

int main(int count, char **words) {
    static const plw_action actions[] = {{"deactivate", deactivate}, {0}};
    const char *folder = plw_variable("PLUGWIRE_WORKSPACE");
    const plw_flag flags[] = {{"--workspace", &folder, 1}, {0}};
    plw_arguments arguments = {
        .program = "plugwire-client", .help = help, .flags = flags, .profiles = plugin_profiles};
    int result = count > 0 ? plw_arguments_read(&arguments, words) : PLW_EXIT_USAGE;
    if (result != PLW_GO_ON)
        return result;

    const plugin_profile *profile = (const plugin_profile *)arguments.profile;
    client self = {.program = {.arguments = &arguments,
                               .part = &profile->part,
                               .actions = actions,
                               .streams_are_wire = !profile->port_variable,
                               .on_signal = plw_program_stop}};
    plw_arena arena;
    plw_arena_init(&arena);
    if (profile->port_variable)
        result = find_port(&self, profile);
    if (result == PLW_GO_ON && !absolute_workspace(&self.workspace, folder ? folder : ".", &arena))
        result = plw_usage_error(&arguments, "the workspace's path is unknown, or not UTF-8");
    if (result == PLW_GO_ON)
        result = profile->create(&self);
    if (result == PLW_GO_ON)
        result = plw_program_open(&self.program);
    if (result == PLW_GO_ON && self.program.streams_are_wire)
        open_wire(&self.program, profile);
    result = plw_program_run(&self.program, result);
    plw_arena_free(&arena);
    return result;
}
