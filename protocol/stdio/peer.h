/* One end of spec/stdio.md: frames, calls in both directions, cancellation and `initialize`.
 *
 * Any handler may close the peer, or open it again. None may free it. */
#ifndef PLUGWIRE_STDIO_PEER_H
#define PLUGWIRE_STDIO_PEER_H

#include "common/calls.h"
#include "stdio/frames.h"

#include "stdio_v1.h"

#include "plugwire/rpc.h"
#include "plugwire/version.h"

typedef struct rpc_peer rpc_peer;

/* Names a request that we have yet to answer. A peer never uses one twice. */
typedef uint64_t rpc_ticket;

typedef struct rpc_message {
    plw_str text; /* The whole message, for its generated decoder. */
    rpc_ticket ticket;
} rpc_message;

typedef struct rpc_method {
    const char *name;
    /* On PLW_OK it has answered, or will. Otherwise *err says why the params are invalid. */
    plw_status (*run)(rpc_peer *peer, const rpc_message *message, plw_error *err);
} rpc_method;

typedef struct rpc_handlers {
    const char *version; /* Our own, of the profile. */
    /* Each is ended by one without a name, and may be NULL. A plugin's requests include
     * `initialize`, which runs only once the versions agree, and answers before it returns. */
    const rpc_method *requests;
    const rpc_method *notifications;
    void (*on_agreed)(rpc_peer *peer); /* On a version. May be NULL. */
    /* True if the work was given up; the peer then sends the error. May be NULL. */
    bool (*on_cancel)(rpc_peer *peer, rpc_ticket ticket);
    /* Noise, or a message that was refused before it reached a method. May be NULL. */
    void (*on_fault)(rpc_peer *peer, const char *reason);
    /* The other side has gone. Our calls have ended already. Not after plw_rpc_close. */
    void (*on_gone)(rpc_peer *peer);
} rpc_handlers;

typedef enum rpc_state {
    RPC_CLOSED,
    RPC_OPEN, /* The versions are not agreed yet. */
    RPC_READY,
    RPC_OTHER_MAJOR
} rpc_state;

struct rpc_peer {
    plw_machine *core;
    const rpc_handlers *handlers;
    bool is_host;
    rpc_state state;
    plw_link link;
    plw_version agreed;

    /* Private. */
    frame_reader frames;
    plw_calls calls;
    plw_calls served;
};

void plw_rpc_init(rpc_peer *peer, plw_machine *core, const rpc_handlers *handlers, bool is_host);
/* The peer must be closed. */
void plw_rpc_open(rpc_peer *peer, plw_link link);
/* False if the input is not of its link. */
bool plw_rpc_receive(rpc_peer *peer, const plw_input *input);
/* Closes the stream after all that was sent, and ends our calls as PLW_RPC_GONE. */
void plw_rpc_close(rpc_peer *peer);
/* Frees what it holds, and tells nobody. */
void plw_rpc_destroy(rpc_peer *peer);

/* Serving. The last two do nothing if the ticket is answered, or its stream gone. `result` and
 * `data` are JSON from an encoder; `data` may be empty text. */
bool plw_rpc_is_open(const rpc_peer *peer, rpc_ticket ticket);
void plw_rpc_respond(rpc_peer *peer, rpc_ticket ticket, plw_raw result);
void plw_rpc_fail(rpc_peer *peer, rpc_ticket ticket, int code, plw_str message, plw_raw data);

/* For the `run` of a method, whose parameters they use. The first declares `name`, decodes the
 * message into it, and returns if that fails. The second answers with a generated struct. */
#define RPC_READ(type, name)                                                                       \
    type name;                                                                                     \
    if (type##_decode(&(name), message->text, &peer->core->scratch, err) != PLW_OK)                \
    return err->code
#define RPC_RESPOND(type, value)                                                                   \
    plw_rpc_respond(peer, message->ticket, PLW_JSON(peer->core, type, value))

/* Calling. */
/* It lives until the machine's present call ends. */
typedef struct rpc_outcome {
    plw_rpc_ending ending;
    plw_str context; /* A copy of the caller's, aligned for any type. */
    plw_str text;    /* The whole response, for its generated decoder. */
    plw_raw result;
    plw_str message; /* As in plw_rpc_outcome. */
    int64_t code;
    plw_raw data; /* Empty text if there is none. */
} rpc_outcome;

typedef struct rpc_request {
    const char *method; /* Our own word: it is not escaped. */
    plw_raw params;     /* JSON from an encoder. */
    plw_ms timeout;     /* Not scaled here. 0 for none. */
    void (*on_outcome)(rpc_peer *peer, rpc_outcome *outcome);
    plw_str context; /* Any bytes. May be empty. */
} rpc_request;

/* On PLW_OK on_outcome follows once, but never from inside this call. It fails if the peer is not
 * ready, or the request is past a limit. */
plw_status plw_rpc_call(rpc_peer *peer, const rpc_request *request, plw_error *err);
/* A host's first call. The params hold its protocolVersion; `method` is not read. The peer is ready
 * when the outcome is PLW_RPC_RESULT. After any other, close it. */
plw_status plw_rpc_initialize(rpc_peer *peer, const rpc_request *request, plw_error *err);
/* False if the peer is not ready, or the message is too large. */
bool plw_rpc_notify(rpc_peer *peer, const char *method, plw_raw params);

/* Makes *outcome PLW_RPC_INVALID, because its result broke the profile's schema. */
void plw_rpc_invalidate(plw_machine *core, rpc_outcome *outcome, const plw_error *err);
/* Decodes the response into *reply, a generated `type`, or else does the same. */
#define RPC_CHECK(peer, outcome, type, reply)                                                      \
    do {                                                                                           \
        plw_error fault;                                                                           \
        if ((outcome)->ending == PLW_RPC_RESULT &&                                                 \
            type##_decode(reply, (outcome)->text, &(peer)->core->scratch, &fault) != PLW_OK)       \
            plw_rpc_invalidate((peer)->core, outcome, &fault);                                     \
    } while (0)
/* What an event may hold of it. */
plw_rpc_outcome plw_rpc_outcome_of(plw_machine *core, uint64_t request, const rpc_outcome *outcome);

#endif
