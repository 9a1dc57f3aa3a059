/* What every machine's outputs and events must satisfy. */
#include "machines/owner.h"

#include "common/driver.h"
#include "driver_v1.h"

#include <stdio.h>
#include <string.h>

void owner_trace(const owner *self, const char *what, uint64_t number, plw_str text) {
    if (!self->traces)
        return;
    fprintf(stderr, "%7llu ms  %-9s %-3u ", (unsigned long long)self->now, what, (unsigned)number);
    plw_fuzz_show(text);
}

open_link *owner_link(owner *self, unsigned states, size_t which) {
    for (size_t i = self->link_count; i-- > 0;)
        if ((self->links[i].state & states) && which-- == 0)
            return &self->links[i];
    return NULL;
}

static open_link *link_numbered(owner *self, plw_link number) {
    for (size_t i = 0; i < self->link_count; i++)
        if (self->links[i].number == number)
            return &self->links[i];
    return NULL;
}

/* A link that finds no room is one that hangs: nothing ever comes on it. */
open_link *owner_add_link(owner *self, plw_link number, link_state state) {
    if (number >= PLW_FIRST_OWN_LINK && number > self->last_own)
        self->last_own = number;
    if (self->link_count == MOST_LINKS)
        return NULL;
    self->links[self->link_count] = (open_link){number, state, false};
    return &self->links[self->link_count++];
}

static plw_input remove_link(owner *self, open_link *gone, unsigned code) {
    plw_input closed = {.kind = PLW_INPUT_CLOSED, .link = gone->number, .code = code};
    memmove(gone, gone + 1, (size_t)(self->links + --self->link_count - gone) * sizeof *gone);
    return closed;
}

void owner_close(owner *self, open_link *gone, unsigned code) {
    owner_deliver(self, remove_link(self, gone, code));
}

void owner_attach(owner *self, plw_link number) {
    if (number && number > self->last_own && owner_add_link(self, number, LINK_PIPE))
        owner_deliver(self, (plw_input){.kind = PLW_INPUT_OPENED, .link = number});
}

uint64_t owner_task(const owner *self, const char *word, size_t which) {
    for (size_t i = self->task_count; i-- > 0;)
        if (mentions(self->tasks[i].text, word) && which-- == 0)
            return self->tasks[i].number;
    return 0;
}

static bool is_printable(plw_str text, char lowest) {
    for (size_t i = 0; i < text.size; i++)
        if ((unsigned char)text.data[i] < (unsigned char)lowest || text.data[i] == 0x7F)
            return false;
    return true;
}

static void check_http(const plw_output *output, plw_str target) {
    PLW_REQUIRE(output->kind == PLW_OUTPUT_RESPOND ||
                    (target.size && target.data[0] == '/' && is_printable(target, '!')),
                "a request's target is a path without spaces or controls", target);
    for (plw_str rest = output->headers; rest.size;) {
        plw_str line = plw_take_until(&rest, '\n');
        PLW_REQUIRE(line.size > 1 && line.data[line.size - 1] == '\r' &&
                        is_printable((plw_str){line.data, line.size - 1}, ' '),
                    "each header is one line", output->headers);
    }
}

static void open_own_link(owner *self, const plw_output *output) {
    bool connects = output->kind == PLW_OUTPUT_CONNECT;
    PLW_REQUIRE(output->link >= PLW_FIRST_OWN_LINK && output->link > self->last_own,
                "no link's number is used twice", output->target);
    PLW_REQUIRE(output->code > 0 && output->code <= UINT16_MAX, "a port is one", output->target);
    open_link *added =
        owner_add_link(self, output->link, connects ? LINK_CONNECTING : LINK_REQUESTING);
    if (added)
        added->streamed = output->streamed;
}

static void take_output(owner *self, const plw_output *output) {
    static const struct {
        const char *name;
        unsigned from;
        link_state to; /* 0 if it stays. */
    } moves[] = {[PLW_OUTPUT_RESPOND] = {"> respond", LINK_ASKING | LINK_UPGRADING, LINK_SENDING},
                 [PLW_OUTPUT_ACCEPT] = {"> accept", LINK_UPGRADING, LINK_SOCKET},
                 [PLW_OUTPUT_CONNECT] = {"> connect", 0, 0},
                 [PLW_OUTPUT_TEXT] = {"> text", LINK_SOCKET, 0},
                 [PLW_OUTPUT_BINARY] = {"> binary", LINK_SOCKET, 0},
                 [PLW_OUTPUT_CLOSE] = {"> close", LINK_ANY, LINK_CLOSING},
                 [PLW_OUTPUT_REQUEST] = {"> request", LINK_ANSWERED, LINK_REQUESTING},
                 [PLW_OUTPUT_BYTES] = {"> bytes", LINK_PIPE, 0}};
    bool opens = output->kind == PLW_OUTPUT_CONNECT || output->kind == PLW_OUTPUT_REQUEST;
    open_link *on = link_numbered(self, output->link);
    owner_trace(self, moves[output->kind].name, output->link,
                output->kind == PLW_OUTPUT_REQUEST ? output->target : output->data);
    PLW_REQUIRE(output->link, "an output names a link", output->data);
    if (opens || output->kind == PLW_OUTPUT_RESPOND)
        check_http(output, output->kind == PLW_OUTPUT_CONNECT ? output->data : output->target);
    PLW_REQUIRE(output->kind != PLW_OUTPUT_TEXT || plw_utf8_valid(output->data),
                "a text message is UTF-8", output->data);
    self->plays->check_output(self, output);
    if (on) {
        PLW_REQUIRE(on->state & moves[output->kind].from, "an output fits the state of its link",
                    output->data);
        on->state = moves[output->kind].to ? moves[output->kind].to : on->state;
    } else if (opens && (output->link > self->last_own || self->link_count < MOST_LINKS / 2)) {
        open_own_link(self, output);
    }
}

void owner_keep_task(owner *self, uint64_t number, plw_str text) {
    if (self->task_count == MOST_TASKS) {
        plw_fuzz_release(self->tasks[0].text);
        memmove(self->tasks, self->tasks + 1, --self->task_count * sizeof *self->tasks);
    }
    self->tasks[self->task_count++] = (given_task){number, plw_fuzz_copy(text)};
}

/* By now the call has ended and its input is freed. Telling the event again reads all of it. */
static void check_lifetime(owner *self, const plw_event *event) {
    plw_telling again = {.arena = &self->scratch, .machine = self->machine};
    plw_driver_dialect(self->machine)->tell(&again, event->typed);
    PLW_REQUIRE(
        !again.has_failed && again.count > 0 &&
            (event->kind == PLW_EVENT_ANSWER || again.lines[0].text.size == event->text.size),
        "an event stays as it is until the next is asked for", event->text);
}

static void take_event(owner *self, const plw_event *event) {
    plw_str text = event->text;
    driver_v1_answer answer;
    driver_v1_event report;
    owner_trace(self, "> event", event->task, text);
    PLW_REQUIRE(plw_utf8_valid(text) && !memchr(text.data, '\n', text.size),
                "an event is one line of UTF-8", text);
    if (event->typed && event->kind != PLW_EVENT_TYPED)
        check_lifetime(self, event);
    if (event->kind == PLW_EVENT_TYPED) {
        self->plays->take_typed(self, event->typed);
    } else if (event->kind == PLW_EVENT_LOG) {
        PLW_REQUIRE(is_printable(text, ' '), "a log line has no control characters", text);
    } else if (event->kind == PLW_EVENT_ANSWER) {
        PLW_REQUIRE(driver_v1_answer_decode(&answer, text, &self->scratch, NULL) == PLW_OK,
                    "an answer is a valid line of the driver", text);
        PLW_REQUIRE(self->open_actions-- > 0, "no action is answered twice", text);
    } else if (event->kind == PLW_EVENT_REPORT) {
        PLW_REQUIRE(driver_v1_event_decode(&report, text, &self->scratch, NULL) == PLW_OK,
                    "a report is a valid line of the driver", text);
    } else {
        owner_keep_task(self, event->task, text);
    }
}

static void drain(owner *self, plw_status status) {
    PLW_REQUIRE(status != PLW_ERR_MEMORY, "no input makes a machine unfit for use", PLW_STR(""));
    for (plw_output output; plw_machine_next_output(self->machine, &output);)
        take_output(self, &output);
    for (plw_event event; plw_machine_next_event(self->machine, &event);)
        take_event(self, &event);
    PLW_REQUIRE(plw_machine_deadline(self->machine) > self->now,
                "after a call, nothing is due at once", PLW_STR(""));
}

void owner_settle(owner *self, plw_status status) {
    for (;;) {
        drain(self, status);
        open_link *due = owner_link(self, LINK_CLOSING | (self->stalls ? 0 : LINK_SENDING), 0);
        if (!due)
            return;
        plw_input input = {.kind = PLW_INPUT_SENT, .link = due->number};
        if (due->state == LINK_CLOSING)
            input = remove_link(self, due, 0);
        else
            due->state = LINK_IDLE;
        status = plw_machine_receive(self->machine, &input, self->now);
    }
}

/* The machine gets copies that are gone when it returns, since it may keep no pointer. */
void owner_deliver(owner *self, plw_input input) {
    input.data = plw_fuzz_copy(input.data);
    input.target = plw_fuzz_copy(input.target);
    plw_status status = plw_machine_receive(self->machine, &input, self->now);
    plw_fuzz_release(input.data);
    plw_fuzz_release(input.target);
    owner_settle(self, status);
}
