/* The state machine of roo's plugin, in a loop of poll() on the standard streams.
 *
 *   plugwire test roo -- ./detector */
#include <plugwire/roo.h>

#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

static const plw_link wire = 1;

static plw_ms now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (plw_ms)time.tv_sec * 1000 + (plw_ms)time.tv_nsec / 1000000;
}

static void fill_randomly(void *bytes, size_t size) {
    if (getentropy(bytes, size) != 0)
        abort();
}

/* False once the machine is done. */
static bool drain(plw_machine *machine) {
    bool goes_on = true;
    for (plw_output output; plw_machine_next_output(machine, &output);) {
        if (output.kind == PLW_OUTPUT_BYTES)
            fwrite(output.data.data, 1, output.data.size, stdout);
        goes_on &= output.kind != PLW_OUTPUT_CLOSE;
    }
    for (plw_event event; plw_machine_next_event(machine, &event);) {
        if (event.kind == PLW_EVENT_LOG)
            fprintf(stderr, "%.*s\n", (int)event.text.size, event.text.data);
        goes_on &= event.kind != PLW_EVENT_TASK;
    }
    return fflush(stdout) == 0 && goes_on;
}

static plw_status await_input(plw_machine *machine) {
    static char bytes[1 << 16];
    plw_ms deadline = plw_machine_deadline(machine), began = now();
    plw_ms wait = deadline > began ? deadline - began : 0;
    struct pollfd watched = {.fd = STDIN_FILENO, .events = POLLIN};
    if (poll(&watched, 1, wait < INT_MAX ? (int)wait : -1) <= 0)
        return plw_machine_advance(machine, now());

    ssize_t size = read(STDIN_FILENO, bytes, sizeof bytes);
    plw_input input = {.kind = PLW_INPUT_CLOSED, .link = wire};
    if (size > 0)
        input = (plw_input){.kind = PLW_INPUT_BYTES, .link = wire, .data = {bytes, (size_t)size}};
    return plw_machine_receive(machine, &input, now());
}

int main(void) {
    plw_machine *machine = plw_roo_plugin_new(&(plw_config){.random = fill_randomly});
    if (!machine)
        return EXIT_FAILURE;
    plw_input opened = {.kind = PLW_INPUT_OPENED, .link = wire};
    plw_status status = plw_machine_receive(machine, &opened, now());
    while (status == PLW_OK && drain(machine))
        status = await_input(machine);
    plw_machine_free(machine);
    return status == PLW_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
