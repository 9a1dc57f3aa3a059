#include "pair.h"

#include <string.h>

void pair_begin(plw_machine *host, plw_machine *plugin) {
    script_begin_with(host, plugin);
    CU_ASSERT_FATAL(host && plugin);
    pair_pass(0);
}

/* One side has asked for a link, and the other has accepted it. */
static plw_link other_end(plw_link link) {
    return link >= PLW_FIRST_OWN_LINK ? link - PLW_FIRST_OWN_LINK + 1
                                      : link - 1 + PLW_FIRST_OWN_LINK;
}

static void give(plw_machine *to, plw_input input) {
    CU_ASSERT_EQUAL_FATAL(plw_machine_receive(to, &input, now), PLW_OK);
}

void pair_attach(plw_link task) {
    give(partner, (plw_input){.kind = PLW_INPUT_OPENED, .link = other_end(task)});
    give(machine, (plw_input){.kind = PLW_INPUT_OPENED, .link = task});
}

static bool carry(plw_machine *from, plw_machine *to) {
    static const plw_input_kind kinds[] = {
        [PLW_OUTPUT_RESPOND] = PLW_INPUT_RESPONSE, [PLW_OUTPUT_ACCEPT] = PLW_INPUT_OPENED,
        [PLW_OUTPUT_CONNECT] = PLW_INPUT_UPGRADE,  [PLW_OUTPUT_TEXT] = PLW_INPUT_TEXT,
        [PLW_OUTPUT_BINARY] = PLW_INPUT_BINARY,    [PLW_OUTPUT_CLOSE] = PLW_INPUT_CLOSED,
        [PLW_OUTPUT_REQUEST] = PLW_INPUT_REQUEST,  [PLW_OUTPUT_BYTES] = PLW_INPUT_BYTES};
    plw_output output;
    if (!plw_machine_next_output(from, &output))
        return false;
    give(to, (plw_input){.kind = kinds[output.kind],
                         .link = other_end(output.link),
                         .data = output.data,
                         .method = plw_str_from(output.method ? output.method : "GET"),
                         .target = output.kind == PLW_OUTPUT_CONNECT ? output.data : output.target,
                         .code = output.kind == PLW_OUTPUT_RESPOND ? output.code : 0});
    /* An event must not borrow from the input. */
    if (output.data.size)
        memset((char *)output.data.data, '#', output.data.size);
    if (output.kind == PLW_OUTPUT_RESPOND || output.kind == PLW_OUTPUT_CLOSE)
        give(from, (plw_input){.kind = output.kind == PLW_OUTPUT_CLOSE ? PLW_INPUT_CLOSED
                                                                       : PLW_INPUT_SENT,
                               .link = output.link});
    return true;
}

void pair_settle(void) {
    while (carry(machine, partner) || carry(partner, machine)) {
    }
}

void pair_pass(plw_ms duration) {
    plw_ms end = now + duration;
    do {
        plw_ms first = plw_machine_deadline(machine);
        plw_ms second = plw_machine_deadline(partner);
        plw_ms deadline = first < second ? first : second;
        now = deadline >= end ? end : deadline > now ? deadline : now;
        CHECK_DONE(plw_machine_advance(machine, now));
        CHECK_DONE(plw_machine_advance(partner, now));
        pair_settle();
    } while (now < end);
}
