/* The references' loop around a machine that does what servers.js does: it decodes each message of
 * messages.json, and acknowledges it. */
#include "common/core.h"
#include "net/loop.h"
#include "own.h"

#include <stdio.h>

static void receive(void *self, const plw_input *input) {
    plw_machine *core = self;
    own_root message;
    if (input->kind == PLW_INPUT_UPGRADE) {
        plw_core_output(core, (plw_output){.kind = PLW_OUTPUT_ACCEPT, .link = input->link});
    } else if (input->kind == PLW_INPUT_TEXT) {
        bool valid = own_root_decode(&message, input->data, &core->scratch, NULL) == PLW_OK;
        plw_str reply = valid ? PLW_STR("{\"type\":\"pong\"}") : PLW_STR("{\"type\":\"error\"}");
        plw_core_output(core,
                        (plw_output){.kind = PLW_OUTPUT_TEXT, .link = input->link, .data = reply});
    }
}

static void do_nothing(void *self) {
    (void)self;
}

static void log_event(void *user, const plw_event *event) {
    (void)user;
    fprintf(stderr, "%s\n", event->text.data);
}

int main(void) {
    static const plw_behaviour behaviour = {receive, do_nothing, do_nothing,
                                            NULL,    NULL,       PLW_SERVES_HTTP};
    plw_machine *machine =
        plw_core_new(sizeof *machine, &behaviour, &(plw_config){0}, PLW_DEFAULT_MAX_SIZE);
    plw_loop *loop =
        machine ? plw_loop_new(machine, &(plw_loop_options){.on_event = log_event}) : NULL;
    if (!loop)
        return 1;
    printf("{\"port\":%d}\n", plw_loop_listen(loop, 0));
    fflush(stdout);
    return !plw_loop_run(loop);
}
