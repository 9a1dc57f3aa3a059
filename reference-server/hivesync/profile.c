#include "desktop.h"

#include <signal.h>
#include <unistd.h>

#define LONGEST_SECONDS 1000000

static const char help[] =
    "  --project ID=DIR          serve this project; repeatable (default: the root, as proj-1)\n"
    "  --preview-command CMD     build previews with CMD, in the project's folder; it may use\n"
    "                            {file}, {project_id}, {token} and {archive} (default: tar,\n"
    "                            without .git and files that usually hold secrets)\n"
    "  --preview-timeout S       the seconds that a build may take (default: 120)\n"
    "  --preview-lifetime S      the seconds that a preview's token lasts (default: 600)\n"
    "  --diff-command CMD        open diffs with CMD; it may use {file}, {diff_id} and "
    "{project_id}\n"
    "A CMD is split into words at blanks, and may use quotes. No shell runs it.\n";

static const char *projects[MOST_PROJECTS + 1];
static const char pack[] = "tar -czf {archive} --no-recursion --null -T {archive}" LIST_ENDING;
static const char *preview_command = pack;
static const char *preview_timeout = "120";
static const char *preview_lifetime = "600";
static const char *diff_command;

static const plw_flag flags[] = {
    {"--project", projects, MOST_PROJECTS},     {"--preview-command", &preview_command, 1},
    {"--preview-timeout", &preview_timeout, 1}, {"--preview-lifetime", &preview_lifetime, 1},
    {"--diff-command", &diff_command, 1},       {0}};

static const char *read_settings(desktop *self) {
    uint64_t seconds;
    self->packs = preview_command == pack;
    if (!command_split(&self->preview_command, preview_command, &self->settings))
        return "--preview-command is empty, or leaves a quote open";
    if (diff_command && !command_split(&self->diff_command, diff_command, &self->settings))
        return "--diff-command is empty, or leaves a quote open";
    if (!plw_read_count(preview_lifetime, 1, LONGEST_SECONDS, &self->preview_lifetime))
        return "--preview-lifetime takes a number of seconds from 1 to 1000000";
    if (!plw_read_count(preview_timeout, 1, LONGEST_SECONDS, &seconds))
        return "--preview-timeout takes a number of seconds from 1 to 1000000";
    self->preview_timeout_ms = seconds * 1000;
    return NULL;
}

static int create(server *host) {
    static desktop self;
    const plw_arguments *arguments = host->program.arguments;
    self.server = host;
    host->program.state = &self;
    plw_arena_init(&self.settings);
    const char *fault = read_settings(&self);
    if (fault)
        return plw_usage_error(arguments, "%s", fault);
    /* A write past the limit on a file's size is then an error like a full disk. */
    signal(SIGXFSZ, SIG_IGN);
    host->program.machine = plw_hivesync_host_new(&arguments->config, PLUGWIRE_VERSION);
    self.host = plw_hivesync_host_of(host->program.machine);
    return projects_open(&self, projects);
}

static plw_status crash(plw_order *order) {
    plw_program *program = order->owner;
    desktop_crash(program->state);
    return PLW_OK;
}

static void stop(void *owner) {
    plw_program *program = owner;
    program->stopping = true;
    refactors_stop(program->state);
    previews_stop(program->state);
    diffs_stop(program->state);
    desktop_go_on(program->state);
}

static void destroy(void *owner) {
    desktop *self = ((plw_program *)owner)->state;
    if (self && self->archives)
        rmdir(self->archives);
    if (self)
        plw_arena_free(&self->settings);
}

static const plw_action actions[] = {{"set_preview_command", previews_set_command},
                                     {"redeem_preview", previews_redeem},
                                     {"crash", crash},
                                     {0}};
static const char *const events[] = {"open_diff", NULL};

const host_profile hivesync_host = {.base = {.name = "hivesync@1", .help = help, .flags = flags},
                                    .port_variable = HIVESYNC_V1_PORT_ENV,
                                    .default_port = HIVESYNC_V1_DEFAULT_PORT,
                                    .create = create,
                                    .part = {.actions = actions,
                                             .events = events,
                                             .on_event = job_begin,
                                             .stop = stop,
                                             .close = stop,
                                             .destroy = destroy}};
