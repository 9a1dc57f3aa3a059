/* A roo extension that warns of tabs, in a loop of poll() on the standard streams.
 *
 *   plugwire test roo -- ./detector */
#include <plugwire/roo.h>

#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

static const char manifest[] = "{\"name\":\"tabs\",\"version\":\"1.0.0\",\"publisher\":\"example\","
                               "\"command\":[\"./detector\"],\"engines\":{\"rooCode\":\"^1.0.0\"},"
                               "\"activationEvents\":[\"onStartup\"],"
                               "\"contributes\":{\"errorDetectors\":[{\"id\":\"tabs\"}]}}";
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

static plw_status detect(plw_roo_plugin *plugin, const plw_roo_detect *asked) {
    plw_str content = asked->params.analysisTarget.content;
    roo_v1_detected_error tab = {.errorCode = PLW_STR("TAB"),
                                 .description = PLW_STR("The text has a tab."),
                                 .severity = ROO_V1_SEVERITY_WARNING,
                                 .confidenceScore = 1};
    size_t count = memchr(content.data, '\t', content.size) ? 1 : 0;
    return plw_roo_plugin_submit_findings(plugin, asked->task, &tab, count, now(), NULL);
}

/* False once the machine is done. Events come first, since handling them makes outputs. */
static bool drain(plw_roo_plugin *plugin) {
    bool goes_on = true;
    for (plw_roo_plugin_event event; plw_roo_plugin_next_event(plugin, &event);) {
        if (event.kind == PLW_ROO_PLUGIN_LOG)
            fprintf(stderr, "%s\n", event.as.log.data);
        else if (event.kind == PLW_ROO_PLUGIN_DETECT)
            goes_on &= detect(plugin, &event.as.detect) != PLW_ERR_MEMORY;
        goes_on &= event.kind != PLW_ROO_PLUGIN_HOST_GONE;
    }
    for (plw_output output; plw_machine_next_output(plw_roo_plugin_machine(plugin), &output);) {
        if (output.kind == PLW_OUTPUT_BYTES)
            fwrite(output.data.data, 1, output.data.size, stdout);
        goes_on &= output.kind != PLW_OUTPUT_CLOSE;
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
    plw_roo_plugin *plugin =
        plw_roo_plugin_create(&(plw_config){.random = fill_randomly}, plw_str_from(manifest), NULL);
    plw_machine *machine = plw_roo_plugin_machine(plugin);
    if (!machine)
        return EXIT_FAILURE;
    plw_input opened = {.kind = PLW_INPUT_OPENED, .link = wire};
    plw_status status = plw_machine_receive(machine, &opened, now());
    while (status == PLW_OK && drain(plugin))
        status = await_input(machine);
    plw_machine_free(machine);
    return status == PLW_OK ? EXIT_SUCCESS : EXIT_FAILURE;
}
