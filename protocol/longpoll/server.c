#include "longpoll/server.h"

#include "longpoll_v1.h"

#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#define JSON "application/json"
#define BRACKETS 2

struct lp_message {
    uint64_t serial;
    size_t holders;
    size_t size;
    char text[];
};

typedef struct lp_entry {
    struct lp_entry *prev;
    struct lp_entry *next;
    lp_message *message;
} lp_entry;

lp_message *plw_lp_message_new(lp_server *server, plw_raw json) {
    lp_message *message = plw_core_check(server->core, malloc(sizeof *message + json.size));
    if (message) {
        message->serial = ++server->last_serial;
        message->holders = 1;
        message->size = json.size;
        memcpy(message->text, json.data, json.size);
    }
    return message;
}

void plw_lp_message_release(lp_message *message) {
    if (--message->holders == 0)
        free(message);
}

static void drop_first(lp_mailbox *mailbox, size_t count) {
    for (; count > 0 && mailbox->queue; count--) {
        lp_entry *first = mailbox->queue;
        mailbox->queue = first->next;
        if (first->next)
            first->next->prev = first->prev;
        mailbox->delivered = first->message->serial;
        mailbox->count--;
        mailbox->bytes -= first->message->size;
        mailbox->server->core->held -= first->message->size;
        plw_lp_message_release(first->message);
        free(first);
    }
}

/* Sets a link of the mailbox that is also its key in `map`. 0 only takes it out. */
static void tie(lp_mailbox *mailbox, plw_map *map, plw_link *key, plw_link link) {
    if (*key)
        plw_map_remove(map, PLW_KEY_OF(*key));
    *key = link;
    if (link && !plw_map_put(map, PLW_KEY_OF(*key), mailbox))
        mailbox->server->core->exhausted = true;
}

bool plw_lp_is_idle(const lp_mailbox *mailbox) {
    return !mailbox->polling && !mailbox->carrier;
}

/* No poll is open. The clock runs while a batch is in flight too, or a client that has stopped
 * reading would live on. */
static void rest(lp_mailbox *mailbox) {
    plw_machine *core = mailbox->server->core;
    mailbox->polling = mailbox->is_held = false;
    plw_core_after(core, &mailbox->timer, plw_core_scaled(core, mailbox->server->idle_limit));
}

static void answer(lp_mailbox *mailbox, plw_str batch) {
    plw_machine *core = mailbox->server->core;
    plw_str headers = PLW_STR("");
    if (mailbox->wait.preferred)
        headers = plw_core_format(core, "Preference-Applied: wait=%u\r\n", mailbox->wait.seconds);
    plw_core_output(core, (plw_output){.kind = PLW_OUTPUT_RESPOND,
                                       .link = mailbox->link,
                                       .code = 200,
                                       .content_type = JSON,
                                       .headers = headers,
                                       .data = batch});
    rest(mailbox);
}

/* One batch at a time: if an earlier one came back, a later one would have overtaken it. */
static void deliver(lp_mailbox *mailbox) {
    plw_machine *core = mailbox->server->core;
    if (!mailbox->polling || mailbox->is_held || mailbox->carrier || !mailbox->queue)
        return;
    size_t room = BRACKETS + mailbox->bytes + mailbox->count;
    room = room < core->config.max_message ? room : core->config.max_message;
    /* Not in the scratch arena, where a thousand batches of one broadcast would pile up. */
    char *batch = plw_core_check(core, malloc(room));
    if (!batch)
        return;
    size_t size = 0;
    for (const lp_entry *each = mailbox->queue;
         each && size + each->message->size + BRACKETS <= room; each = each->next) {
        batch[size++] = mailbox->in_flight++ ? ',' : '[';
        memcpy(batch + size, each->message->text, each->message->size);
        size += each->message->size;
    }
    batch[size++] = ']';
    tie(mailbox, &mailbox->server->by_carrier, &mailbox->carrier, mailbox->link);
    answer(mailbox, (plw_str){batch, size});
    free(batch);
}

static void on_timer(void *owner) {
    lp_mailbox *mailbox = owner;
    if (mailbox->is_held) {
        mailbox->server->on_hold_end(mailbox);
        mailbox->is_held = false;
        plw_timer_set(&mailbox->server->core->timers, &mailbox->timer, mailbox->wait_end);
        deliver(mailbox);
    } else if (mailbox->polling) {
        answer(mailbox, PLW_STR("[]"));
    } else {
        mailbox->server->on_expiry(mailbox);
    }
}

void plw_lp_open(lp_mailbox *mailbox, lp_server *server) {
    *mailbox = (lp_mailbox){.server = server, .timer = {.fire = on_timer, .owner = mailbox}};
}

void plw_lp_close(lp_mailbox *mailbox, const char *why) {
    lp_server *server = mailbox->server;
    if (mailbox->polling)
        plw_lp_refuse(server, mailbox->link, 503, &(plw_error){.reason = why}, PLW_STR(""));
    plw_timer_cancel(&server->core->timers, &mailbox->timer);
    tie(mailbox, &server->by_link, &mailbox->link, 0);
    tie(mailbox, &server->by_carrier, &mailbox->carrier, 0);
    drop_first(mailbox, mailbox->count);
}

void plw_lp_poll(lp_mailbox *mailbox, const plw_input *request, plw_ms hold) {
    lp_server *server = mailbox->server;
    lp_mailbox *before = plw_map_get(&server->by_link, PLW_KEY_OF(request->link));
    if (before)
        tie(before, &server->by_link, &before->link, 0);
    if (mailbox->polling)
        answer(mailbox, PLW_STR("[]"));
    tie(mailbox, &server->by_link, &mailbox->link, request->link);
    mailbox->polling = true;
    mailbox->wait = plw_lp_wait(request);
    plw_ms wait = (plw_ms)mailbox->wait.seconds * 1000;
    plw_machine *core = server->core;
    mailbox->wait_end = core->now + (wait ? plw_core_scaled(core, wait) : 0);
    mailbox->is_held = hold > 0;
    plw_timer_set(&core->timers, &mailbox->timer, hold ? core->now + hold : mailbox->wait_end);
    deliver(mailbox);
}

void plw_lp_skip(lp_mailbox *mailbox, uint64_t serial) {
    while (!mailbox->carrier && mailbox->queue && mailbox->queue->message->serial <= serial)
        drop_first(mailbox, 1);
}

void plw_lp_copy(lp_mailbox *mailbox, const lp_mailbox *model, uint64_t serial) {
    for (const lp_entry *each = model->queue; each; each = each->next)
        if (each->message->serial > serial)
            plw_lp_post(mailbox, each->message);
}

bool plw_lp_fits_a_batch(const lp_server *server, size_t size) {
    return size + BRACKETS <= server->core->config.max_message;
}

bool plw_lp_has_room(const lp_mailbox *mailbox, size_t size) {
    const plw_config *limits = &mailbox->server->core->config;
    return mailbox->count < limits->max_calls && mailbox->bytes + size <= limits->max_queued;
}

void plw_lp_post(lp_mailbox *mailbox, lp_message *message) {
    lp_entry *added = plw_core_check(mailbox->server->core, malloc(sizeof *added));
    if (!added)
        return;
    added->message = message;
    message->holders++;
    DL_APPEND(mailbox->queue, added);
    mailbox->count++;
    mailbox->bytes += message->size;
    /* Although it is shared: each batch is a copy of its own. */
    mailbox->server->core->held += message->size;
    deliver(mailbox);
}

static void land(lp_mailbox *mailbox, bool sent) {
    if (sent)
        drop_first(mailbox, mailbox->in_flight);
    mailbox->in_flight = 0;
    tie(mailbox, &mailbox->server->by_carrier, &mailbox->carrier, 0);
    if (mailbox->polling)
        deliver(mailbox);
    else
        rest(mailbox);
}

/* A link has one request at a time, so its next one also says that the last is over. */
void plw_lp_observe(lp_server *server, const plw_input *input) {
    bool closed = input->kind == PLW_INPUT_CLOSED;
    bool asks = plw_core_is_request(input);
    lp_mailbox *polled = plw_map_get(&server->by_link, PLW_KEY_OF(input->link));
    lp_mailbox *carried = plw_map_get(&server->by_carrier, PLW_KEY_OF(input->link));
    if (polled && polled->polling && (closed || asks))
        rest(polled);
    if (polled && closed)
        tie(polled, &server->by_link, &polled->link, 0);
    if (carried && (closed || asks || input->kind == PLW_INPUT_SENT))
        land(carried, !closed);
}

void plw_lp_refuse(lp_server *server, plw_link link, unsigned status, const plw_error *why,
                   plw_str headers) {
    plw_machine *core = server->core;
    longpoll_v1_refusal refusal = {.reason = plw_str_from(why->reason),
                                   .pointer = plw_str_from(why->pointer)};
    plw_output output = {.kind = PLW_OUTPUT_RESPOND,
                         .link = link,
                         .code = status,
                         .content_type = JSON,
                         .headers = headers,
                         .data = PLW_JSON(core, longpoll_v1_refusal, &refusal)};
    plw_core_log(core, "refused a request with %u: %s", status, why->reason);
    plw_core_output(core, output);
}

void plw_lp_destroy(lp_server *server) {
    plw_map_free(&server->by_link);
    plw_map_free(&server->by_carrier);
}
