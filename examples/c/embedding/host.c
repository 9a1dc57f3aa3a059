/* Has the first plugin that connects greet us, prints the result, and exits. */
#include <plugwire/codehydra.h>
#include <plugwire/loop.h>

#include <stdio.h>
#include <stdlib.h>

static plw_codehydra_host *host;
static plw_loop *loop;

static void ask_for_greeting(plw_str workspace) {
    plw_raw args[] = {PLW_STR("\"world\"")};
    codehydra_v1_command_request command = {
        .command = PLW_STR("greet"), .has_args = true, .args = {args, 1}};
    plw_codehydra_delivery delivery = {.workspace = workspace};
    plw_error err;
    plw_status status = plw_codehydra_host_submit_command(host, &delivery, &command,
                                                          plw_loop_now(loop), NULL, &err);
    if (status != PLW_OK)
        fprintf(stderr, "not sent: %s\n", err.reason);
    plw_loop_pump(loop, status);
}

static void print_result(const codehydra_v1_result *result) {
    if (result->kind == CODEHYDRA_V1_RESULT_FAILURE)
        printf("failed: %s\n", result->as.failure.error.data);
    else if (result->as.success.has_data)
        printf("%.*s\n", (int)result->as.success.data.size, result->as.success.data.data);
}

static void on_event(void *user, const plw_event *any) {
    const plw_codehydra_host_event *event = any->typed;
    (void)user;
    if (any->kind == PLW_EVENT_LOG) {
        fprintf(stderr, "host: %s\n", any->text.data);
    } else if (event->kind == PLW_CODEHYDRA_HOST_CONNECTED) {
        ask_for_greeting(event->as.workspace);
    } else if (event->kind == PLW_CODEHYDRA_HOST_OUTCOME) {
        print_result(&event->as.outcome.result);
        plw_loop_stop(loop);
    }
}

int main(void) {
    plw_error err;
    host =
        plw_codehydra_host_create(&(plw_config){.random = plw_system_random}, PLW_PATH_POSIX, &err);
    if (!host) {
        fprintf(stderr, "no host: %s\n", err.reason);
        return EXIT_FAILURE;
    }
    plw_machine *machine = plw_codehydra_host_machine(host);
    loop = plw_loop_new(machine, &(plw_loop_options){.on_event = on_event});
    int port = loop ? plw_loop_listen(loop, 0) : -1;
    if (port > 0)
        printf("%d\n", port);
    else
        fputs("cannot listen\n", stderr);
    bool has_run = port > 0 && fflush(stdout) == 0 && plw_loop_run(loop);
    plw_loop_free(loop);
    plw_machine_free(machine);
    return has_run ? EXIT_SUCCESS : EXIT_FAILURE;
}
