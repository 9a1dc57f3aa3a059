/* The plugin's way to its host: a WebSocket, or else the HTTP fallback. */
#ifndef PLUGWIRE_HIVESYNC_CHANNEL_H
#define PLUGWIRE_HIVESYNC_CHANNEL_H

#include "hivesync/shared.h"

/* Set the members up to `on_lost`; the rest starts as zeros. */
typedef struct hivesync_channel {
    plw_machine *core;
    unsigned port;
    plw_hivesync_transport transport;
    /* Messages can be sent. Over HTTP it is not yet known whether anybody listens. */
    void (*on_open)(plw_machine *core);
    /* The host has shown that it is there. */
    void (*on_reach)(plw_machine *core);
    void (*on_message)(plw_machine *core, plw_str text);
    /* The host would not take the POST of this message. */
    void (*on_refused)(plw_machine *core, plw_str text);
    /* It ended, or never came about. The channel is closed. */
    void (*on_lost)(plw_machine *core);

    enum {
        CHANNEL_CLOSED,
        CHANNEL_UPGRADING,
        CHANNEL_SOCKET,
        CHANNEL_GREETING, /* The first POST is out. */
        CHANNEL_POLLING
    } state;
    plw_link socket;
    plw_link poll;
    plw_link post;
    plw_link urgent_post;
    plw_timer timer; /* For the opening, and then for the next poll. */
    plw_ms poll_began;
    struct hivesync_post *posts; /* The first is out. One at a time keeps them in order. */
    size_t queued_bytes;
    char client[33];
} hivesync_channel;

void plw_hivesync_channel_open(hivesync_channel *channel);
void plw_hivesync_channel_receive(hivesync_channel *channel, const plw_input *input);
/* False if too much is waiting. An `urgent` message does not wait for earlier ones. */
bool plw_hivesync_channel_send(hivesync_channel *channel, plw_str text, bool urgent);
/* No callback follows. */
void plw_hivesync_channel_close(hivesync_channel *channel, unsigned code);

#endif
