/* Has one command, `greet`, and exits when its host goes. */
#include <plugwire/codehydra.h>
#include <plugwire/loop.h>

#include <stdio.h>
#include <stdlib.h>

static plw_codehydra_plugin *plugin;
static plw_loop *loop;

static codehydra_v1_result failure(const char *error) {
    return (codehydra_v1_result){.kind = CODEHYDRA_V1_RESULT_FAILURE,
                                 .as.failure.error = plw_str_from(error)};
}

static codehydra_v1_result run(const codehydra_v1_command_request *request, plw_arena *arena) {
    plw_raw greeting = PLW_STR("{}");
    if (!plw_str_equal(request->command, PLW_STR("greet")))
        return failure("there is no such command");
    if (request->args.count != 1)
        return failure("greet takes one name");
    if (plw_raw_set_member(&greeting, PLW_STR("hello"), request->args.items[0], arena) != PLW_OK)
        return failure("the name is too large");
    return (codehydra_v1_result){.kind = CODEHYDRA_V1_RESULT_SUCCESS,
                                 .as.success = {.has_data = true, .data = greeting}};
}

static void serve(const plw_codehydra_command *command) {
    plw_arena arena;
    plw_arena_init(&arena);
    codehydra_v1_result result = run(&command->request, &arena);
    plw_loop_pump(loop, plw_codehydra_plugin_submit_result(plugin, command->call, &result, NULL,
                                                           plw_loop_now(loop), NULL));
    plw_arena_free(&arena);
}

static void on_event(void *user, const plw_event *any) {
    const plw_codehydra_plugin_event *event = any->typed;
    (void)user;
    if (any->kind == PLW_EVENT_LOG)
        fprintf(stderr, "plugin: %s\n", any->text.data);
    else if (event->kind == PLW_CODEHYDRA_PLUGIN_COMMAND)
        serve(&event->as.command);
    else if (event->kind == PLW_CODEHYDRA_PLUGIN_DISCONNECTED)
        plw_loop_stop(loop);
}

int main(int count, char **words) {
    if (count != 3) {
        fputs("usage: plugin PORT WORKSPACE\n", stderr);
        return EXIT_FAILURE;
    }
    plw_error err;
    plugin = plw_codehydra_plugin_create(&(plw_config){.random = plw_system_random},
                                         (unsigned)strtoul(words[1], NULL, 10),
                                         plw_str_from(words[2]), &err);
    if (!plugin) {
        fprintf(stderr, "no plugin: %s\n", err.reason);
        return EXIT_FAILURE;
    }
    plw_machine *machine = plw_codehydra_plugin_machine(plugin);
    loop = plw_loop_new(machine, &(plw_loop_options){.on_event = on_event});
    bool has_run = loop && plw_loop_run(loop);
    plw_loop_free(loop);
    plw_machine_free(machine);
    return has_run ? EXIT_SUCCESS : EXIT_FAILURE;
}
