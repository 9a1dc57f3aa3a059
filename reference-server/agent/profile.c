/* The adapters' processes. */
#include "agent_config.h"
#include "program/settings.h"
#include "server.h"

#include "driver_v1.h"
#include "stdio_v1.h"

#include "plugwire/agent.h"

#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

typedef struct adapter_process {
    struct adapter_process *next;
    struct adapter_processes *all;
    uint64_t task;
    plw_child *child;
} adapter_process;

typedef struct adapter_processes {
    plw_program *program;
    char folder[PATH_MAX]; /* Where they run, and where a relative program is found. */
    adapter_process *first;
} adapter_processes;

static const char *config_path;
static const char *plugin_path;
static const plw_flag flags[] = {{"--config", &config_path, 1}, {"--plugin", &plugin_path, 1}, {0}};

static void on_end(void *user, int status, int signal_number) {
    adapter_process *process = user;
    adapter_processes *all = process->all;
    if (status || signal_number)
        plw_program_log(all->program, "an adapter %s",
                        plw_child_describe(status, signal_number).text);
    LL_DELETE(all->first, process);
    free(process);
    if (all->program->stopping && !all->first)
        plw_loop_stop(all->program->loop);
}

static int spawn(adapter_processes *all, uint64_t task, const plw_agent_type *type) {
    char program[2 * PATH_MAX];
    char **arguments = calloc(type->word_count + 1, sizeof *arguments);
    adapter_process *process = arguments ? malloc(sizeof *process) : NULL;
    if (!process) {
        free(arguments);
        return UV_ENOMEM;
    }
    for (size_t i = 0; i < type->word_count; i++)
        arguments[i] = (char *)type->command[i].data;
    const char *named = type->command[0].data;
    if (named[0] != '/' && strchr(named, '/') &&
        snprintf(program, sizeof program, "%s/%s", all->folder, named) < (int)sizeof program)
        arguments[0] = program;
    *process = (adapter_process){.all = all, .task = task};
    plw_child_options options = {arguments, all->folder,  on_end,
                                 process,   .link = task, .solitary = true};
    int status = plw_child_start(&process->child, all->program->loop, &options);
    if (status == 0)
        LL_PREPEND(all->first, process);
    else
        free(process);
    free(arguments);
    return status;
}

static void on_event(void *self, const plw_event *line) {
    plw_program *program = self;
    adapter_processes *all = program->state;
    const plw_agent_host_event *event = line->typed;
    if (event->kind == PLW_AGENT_HOST_START_ADAPTER) {
        int error = spawn(all, event->as.adapter.task, &event->as.adapter.type);
        if (error)
            plw_loop_pump(program->loop,
                          plw_agent_host_report_failure(plw_agent_host_of(program->machine),
                                                        event->as.adapter.task, uv_strerror(error),
                                                        plw_loop_now(program->loop)));
    } else if (event->kind == PLW_AGENT_HOST_STOP_ADAPTER) {
        adapter_process *found;
        LL_SEARCH_SCALAR(all->first, found, task, event->as.adapter.task);
        if (found)
            plw_child_stop_after(found->child, STDIO_V1_EXIT_WITHIN_MS);
    }
}

static int add(plw_program *program, plw_str name, const plw_str *words, size_t count,
               const char *binary, const char *origin) {
    plw_error err;
    plw_agent_type type = {name, words, count, plw_str_from(binary ? binary : "")};
    if (plw_agent_host_add_type(plw_agent_host_of(program->machine), &type, 0, NULL, &err) ==
        PLW_OK)
        return PLW_GO_ON;
    return plw_usage_error(program->arguments, "%s: the agent type \"%s\": %s", origin, name.data,
                           err.reason);
}

static int add_configured(adapter_processes *all) {
    char path[PATH_MAX];
    agent_config_root config = {0};
    plw_str text;
    plw_error err;
    plw_arena arena;
    plw_arena_init(&arena);
    int result = plw_settings_read(&text, config_path, &arena, all->program->arguments);
    if (result == PLW_GO_ON && agent_config_root_decode(&config, text, &arena, &err) != PLW_OK)
        result = plw_settings_blame(config_path, text, &err, all->program->arguments);
    for (size_t i = 0; result == PLW_GO_ON && i < config.agents.extra.count; i++) {
        const agent_config_root_agents_member *each = &config.agents.extra.items[i];
        result = add(all->program, each->name, each->value.command.items, each->value.command.count,
                     each->value.has_binary ? each->value.binary.data : NULL, config_path);
    }
    plw_arena_free(&arena);
    /* A pipe has no folder. */
    if (realpath(config_path, path))
        snprintf(all->folder, sizeof all->folder, "%s", dirname(path));
    return result;
}

/* It gets the profile's name, so that the reference plugin can be named as it is. */
static int add_plugin(plw_program *program, const char *given) {
    char path[2 * PATH_MAX];
    size_t size = PATH_MAX;
    bool is_relative = given[0] != '/' && strchr(given, '/') && uv_cwd(path, &size) == 0;
    if (is_relative)
        snprintf(path + size, sizeof path - size, "/%s", given);
    const plw_str words[] = {plw_str_from(is_relative ? path : given), PLW_STR_INIT("agent")};
    return add(program, PLW_STR("default"), words, PLW_COUNT_OF(words), NULL, "--plugin");
}

static int create(server *self) {
    plw_program *program = &self->program;
    const char *plugin = plugin_path ? plugin_path : plw_variable("PLUGWIRE_PLUGIN");
    adapter_processes *all = program->state = calloc(1, sizeof *all);
    program->machine = plw_agent_host_new(&program->arguments->config);
    if (!all || !program->machine)
        return PLW_EXIT_BROKEN;
    all->program = program;
    snprintf(all->folder, sizeof all->folder, ".");
    int result = plugin ? add_plugin(program, plugin) : PLW_GO_ON;
    return result == PLW_GO_ON && config_path ? add_configured(all) : result;
}

static int open_all(void *self) {
    /* An adapter that inherited it would take our driver's place. */
    uv_os_unsetenv(DRIVER_V1_PORT_ENV);
    if (!config_path && !plugin_path && !plw_variable("PLUGWIRE_PLUGIN"))
        plw_program_log(self, "there is no agent type yet; see --config, --plugin and add_agent");
    return PLW_GO_ON;
}

static void stop(void *self) {
    plw_program *program = self;
    plw_loop_pump(program->loop, plw_machine_stop(program->machine, plw_loop_now(program->loop)));
    if (!((adapter_processes *)program->state)->first)
        plw_loop_stop(program->loop);
}

static void close_all(void *self) {
    const adapter_processes *all = ((plw_program *)self)->state;
    for (adapter_process *each = all->first; each; each = each->next)
        plw_child_kill(each->child);
}

static void destroy(void *self) {
    free(((plw_program *)self)->state);
}

const host_profile agent_host = {
    .base =
        {.name = "agent@1",
         .help =
             "  --config FILE         a file that lists agent types and their adapters' commands\n"
             "  --plugin PATH         the adapter of the type \"default\", which is started\n"
             "                        as `PATH agent` (default: PLUGWIRE_PLUGIN)\n",
         .flags = flags},
    .create = create,
    .part = {.open = open_all,
             .on_event = on_event,
             .stop = stop,
             .close = close_all,
             .destroy = destroy}};
