/* The steps that every script has. One that finds no link to act on does nothing. */
#include "machines/owner.h"

#include "common/driver.h"

#include "plugwire/internal/text.h"

#include <stdio.h>
#include <string.h>

#define LONGEST_WAIT_MS 4000000
#define MOST_DEADLINES 24

bool mentions(plw_str text, const char *word) {
    size_t size = strlen(word);
    for (size_t i = 0; i + size <= text.size; i++)
        if (memcmp(text.data + i, word, size) == 0)
            return true;
    return false;
}

uint64_t take_number(plw_str *text, uint64_t most) {
    plw_str word = plw_take_until(text, ' ');
    uint64_t number = 0;
    for (size_t i = 0; i < word.size && number < most; i++)
        if (word.data[i] >= '0' && word.data[i] <= '9')
            number = number * 10 + (uint64_t)(word.data[i] - '0');
    return number < most ? number : most;
}

/* The owner's sockets enforce this limit. */
static bool fits(const owner *self, plw_str message) {
    return message.size <= plw_machine_config(self->machine)->max_message;
}

static void ask(owner *self, open_link *on, plw_input input, plw_str rest) {
    plw_header prefer = {PLW_STR("prefer"), self->prefer};
    input.target = plw_take_until(&rest, ' ');
    input.data = input.kind == PLW_INPUT_REQUEST ? rest : PLW_STR("");
    input.headers = &prefer;
    input.header_count = self->prefer.data != NULL;
    if (!fits(self, input.data))
        return;
    if (!on && self->link_count < MOST_LINKS / 4)
        on = owner_add_link(self, ++self->last_accepted, LINK_IDLE);
    if (!on)
        return;
    on->state = input.kind == PLW_INPUT_REQUEST ? LINK_ASKING : LINK_UPGRADING;
    input.link = on->number;
    owner_deliver(self, input);
}

static void request(owner *self, step given) {
    plw_str method = plw_take_until(&given.rest, ' ');
    ask(self, NULL, (plw_input){.kind = PLW_INPUT_REQUEST, .method = method}, given.rest);
}

static void again(owner *self, step given) {
    plw_str method = plw_take_until(&given.rest, ' ');
    ask(self, owner_link(self, LINK_IDLE, given.which),
        (plw_input){.kind = PLW_INPUT_REQUEST, .method = method}, given.rest);
}

static void upgrade(owner *self, step given) {
    ask(self, NULL, (plw_input){.kind = PLW_INPUT_UPGRADE, .method = PLW_STR("GET")}, given.rest);
}

static void prefer(owner *self, step given) {
    plw_fuzz_release(self->prefer);
    self->prefer = plw_fuzz_copy(given.rest);
}

static void stall(owner *self, step given) {
    (void)given;
    self->stalls = !self->stalls;
}

/* `next` is 0 if the link stays as it is. */
static void deliver_on(owner *self, unsigned states, size_t which, link_state next,
                       plw_input input) {
    open_link *on = owner_link(self, states, which);
    if (!on)
        return;
    on->state = next ? next : on->state;
    input.link = on->number;
    owner_deliver(self, input);
}

static void sent(owner *self, step given) {
    deliver_on(self, LINK_SENDING, given.which, LINK_IDLE, (plw_input){.kind = PLW_INPUT_SENT});
}

static void open_socket(owner *self, step given) {
    deliver_on(self, LINK_CONNECTING, given.which, LINK_SOCKET,
               (plw_input){.kind = PLW_INPUT_OPENED});
}

static void text(owner *self, step given) {
    if (fits(self, given.rest) && plw_utf8_valid(given.rest))
        deliver_on(self, LINK_SOCKET, given.which, 0,
                   (plw_input){.kind = PLW_INPUT_TEXT, .data = given.rest});
}

static void binary(owner *self, step given) {
    if (fits(self, given.rest))
        deliver_on(self, LINK_SOCKET, given.which, 0,
                   (plw_input){.kind = PLW_INPUT_BINARY, .data = given.rest});
}

static void response(owner *self, step given) {
    const open_link *on = owner_link(self, LINK_REQUESTING, given.which);
    unsigned status = (unsigned)take_number(&given.rest, 599);
    if (on && fits(self, given.rest))
        deliver_on(self, LINK_REQUESTING, given.which,
                   on->streamed ? LINK_STREAMING : LINK_ANSWERED,
                   (plw_input){.kind = PLW_INPUT_RESPONSE,
                               .code = status < 200 ? 200 : status,
                               .data = on->streamed ? PLW_STR("") : given.rest});
}

static void send_wrapped(owner *self, unsigned states, step given, const char *head,
                         const char *tail) {
    size_t size = strlen(head) + given.rest.size + strlen(tail);
    char *bytes = plw_arena_alloc(&self->scratch, size);
    PLW_REQUIRE(bytes, "the harness has memory", given.rest);
    plw_fuzz_draft whole = {.data = bytes, .capacity = size};
    plw_fuzz_put(&whole, plw_str_from(head));
    plw_fuzz_put(&whole, given.rest);
    plw_fuzz_put(&whole, plw_str_from(tail));
    deliver_on(self, states, given.which, 0,
               (plw_input){.kind = PLW_INPUT_BYTES, .data = {bytes, size}});
}

static void frame(owner *self, step given) {
    char head[64];
    snprintf(head, sizeof head, "Content-Length: %zu\r\n\r\n", given.rest.size);
    send_wrapped(self, LINK_PIPE, given, head, "");
}

static void event(owner *self, step given) {
    send_wrapped(self, LINK_STREAMING, given, "data: ", "\n\n");
}

static void bytes(owner *self, step given) {
    char *raw = plw_arena_alloc(&self->scratch, given.rest.size);
    size_t size = 0;
    for (const char *at = given.rest.data, *end = at + given.rest.size; raw && at < end; size++) {
        uint32_t character = (unsigned char)*at;
        size_t escape = *at == '\\' ? plw_escape_decode(at, end, &character) : 0;
        raw[size] = (char)(escape ? character : (unsigned char)*at);
        at += escape ? escape : 1;
    }
    if (size)
        deliver_on(self, LINK_PIPE | LINK_STREAMING, given.which, 0,
                   (plw_input){.kind = PLW_INPUT_BYTES, .data = {raw, size}});
}

static void close_link(owner *self, step given) {
    open_link *gone = owner_link(self, LINK_ANY, given.which);
    if (gone)
        owner_close(self, gone,
                    gone->state == LINK_CONNECTING ? (unsigned)take_number(&given.rest, 599) : 0);
}

static void act(owner *self, step given) {
    self->open_actions += plw_driver_dialect(self->machine) != NULL;
    owner_settle(self, plw_machine_act(self->machine, given.rest, self->now));
}

/* As after a suspend: the machine hears of the time only with its next call. */
static void sleep_for(owner *self, step given) {
    self->now += take_number(&given.rest, LONGEST_WAIT_MS);
}

static void wait_for(owner *self, step given) {
    plw_ms end = self->now + take_number(&given.rest, LONGEST_WAIT_MS);
    for (int met = 0; met == 0 || self->now < end; met++) {
        plw_ms deadline = met < MOST_DEADLINES ? plw_machine_deadline(self->machine) : end;
        self->now = deadline >= end ? end : deadline > self->now ? deadline : self->now;
        owner_settle(self, plw_machine_advance(self->machine, self->now));
    }
}

static void stop(owner *self, step given) {
    (void)given;
    owner_settle(self, plw_machine_stop(self->machine, self->now));
}

const verb common_verbs[] = {
    {"request", request},   {"again", again}, {"upgrade", upgrade},  {"prefer", prefer},
    {"stall", stall},       {"sent", sent},   {"open", open_socket}, {"text", text},
    {"binary", binary},     {"frame", frame}, {"event", event},      {"bytes", bytes},
    {"response", response}, {"act", act},     {"close", close_link}, {"wait", wait_for},
    {"sleep", sleep_for},   {"stop", stop},   {NULL, NULL}};
