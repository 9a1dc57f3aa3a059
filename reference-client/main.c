#include "client.h"

#include "plugwire/path.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

static const char help[] =
    "usage: plugwire-client PROFILE [OPTION...]\n"
    "\n"
    "The reference plugin. It finds its host through the profile's port variable, takes actions "
    "on\n"
    "standard input and prints events on standard output.\n"
    "\n"
    "  --workspace DIR       its workspace (default: PLUGWIRE_WORKSPACE, else this folder)\n"
    "\n"
    "example: CODEHYDRA_PLUGIN_PORT=4100 plugwire-client codehydra\n";

static void stop(void *self) {
    plw_loop_stop(((client *)self)->program.loop);
}

static plw_status deactivate(void *owner, plw_raw id, plw_str line, plw_error *err) {
    (void)line;
    (void)err;
    plw_core_answer(((client *)owner)->program.machine, id, PLW_STR(""));
    stop(owner);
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

static int run(client *self, const plw_arguments *arguments, unsigned port, plw_str workspace) {
    static const plw_action actions[] = {{"define_command", editor_define},
                                         {"release_command", editor_release},
                                         {"deactivate", deactivate},
                                         {0}};
    self->program =
        (plw_program){.arguments = arguments,
                      .machine = self->profile->create(&arguments->config, port, workspace),
                      .actions = actions,
                      .on_report = editor_take_report,
                      .on_signal = stop};
    int result = plw_program_run(&self->program, plw_program_open(&self->program));
    editor_free(self);
    return result;
}

int main(int count, char **words) {
    const char *folder = plw_variable("PLUGWIRE_WORKSPACE");
    const plw_flag flags[] = {{"--workspace", &folder, 1}, {0}};
    plw_arguments arguments = {.program = "plugwire-client", .help = help, .flags = flags};
    int result = plw_arguments_read(&arguments, words + (count > 0));
    if (result != PLW_GO_ON)
        return result;
    client self = {.profile =
                       plw_choose_profile(&arguments, plugin_profiles, sizeof *plugin_profiles)};
    if (!self.profile)
        return PLW_EXIT_USAGE;

    /* No error: an editor that no host started has no port. */
    const char *port_text = plw_variable(self.profile->port_variable);
    uint64_t port;
    if (!port_text || !plw_read_count(port_text, 1, 65535, &port)) {
        fprintf(stderr, "%s: %s is %s, so there is no host to connect to\n", arguments.program,
                self.profile->port_variable, port_text ? "no port number" : "not set");
        return PLW_EXIT_FINE;
    }

    plw_arena arena;
    plw_str workspace;
    plw_arena_init(&arena);
    result = absolute_workspace(&workspace, folder ? folder : ".", &arena)
                 ? run(&self, &arguments, (unsigned)port, workspace)
                 : plw_usage_error(&arguments, "the workspace's path is unknown, or not UTF-8");
    plw_arena_free(&arena);
    return result;
}
