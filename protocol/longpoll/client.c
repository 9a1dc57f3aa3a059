#include "longpoll/client.h"

#include "longpoll_v1.h"

#include <string.h>

/* How long after its wait a poll is given up. It covers a busy machine, so it is not scaled. */
#define OVERDUE_MS 10000
/* A process that was paused finds its timer due before it has read what came meanwhile. So it gives
 * up only after it has been running for this long with the poll overdue. */
#define LAST_LOOK_MS 1000
/* A host that ignores the wait must not make us spin. */
#define SHORTEST_EMPTY_POLL_MS 250

static void rest_until(lp_client *client, plw_ms time) {
    client->state = LP_RESTING;
    plw_timer_set(&client->core->timers, &client->timer, time);
}

/* Only the first failure of a row is logged, since a host may be away for days. */
static void fail(lp_client *client, plw_str why) {
    plw_machine *core = client->core;
    if (!client->failing)
        plw_core_log(core, "a poll failed: %s; trying on", why.data);
    client->failing = true;
    rest_until(client, core->now + plw_core_scaled(core, LONGPOLL_V1_RETRY_MS));
}

static void send_poll(lp_client *client) {
    plw_machine *core = client->core;
    plw_str wait = plw_core_format(
        core, "%cwait=%d", memchr(client->target.data, '?', client->target.size) ? '&' : '?',
        LONGPOLL_V1_DEFAULT_WAIT_MS / 1000);
    client->link = client->link ? client->link : core->next_link++;
    client->state = LP_POLLING;
    client->polled_at = core->now;
    client->is_overdue = false;
    plw_core_output(core, (plw_output){.kind = PLW_OUTPUT_REQUEST,
                                       .link = client->link,
                                       .code = client->port,
                                       .method = "GET",
                                       .target = plw_core_join(core, client->target, wait)});
    plw_core_after(core, &client->timer,
                   plw_core_scaled(core, LONGPOLL_V1_DEFAULT_WAIT_MS) + OVERDUE_MS - LAST_LOOK_MS);
}

static void on_timer(void *owner) {
    lp_client *client = owner;
    bool was_paused = client->core->now - client->timer.deadline > LAST_LOOK_MS / 2;
    if (client->state == LP_POLLING && (!client->is_overdue || was_paused)) {
        client->is_overdue = true;
        plw_core_after(client->core, &client->timer, LAST_LOOK_MS);
    } else if (client->state == LP_POLLING) {
        plw_core_hang_up(client->core, &client->link, 0);
        fail(client, PLW_STR("the host did not answer"));
    } else if (client->has_room(client->core)) {
        send_poll(client);
    } else {
        client->state = LP_BLOCKED;
    }
}

static void take_response(lp_client *client, const plw_input *response) {
    plw_machine *core = client->core;
    longpoll_v1_batch batch;
    plw_error err;
    if (response->code != 200) {
        fail(client, plw_core_format(core, "status %u", response->code));
        return;
    }
    if (longpoll_v1_batch_decode(&batch, response->data, &core->scratch, &err) != PLW_OK) {
        core->exhausted |= err.code == PLW_ERR_MEMORY;
        fail(client,
             plw_core_format(core, "no batch in %zu bytes: %s", response->data.size, err.reason));
        return;
    }
    if (client->failing)
        plw_core_log(core, "the host answers again");
    client->failing = false;
    rest_until(client, batch.count
                           ? core->now
                           : client->polled_at + plw_core_scaled(core, SHORTEST_EMPTY_POLL_MS));
    for (size_t i = 0; i < batch.count; i++)
        client->on_message(core, batch.items[i]);
}

void plw_lp_client_receive(lp_client *client, const plw_input *input) {
    if (!client->link || input->link != client->link)
        return;
    if (input->kind == PLW_INPUT_CLOSED)
        client->link = 0;
    if (client->state == LP_POLLING && input->kind == PLW_INPUT_CLOSED)
        fail(client, PLW_STR("no connection, or no response on it"));
    else if (client->state == LP_POLLING && input->kind == PLW_INPUT_RESPONSE)
        take_response(client, input);
}

void plw_lp_client_start(lp_client *client) {
    client->timer = (plw_timer){.fire = on_timer, .owner = client};
    rest_until(client, client->core->now);
}

void plw_lp_client_resume(lp_client *client) {
    if (client->state == LP_BLOCKED)
        rest_until(client, client->core->now);
}

void plw_lp_client_stop(lp_client *client) {
    client->state = LP_STOPPED;
    plw_timer_cancel(&client->core->timers, &client->timer);
    plw_core_hang_up(client->core, &client->link, 0);
}
