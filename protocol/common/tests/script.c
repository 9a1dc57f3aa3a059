#include "script.h"

#include <stdio.h>
#include <string.h>

plw_machine *machine;
plw_machine *partner;
plw_ms now;

static int random_calls;
static char said[1 << 16];
static size_t said_size;

static void count_up(void *bytes, size_t size) {
    memset(bytes, ++random_calls, size);
}

plw_config script_config(void) {
    return (plw_config){.random = count_up};
}

void script_begin_with(plw_machine *next, plw_machine *next_partner) {
    plw_machine_free(machine);
    plw_machine_free(partner);
    machine = next;
    partner = next_partner;
    now = 1000;
    random_calls = 0;
}

void script_begin(plw_machine *next) {
    script_begin_with(next, NULL);
}

static plw_str swap_quotes(char *text, char from, char to) {
    for (char *at = text; (at = strchr(at, from));)
        *at = to;
    return plw_str_from(text);
}

static plw_str as_json(const char *text) {
    return swap_quotes((char *)repeated("", text, "", 0).data, '\'', '"');
}

void receive(plw_input_kind kind, plw_link link, const char *data) {
    plw_input input = {.kind = kind, .link = link, .data = as_json(data)};
    CU_ASSERT_EQUAL(plw_machine_receive(machine, &input, now), PLW_OK);
}

void request(plw_link link, const char *line) {
    plw_input input = {.kind = PLW_INPUT_REQUEST, .link = link, .data = as_json(line)};
    input.method = plw_take_until(&input.data, ' ');
    input.target = plw_take_until(&input.data, ' ');
    if (plw_str_equal(input.method, PLW_STR("UPGRADE"))) {
        input.kind = PLW_INPUT_UPGRADE;
        input.method = PLW_STR("GET");
    }
    CU_ASSERT_EQUAL(plw_machine_receive(machine, &input, now), PLW_OK);
}

void response(plw_link link, unsigned status, const char *body) {
    plw_input input = {
        .kind = PLW_INPUT_RESPONSE, .link = link, .code = status, .data = as_json(body)};
    CU_ASSERT_EQUAL(plw_machine_receive(machine, &input, now), PLW_OK);
}

void act(const char *line) {
    CU_ASSERT_EQUAL(plw_machine_act(machine, as_json(line), now), PLW_OK);
}

void pass(plw_ms duration) {
    plw_ms end = now + duration;
    do {
        plw_ms deadline = plw_machine_deadline(machine);
        now = deadline >= end ? end : deadline > now ? deadline : now;
        CU_ASSERT_EQUAL(plw_machine_advance(machine, now), PLW_OK);
    } while (now < end);
}

static void say(const char *head, plw_str text) {
    snprintf(said + said_size, sizeof said - said_size, "%s%s%s%.*s", said_size ? " | " : "", head,
             head[0] && text.size ? " " : "", (int)text.size, text.data);
    said_size = strlen(said);
}

plw_str outputs(void) {
    static const char *const kinds[] = {"respond", "accept", "connect", "text",
                                        "binary",  "close",  "request", "bytes"};
    said[said_size = 0] = '\0';
    for (plw_output output; plw_machine_next_output(machine, &output);) {
        char head[512];
        snprintf(head, sizeof head, output.code ? "%u:%s %u" : "%u:%s",
                 (unsigned)(output.link % PLW_FIRST_OWN_LINK), kinds[output.kind], output.code);
        if (output.method)
            snprintf(head + strlen(head), sizeof head - strlen(head), " %s %s", output.method,
                     output.target.data);
        say(head, output.data);
    }
    return swap_quotes(said, '"', '\'');
}

plw_str events(void) {
    said[said_size = 0] = '\0';
    for (plw_event event; plw_machine_next_event(machine, &event);)
        if (event.kind != PLW_EVENT_LOG) {
            char head[32] = "";
            if (event.kind == PLW_EVENT_TASK)
                snprintf(head, sizeof head, "task %u", (unsigned)event.task);
            say(head, event.text);
        }
    return swap_quotes(said, '"', '\'');
}
