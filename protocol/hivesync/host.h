/* The host's three parts: host.c reads messages, host_peers.c keeps the plugins, and host_http.c
 * is the fallback. */
#ifndef PLUGWIRE_HIVESYNC_HOST_H
#define PLUGWIRE_HIVESYNC_HOST_H

#include "hivesync/shared.h"

#include "plugwire/internal/map.h"

typedef struct plw_hivesync_host host;
typedef struct exchange exchange;

/* A message that waits for a poll. */
typedef struct letter {
    struct letter *prev;
    struct letter *next;
    size_t size;
    bool is_status;
    char text[];
} letter;

/* A request whose work the owner is doing. It outlives its peer. */
typedef struct task {
    struct task *prev;
    struct task *next;
    uint64_t number;
    uint64_t peer;
    plw_link post;
    size_t cost;
    plw_str id;
    char id_text[];
} task;

typedef struct peer {
    struct peer *prev;
    struct peer *next;
    host *host;
    uint64_t number;
    plw_link socket; /* 0 over HTTP. */
    plw_timer status;
    plw_timer silence;
    size_t task_count;

    /* Over HTTP only. */
    plw_agreement mismatch; /* Why it is refused; there is no connection to close instead. */
    exchange *exchanges;
    exchange *poll;
    letter *letters;
    size_t queued_bytes;
    size_t name_size;
    char name[];
} peer;

struct plw_hivesync_host {
    plw_machine core;
    const char *program_version;
    uint64_t last_preview_time; /* 0 before the first. */
    peer *peers;
    task *tasks;
    plw_map peers_by_number;
    plw_map peers_by_socket;
    plw_map peers_by_name;
    plw_map exchanges_by_link;
    plw_map tasks_by_number;
    uint64_t last_peer;
    uint64_t last_task;
    size_t task_bytes;
};

/* Where a message goes. */
typedef struct address {
    peer *peer;
    plw_link post; /* The POST that brought its request, or 0. */
    plw_str id;    /* Its `data` is NULL if the request had none. */
} address;

/* host.c. It may end the peer. Returns the task that it began, or 0. */
uint64_t plw_hivesync_take(peer *from, plw_link post, plw_str text);
hivesync_v1_host_message plw_hivesync_mismatch(plw_machine *core, plw_agreement why);

/* host_peers.c. The first answers `link` itself if it returns NULL. */
peer *plw_hivesync_admit(host *self, plw_link link, const plw_str *http_name);
void plw_hivesync_heard(peer *from);
/* The size of what was sent. */
size_t plw_hivesync_send(address to, hivesync_v1_host_message message);
hivesync_v1_host_message plw_hivesync_status(const host *self, bool connected);
/* Sends `last`, closes with `code`, and frees the peer. */
void plw_hivesync_dismiss(address to, hivesync_v1_host_message last, unsigned code);
void plw_hivesync_forget(peer *gone);
void plw_hivesync_refuse(host *self, plw_link link, unsigned status, const char *reason);

/* host_http.c */
void plw_hivesync_http_request(host *self, const plw_input *request);
void plw_hivesync_http_ended(host *self, plw_link link, bool sent);
void plw_hivesync_http_send(address to, plw_str text, bool is_status);
/* The POST that still waits for this task, or 0. Its link may carry a later request by now. */
plw_link plw_hivesync_http_post_of(const host *self, const task *working);
/* Nothing more will come for that POST. */
void plw_hivesync_http_settle(host *self, plw_link post);
/* Answers all that the peer has open with `text`, or with nothing if its `data` is NULL, and frees
 * what waits for it. */
void plw_hivesync_http_close(peer *gone, plw_str text);

#endif
