#include "agent/effects.h"

#include "program/child.h"

#include "driver_v1.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <utlist.h>

extern char **environ;

typedef struct server_process {
    struct server_process *next;
    agent_effects *effects;
    uint64_t task;
    plw_child *child;
    int claim;
} server_process;

static void tell_end(plw_program *program, uint64_t task, const char *how) {
    plw_loop_pump(program->loop,
                  plw_agent_adapter_report_ended(plw_agent_adapter_of(program->machine), task, how,
                                                 plw_loop_now(program->loop)));
}

static void on_end(void *user, int status, int signal_number) {
    server_process *server = user;
    agent_effects *self = server->effects;
    uint64_t task = server->task;
    LL_DELETE(self->servers, server);
    close(server->claim);
    free(server);
    tell_end(self->program, task, plw_child_describe(status, signal_number).text);
    if (self->program->stopping && !self->servers)
        plw_loop_stop(self->program->loop);
}

static bool sets(const char *entry, plw_str name) {
    return strncmp(entry, name.data, name.size) == 0 && entry[name.size] == '=';
}

/* Ours with `added`, and without the way to our own driver. NULL when memory runs out. */
static char **environment_with(const agent_v1_variables *added, plw_arena *arena) {
    size_t count = 0;
    while (environ[count])
        count++;
    char **entries = plw_arena_alloc(arena, (count + added->extra.count + 1) * sizeof *entries);
    if (!entries)
        return NULL;
    count = 0;
    for (char **each = environ; *each; each++) {
        bool is_replaced = sets(*each, PLW_STR(DRIVER_V1_PORT_ENV));
        for (size_t i = 0; i < added->extra.count; i++)
            is_replaced = is_replaced || sets(*each, added->extra.items[i].name);
        if (!is_replaced)
            entries[count++] = *each;
    }
    for (size_t i = 0; i < added->extra.count; i++) {
        const agent_v1_variables_member *variable = &added->extra.items[i];
        size_t size = variable->name.size + variable->value.size + 2;
        if (!(entries[count] = plw_arena_alloc(arena, size)))
            return NULL;
        snprintf(entries[count++], size, "%s=%s", variable->name.data, variable->value.data);
    }
    entries[count] = NULL;
    return entries;
}

static int spawn(server_process *server, const plw_agent_server *wanted, unsigned port) {
    char port_text[16];
    plw_arena arena;
    plw_arena_init(&arena);
    snprintf(port_text, sizeof port_text, "%u", port);
    /* The address is spelt out, since the user's own configuration may name another. */
    char *arguments[] = {
        (char *)wanted->binary.data, "serve", "--port", port_text, "--hostname", "127.0.0.1", NULL};
    plw_child_options options = {arguments,
                                 wanted->workspace.data,
                                 on_end,
                                 server,
                                 .environment = environment_with(&wanted->environment, &arena),
                                 .tethered = true,
                                 .solitary = true};
    int status = options.environment
                     ? plw_child_start(&server->child, server->effects->program->loop, &options)
                     : UV_ENOMEM;
    plw_arena_free(&arena);
    return status;
}

/* A tethered child starts as a shell, which drops other names, and sets these three itself. */
static bool passes_a_shell(plw_str name) {
    static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789";
    return name.size > 0 && strspn(name.data, allowed) == name.size &&
           !isdigit((unsigned char)name.data[0]) && strcmp(name.data, "IFS") != 0 &&
           strcmp(name.data, "OPTIND") != 0 && strcmp(name.data, "PPID") != 0;
}

static const char *find_fault(const char *workspace, const agent_v1_variables *environment) {
    struct stat status;
    if (stat(workspace, &status) != 0 || !S_ISDIR(status.st_mode))
        return "cannot be started: the workspace is not a folder";
    for (size_t i = 0; i < environment->extra.count; i++)
        if (!passes_a_shell(environment->extra.items[i].name))
            return "cannot be started: a variable's name must match [A-Za-z_][A-Za-z0-9_]*, and "
                   "not be IFS, OPTIND or PPID";
    return NULL;
}

void agent_start_server(agent_effects *self, const plw_agent_server *wanted) {
    uint64_t task = wanted->task;
    plw_program *program = self->program;
    char how[128];
    int claim;
    const char *fault = find_fault(wanted->workspace.data, &wanted->environment);
    unsigned port = fault ? 0 : agent_claim_port(self->ports, wanted->port, &claim);
    if (!port) {
        tell_end(program, task,
                 fault          ? fault
                 : wanted->port ? "cannot be started: its port has been taken"
                                : "cannot be started: there is no free port");
        return;
    }
    server_process *server = malloc(sizeof *server);
    if (server)
        *server = (server_process){.effects = self, .task = task, .claim = claim};
    int status = server ? spawn(server, wanted, port) : UV_ENOMEM;
    if (status != 0) {
        close(claim);
        free(server);
        snprintf(how, sizeof how, "cannot be started: the agent's program: %s",
                 uv_strerror(status));
        tell_end(program, task, how);
        return;
    }
    LL_PREPEND(self->servers, server);
    plw_loop_pump(program->loop,
                  plw_agent_adapter_report_spawned(plw_agent_adapter_of(program->machine), task,
                                                   port, plw_loop_now(program->loop)));
}

void agent_stop_server(agent_effects *self, uint64_t task) {
    server_process *found;
    LL_SEARCH_SCALAR(self->servers, found, task, task);
    if (found)
        plw_child_stop(found->child);
}

void agent_kill_servers(agent_effects *self) {
    for (server_process *each = self->servers; each; each = each->next)
        plw_child_kill(each->child);
}
