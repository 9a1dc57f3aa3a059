/* The HTTP fallback: a POST brings one message and takes its first reply, and polls take the rest.
 */
#include "common/target.h"
#include "hivesync/host.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#define LONGEST_NAME 256

/* An HTTP request, until its response has left. */
struct exchange {
    exchange *prev;
    exchange *next;
    peer *peer;
    plw_link link;
    plw_timer timer;
    uint64_t task;  /* That a POST waits for. */
    letter *answer; /* Kept, so that it is not lost if it cannot be written. */
};

static void respond(host *self, plw_link link, plw_str text) {
    plw_core_output(&self->core, (plw_output){.kind = PLW_OUTPUT_RESPOND,
                                              .link = link,
                                              .code = text.data ? 200 : 204,
                                              .content_type = HIVESYNC_CONTENT_TYPE,
                                              .data = text.data ? text : PLW_STR("")});
}

static void stop_waiting(exchange *open) {
    plw_timer_cancel(&open->peer->host->core.timers, &open->timer);
    if (open->peer->poll == open) {
        open->peer->poll = NULL;
        plw_hivesync_heard(open->peer);
    }
}

static void end(exchange *over) {
    stop_waiting(over);
    plw_map_remove(&over->peer->host->exchanges_by_link, PLW_KEY_OF(over->link));
    DL_DELETE(over->peer->exchanges, over);
    free(over->answer);
    free(over);
}

static void answer_nothing(void *owner) {
    exchange *open = owner;
    respond(open->peer->host, open->link, (plw_str){0});
    end(open);
}

static void answer(exchange *open, letter *with) {
    stop_waiting(open);
    open->answer = with;
    respond(open->peer->host, open->link, (plw_str){with->text, with->size});
}

static void count_in(peer *to, const letter *waiting) {
    to->queued_bytes += sizeof *waiting + waiting->size;
    to->host->core.held += sizeof *waiting + waiting->size;
}

/* If not, the peer is dropped at the end of this call. An open poll takes a letter at once. */
static bool make_room(peer *to, size_t size) {
    plw_machine *core = &to->host->core;
    size_t more = sizeof(letter) + size;
    if (to->poll || (to->queued_bytes + more <= core->config.max_queued &&
                     plw_core_has_room(core, more, to->queued_bytes + more)))
        return true;
    plw_core_log(core, "plugin %" PRIu64 " does not poll, and is dropped", to->number);
    plw_core_after(core, &to->silence, 0);
    return false;
}

static letter *unqueue(peer *from, letter *waiting) {
    DL_DELETE(from->letters, waiting);
    from->queued_bytes -= sizeof *waiting + waiting->size;
    from->host->core.held -= sizeof *waiting + waiting->size;
    return waiting;
}

static void serve_poll(peer *to) {
    if (to->poll && to->letters)
        answer(to->poll, unqueue(to, to->letters));
}

static exchange *waiting_on(const host *self, plw_link link) {
    exchange *open = plw_map_get(&self->exchanges_by_link, PLW_KEY_OF(link));
    return open && !open->answer ? open : NULL;
}

void plw_hivesync_http_send(address to, plw_str text, bool is_status) {
    peer *receiver = to.peer;
    plw_machine *core = &receiver->host->core;
    exchange *post = waiting_on(receiver->host, to.post);
    /* A plugin that never polls needs only the latest status. */
    if (is_status && receiver->letters && receiver->letters->prev->is_status)
        free(unqueue(receiver, receiver->letters->prev));
    if (!post && !make_room(receiver, text.size))
        return;
    letter *added = plw_core_check(core, malloc(sizeof *added + text.size));
    if (!added)
        return;
    *added = (letter){.size = text.size, .is_status = is_status};
    memcpy(added->text, text.data, text.size);
    if (post) {
        answer(post, added);
        return;
    }
    DL_APPEND(receiver->letters, added);
    count_in(receiver, added);
    serve_poll(receiver);
}

plw_link plw_hivesync_http_post_of(const host *self, const task *working) {
    const exchange *post = waiting_on(self, working->post);
    return post && post->task == working->number ? working->post : 0;
}

void plw_hivesync_http_settle(host *self, plw_link post) {
    exchange *open = waiting_on(self, post);
    if (open)
        answer_nothing(open);
}

void plw_hivesync_http_ended(host *self, plw_link link, bool sent) {
    exchange *over = plw_map_get(&self->exchanges_by_link, PLW_KEY_OF(link));
    if (!over)
        return;
    peer *to = over->peer;
    if (!sent && over->answer && make_room(to, over->answer->size)) {
        DL_PREPEND(to->letters, over->answer);
        count_in(to, over->answer);
        over->answer = NULL;
    }
    end(over);
    serve_poll(to);
}

void plw_hivesync_http_close(peer *gone, plw_str text) {
    for (exchange *each = gone->exchanges, *next; each; each = next) {
        next = each->next;
        if (!each->answer)
            respond(gone->host, each->link, text);
        end(each);
    }
    for (letter *each = gone->letters, *next; each; each = next) {
        next = each->next;
        free(unqueue(gone, each));
    }
}

static exchange *begin(peer *from, plw_link link, plw_ms patience) {
    host *self = from->host;
    exchange *added = plw_core_check(&self->core, malloc(sizeof *added));
    if (!added)
        return NULL;
    *added =
        (exchange){.peer = from, .link = link, .timer = {.fire = answer_nothing, .owner = added}};
    DL_APPEND(from->exchanges, added);
    self->core.exhausted |= !plw_map_put(&self->exchanges_by_link, PLW_KEY_OF(added->link), added);
    plw_core_after(&self->core, &added->timer, patience);
    return added;
}

/* Seconds, with any fraction, up to the longest poll. */
static bool read_wait(plw_str text, plw_ms *wait) {
    plw_ms unit = 1000;
    bool in_fraction = false;
    *wait = text.data ? 0 : HIVESYNC_V1_LONGEST_POLL_MS;
    for (size_t i = 0; text.data && i < text.size; i++) {
        char each = text.data[i];
        if (each == '.' && !in_fraction && i > 0)
            in_fraction = true;
        else if (each < '0' || each > '9')
            return false;
        else if (in_fraction)
            *wait += (plw_ms)(each - '0') * (unit /= 10);
        else
            *wait = *wait * 10 + (plw_ms)(each - '0') * unit;
        if (*wait > HIVESYNC_V1_LONGEST_POLL_MS)
            *wait = HIVESYNC_V1_LONGEST_POLL_MS;
    }
    return !text.data || text.size;
}

static void take_poll(peer *from, plw_link link, plw_ms wait) {
    if (from->poll)
        answer_nothing(from->poll);
    from->poll = begin(from, link, wait);
    if (from->mismatch != PLW_VERSION_AGREED)
        plw_hivesync_send((address){.peer = from, .post = link},
                          plw_hivesync_mismatch(&from->host->core, from->mismatch));
    serve_poll(from);
}

static void take_post(peer *from, plw_link link, plw_str body) {
    host *self = from->host;
    if (!begin(from, link, plw_core_scaled(&self->core, HIVESYNC_V1_POST_WAIT_MS)))
        return;
    uint64_t begun = plw_hivesync_take(from, link, body);
    exchange *post = waiting_on(self, link);
    if (post && begun)
        post->task = begun;
    else if (post)
        answer_nothing(post);
}

void plw_hivesync_http_request(host *self, const plw_input *request) {
    plw_str name = plw_target_parameter(request->target, "client");
    bool is_post = plw_str_equal(request->method, PLW_STR("POST"));
    plw_ms wait = 0;
    name = name.data ? name : PLW_STR("");
    if (!is_post && !plw_str_equal(request->method, PLW_STR("GET"))) {
        plw_hivesync_refuse(self, request->link, 405, "The bridge takes GET and POST.");
    } else if (name.size > LONGEST_NAME) {
        plw_hivesync_refuse(self, request->link, 400, "`client` is longer than 256 bytes.");
    } else if (!is_post && !read_wait(plw_target_parameter(request->target, "wait"), &wait)) {
        plw_hivesync_refuse(self, request->link, 400, "`wait` is not a number of seconds.");
    } else {
        peer *from = plw_map_get(&self->peers_by_name, name);
        from = from ? from : plw_hivesync_admit(self, request->link, &name);
        if (from)
            plw_hivesync_heard(from);
        if (from && is_post)
            take_post(from, request->link, request->data);
        else if (from)
            take_poll(from, request->link, wait);
    }
}
