#include "hivesync/channel.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

/* Never scaled: it is for a busy machine, not for the protocol. */
#define OPENING_MS 5000
#define POLL_SECONDS 25
/* Empty polls are at least this far apart, should a host not hold them. */
#define LEAST_POLL_MS 1000

typedef struct hivesync_post {
    struct hivesync_post *prev;
    struct hivesync_post *next;
    size_t size;
    char text[];
} post;

void plw_hivesync_channel_close(hivesync_channel *channel, unsigned code) {
    channel->state = CHANNEL_CLOSED;
    plw_timer_cancel(&channel->core->timers, &channel->timer);
    plw_core_hang_up(channel->core, &channel->socket, code);
    plw_core_hang_up(channel->core, &channel->poll, 0);
    plw_core_hang_up(channel->core, &channel->post, 0);
    plw_core_hang_up(channel->core, &channel->urgent_post, 0);
    for (post *each = channel->posts, *next; each; each = next) {
        next = each->next;
        free(each);
    }
    channel->posts = NULL;
    channel->queued_bytes = 0;
}

static void lose(hivesync_channel *channel) {
    plw_hivesync_channel_close(channel, WEBSOCKET_GOING_AWAY);
    channel->on_lost(channel->core);
}

/* Each on a new connection: an idle one may be closed just as a request leaves, and a POST cannot
 * safely be repeated. */
static void send_post(hivesync_channel *channel, plw_link *link, plw_str text) {
    plw_machine *core = channel->core;
    plw_core_hang_up(channel->core, link, 0);
    *link = core->next_link++;
    plw_core_output(core, (plw_output){.kind = PLW_OUTPUT_REQUEST,
                                       .link = *link,
                                       .code = channel->port,
                                       .method = "POST",
                                       .target = plw_core_format(
                                           core, HIVESYNC_V1_PATH "?client=%s", channel->client),
                                       .content_type = HIVESYNC_CONTENT_TYPE,
                                       .data = text});
}

static void send_poll(hivesync_channel *channel) {
    plw_machine *core = channel->core;
    channel->poll = channel->poll ? channel->poll : core->next_link++;
    channel->poll_began = core->now;
    plw_core_output(
        core, (plw_output){.kind = PLW_OUTPUT_REQUEST,
                           .link = channel->poll,
                           .code = channel->port,
                           .method = "GET",
                           .target = plw_core_format(core, HIVESYNC_V1_PATH "?client=%s&wait=%d",
                                                     channel->client, POLL_SECONDS)});
}

static void send_next_post(hivesync_channel *channel) {
    if (channel->posts && !channel->post)
        send_post(channel, &channel->post, (plw_str){channel->posts->text, channel->posts->size});
}

bool plw_hivesync_channel_send(hivesync_channel *channel, plw_str text, bool urgent) {
    plw_machine *core = channel->core;
    if (channel->state == CHANNEL_SOCKET) {
        plw_core_output(
            core, (plw_output){.kind = PLW_OUTPUT_TEXT, .link = channel->socket, .data = text});
        return true;
    }
    if (urgent) {
        send_post(channel, &channel->urgent_post, text);
        return true;
    }
    if (channel->queued_bytes + sizeof(post) + text.size > core->config.max_queued)
        return false;
    post *added = plw_core_check(core, malloc(sizeof *added + text.size));
    if (!added)
        return false;
    added->size = text.size;
    memcpy(added->text, text.data, text.size);
    DL_APPEND(channel->posts, added);
    channel->queued_bytes += sizeof *added + added->size;
    send_next_post(channel);
    return true;
}

static void open_http(hivesync_channel *channel) {
    unsigned char bytes[sizeof channel->client / 2];
    channel->core->config.random(bytes, sizeof bytes);
    for (size_t i = 0; i < sizeof bytes; i++)
        snprintf(channel->client + 2 * i, 3, "%02x", bytes[i]);
    channel->state = CHANNEL_GREETING;
    plw_core_after(channel->core, &channel->timer, OPENING_MS);
    channel->on_open(channel->core);
}

/* Something listens, but gives no WebSocket. */
static void fall_back(hivesync_channel *channel) {
    if (channel->transport == PLW_HIVESYNC_WEBSOCKET) {
        lose(channel);
        return;
    }
    plw_core_hang_up(channel->core, &channel->socket, WEBSOCKET_GOING_AWAY);
    plw_core_log(channel->core, "the upgrade was refused, so HTTP is used");
    open_http(channel);
}

static void on_timer(void *owner) {
    hivesync_channel *channel = owner;
    if (channel->state == CHANNEL_POLLING)
        send_poll(channel);
    else if (channel->state == CHANNEL_UPGRADING)
        fall_back(channel);
    else
        lose(channel);
}

void plw_hivesync_channel_open(hivesync_channel *channel) {
    plw_machine *core = channel->core;
    channel->timer.fire = on_timer;
    channel->timer.owner = channel;
    if (channel->transport == PLW_HIVESYNC_HTTP) {
        open_http(channel);
        return;
    }
    channel->state = CHANNEL_UPGRADING;
    channel->socket = core->next_link++;
    plw_core_after(core, &channel->timer, OPENING_MS);
    plw_core_output(core, (plw_output){.kind = PLW_OUTPUT_CONNECT,
                                       .link = channel->socket,
                                       .code = channel->port,
                                       .data = PLW_STR(HIVESYNC_V1_PATH)});
}

static void receive_socket(hivesync_channel *channel, const plw_input *input) {
    if (input->kind == PLW_INPUT_OPENED) {
        channel->state = CHANNEL_SOCKET;
        plw_timer_cancel(&channel->core->timers, &channel->timer);
        channel->on_open(channel->core);
        channel->on_reach(channel->core);
    } else if (input->kind == PLW_INPUT_TEXT || input->kind == PLW_INPUT_BINARY) {
        channel->on_message(channel->core, input->data);
    } else if (input->kind == PLW_INPUT_CLOSED) {
        channel->socket = 0;
        if (channel->state == CHANNEL_UPGRADING && input->code)
            fall_back(channel);
        else
            lose(channel);
    }
}

static bool succeeded(const plw_input *input) {
    return input->kind == PLW_INPUT_RESPONSE && input->code >= 200 && input->code < 300;
}

static void receive_poll(hivesync_channel *channel, const plw_input *input) {
    plw_machine *core = channel->core;
    if (input->kind == PLW_INPUT_CLOSED && channel->timer.holder) {
        channel->poll = 0;
    } else if (!succeeded(input)) {
        lose(channel);
    } else if (!input->data.size) {
        plw_timer_set(&core->timers, &channel->timer,
                      channel->poll_began + plw_core_scaled(core, LEAST_POLL_MS));
    } else {
        plw_core_after(core, &channel->timer, 0);
        channel->on_message(core, input->data);
    }
}

static void receive_post(hivesync_channel *channel, const plw_input *input) {
    post *done = channel->posts;
    bool is_greeting = channel->state == CHANNEL_GREETING;
    bool refused = input->kind == PLW_INPUT_RESPONSE && input->code >= 400 && input->code < 500;
    if (!succeeded(input) && (is_greeting || !refused)) {
        /* A host may say why with a status that is not a success. */
        if (refused && input->data.size)
            channel->on_message(channel->core, input->data);
        if (channel->state != CHANNEL_CLOSED)
            lose(channel);
        return;
    }
    plw_core_hang_up(channel->core, &channel->post, 0);
    DL_DELETE(channel->posts, done);
    channel->queued_bytes -= sizeof *done + done->size;
    if (is_greeting) {
        channel->state = CHANNEL_POLLING;
        plw_core_after(channel->core, &channel->timer, 0);
        channel->on_reach(channel->core);
    }
    if (input->data.size)
        channel->on_message(channel->core, input->data);
    if (refused)
        channel->on_refused(channel->core, (plw_str){done->text, done->size});
    free(done);
    send_next_post(channel);
}

void plw_hivesync_channel_receive(hivesync_channel *channel, const plw_input *input) {
    if (input->link == channel->socket) {
        receive_socket(channel, input);
    } else if (input->link == channel->poll) {
        receive_poll(channel, input);
    } else if (input->link == channel->post) {
        receive_post(channel, input);
    } else if (input->link == channel->urgent_post) {
        plw_core_hang_up(channel->core, &channel->urgent_post, 0);
        if (!succeeded(input))
            lose(channel);
        else if (input->data.size)
            channel->on_message(channel->core, input->data);
    }
}
