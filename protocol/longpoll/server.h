/* The host's side of spec/longpoll.md: mailboxes, which polls empty. The profile decides which
 * mailbox a poll is for, and what goes into it. */
#ifndef PLUGWIRE_LONGPOLL_SERVER_H
#define PLUGWIRE_LONGPOLL_SERVER_H

#include "common/core.h"
#include "longpoll/wait.h"

#include "plugwire/internal/map.h"

typedef struct lp_mailbox lp_mailbox;

/* One copy serves every mailbox. */
typedef struct lp_message lp_message;

/* Set the first four members; the rest starts as zeros. */
typedef struct lp_server {
    plw_machine *core;
    plw_ms idle_limit;                     /* Unscaled. */
    void (*on_expiry)(lp_mailbox *idle);   /* Must call plw_lp_close. */
    void (*on_hold_end)(lp_mailbox *held); /* Just before it delivers. */
    uint64_t last_serial;                  /* Messages are numbered from 1. */
    plw_map by_link;
    plw_map by_carrier;
} lp_server;

struct lp_mailbox {
    lp_server *server;
    struct lp_entry *queue;
    size_t count; /* With those in flight, as `bytes` is. */
    size_t bytes;
    plw_link link;      /* Of its last poll, until that closes or polls for another; else 0. */
    bool polling;       /* That poll is open. */
    lp_wait wait;       /* What it asked for. */
    plw_link carrier;   /* Where a batch is on its way to the kernel; else 0. */
    size_t in_flight;   /* That batch: the first messages of the queue. */
    uint64_t delivered; /* The number of the last message that left it. */
    bool is_held;       /* That poll gets no batch yet. */
    plw_ms wait_end;
    plw_timer timer; /* The end of the hold, of the wait or, without a poll, of the mailbox. */
};

/* Takes every input before the profile does, to learn what became of polls and batches. */
void plw_lp_observe(lp_server *server, const plw_input *input);
/* After all its mailboxes are closed. */
void plw_lp_destroy(lp_server *server);

/* A poll must follow. */
void plw_lp_open(lp_mailbox *mailbox, lp_server *server);
/* Drops its queue, and refuses an open poll with 503 and that reason. */
void plw_lp_close(lp_mailbox *mailbox, const char *why);
bool plw_lp_is_idle(const lp_mailbox *mailbox);
/* Answers or holds `request`. An older open poll of this mailbox gets an empty batch. For
 * the first `hold` milliseconds nothing is delivered. */
void plw_lp_poll(lp_mailbox *mailbox, const plw_input *request, plw_ms hold);
/* Drops the messages up to that number, unless a batch is in flight. */
void plw_lp_skip(lp_mailbox *mailbox, uint64_t serial);
/* Posts what waits in `model` and comes after that number. */
void plw_lp_copy(lp_mailbox *mailbox, const lp_mailbox *model, uint64_t serial);

/* Copies `json`. NULL if the machine is exhausted. The caller releases it after posting it. */
lp_message *plw_lp_message_new(lp_server *server, plw_raw json);
void plw_lp_message_release(lp_message *message);
/* Whether a batch of one message of that size is within the limit. */
bool plw_lp_fits_a_batch(const lp_server *server, size_t size);
bool plw_lp_has_room(const lp_mailbox *mailbox, size_t size);
void plw_lp_post(lp_mailbox *mailbox, lp_message *message);

/* Responds with a `refusal`. `headers` are as in plw_output. */
void plw_lp_refuse(lp_server *server, plw_link link, unsigned status, const plw_error *why,
                   plw_str headers);

#endif
