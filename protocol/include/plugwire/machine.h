/* What every protocol state machine does, host or plugin. See docs/guides/embedding.md.
 *
 * A machine touches neither socket nor clock. Its owner tells it what arrived and what time it
 * is, and after each such call drains its outputs and events and asks for its next deadline.
 *
 * Each profile's header has a handle type for each role, with that role's calls and events. These
 * rules hold for all of them:
 *
 * - A call keeps no pointer into its arguments, unless its comment says so.
 * - A call that takes `now` first does whatever is due by then, even if it then fails.
 * - `err` may be NULL. After a failure it has the reason, and a JSON Pointer if a member is at
 *   fault. Nothing has been sent then, and no event will follow.
 * - A call that takes a generated struct fails as that struct's encoder would.
 * - Any call may return PLW_ERR_MEMORY. The machine is then fit only to be freed.
 * - A peer's faults are handled inside, and are not an error.
 * - A call with `uint64_t *request` numbers its request, from 1. Exactly one event with that
 *   number follows, at the latest when the machine is stopped. The pointer may be NULL.
 * - An event, and all that it points to, stays valid until the next event is asked for or the
 *   machine is freed. The owner may make other calls meanwhile, and pass them parts of the event.
 * - A machine has no callbacks and no locks. Use it from one thread at a time. */
#ifndef PLUGWIRE_MACHINE_H
#define PLUGWIRE_MACHINE_H

#include "plugwire/base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct plw_machine plw_machine;

/* Milliseconds, monotonic, from any origin. */
typedef uint64_t plw_ms;
#define PLW_NEVER UINT64_MAX

/* One connection. The owner numbers those that it accepts, from 1 and below PLW_FIRST_OWN_LINK;
 * the machine numbers those that it asks for. No number is used twice. */
typedef uint64_t plw_link;
#define PLW_FIRST_OWN_LINK ((plw_link)1 << 63)

/* Zero means the default, except for `random`. Set the members of this and the other structs by
 * name, since a release may add more. */
typedef struct plw_config {
    /* Fills `bytes` unpredictably, for session ids, passwords and jitter. Without it no machine
     * can be made. It is asked for at most 256 bytes at a time, as getentropy() requires. */
    void (*random)(void *bytes, size_t size);
    double time_scale;  /* Divides the protocol's timers. */
    size_t max_message; /* In bytes. The default is the binding's. */
    unsigned max_depth; /* Of nested JSON containers. */
    size_t max_queued;  /* Bytes that may wait for one peer. */
    size_t max_peers;
    size_t max_calls; /* Unanswered calls of one peer. */
    size_t max_total; /* Bytes that may wait for all peers together. */
} plw_config;

typedef struct plw_header {
    plw_str name; /* In lower case. */
    plw_str value;
} plw_header;

typedef enum plw_input_kind {
    /* A whole HTTP request. The link waits for PLW_OUTPUT_RESPOND; 404 if no HTTP is served. */
    PLW_INPUT_REQUEST,
    PLW_INPUT_UPGRADE, /* A WebSocket handshake: PLW_OUTPUT_ACCEPT or PLW_OUTPUT_RESPOND. */
    PLW_INPUT_OPENED,  /* PLW_OUTPUT_CONNECT has succeeded, or the owner has attached a stream. */
    PLW_INPUT_TEXT,    /* A whole WebSocket message. */
    PLW_INPUT_BINARY,
    PLW_INPUT_CLOSED, /* The link is gone, or never came about; `code` may be a refusal's status. */
    PLW_INPUT_RESPONSE, /* To PLW_OUTPUT_REQUEST: the status `code` and the whole body. */
    PLW_INPUT_BYTES,    /* The next part of a stream, or of a streamed response's body. */
    PLW_INPUT_SENT      /* The kernel has taken all of the link's PLW_OUTPUT_RESPOND. */
} plw_input_kind;

typedef struct plw_input {
    plw_input_kind kind;
    plw_link link;
    plw_str data; /* The message, or the body. */
    plw_str method;
    plw_str target; /* Path and query, as they were sent. */
    const plw_header *headers;
    size_t header_count;
    unsigned code;
} plw_input;

typedef enum plw_output_kind {
    PLW_OUTPUT_RESPOND, /* With the status `code`, `content_type`, and the body `data`. */
    PLW_OUTPUT_ACCEPT,
    PLW_OUTPUT_CONNECT, /* Open a WebSocket to the loopback port `code`, at the target `data`. */
    PLW_OUTPUT_TEXT,
    PLW_OUTPUT_BINARY,
    /* After all that was sent, close the WebSocket with `code`, or the stream. A link of
     * PLW_OUTPUT_REQUEST is cut at once. */
    PLW_OUTPUT_CLOSE,
    /* Send an HTTP request to the loopback port `code`, with the body `data` if there is a
     * `content_type`. A link that has had its response takes another request, on the same
     * connection if the peer allows that. */
    PLW_OUTPUT_REQUEST,
    PLW_OUTPUT_BYTES /* Write `data` to a stream. */
} plw_output_kind;

typedef struct plw_output {
    plw_output_kind kind;
    plw_link link; /* If it is gone already, the output is to be dropped. */
    plw_str data;
    unsigned code;
    const char *content_type;
    plw_str headers; /* Further HTTP header lines, each ended by CRLF. */
    const char *method;
    plw_str target;
    /* The response is wanted as its head, then PLW_INPUT_BYTES, then PLW_INPUT_CLOSED. */
    bool streamed;
} plw_output;

typedef enum plw_event_kind {
    PLW_EVENT_ANSWER, /* A line of spec/driver.md. */
    PLW_EVENT_REPORT, /* A line of spec/driver.md. */
    PLW_EVENT_LOG,    /* For people. Of a peer's text it has at most a pointer, in ASCII. */
    PLW_EVENT_TASK,   /* Work for the owner, as the profile's header describes it. */
    PLW_EVENT_TYPED   /* It has only `typed`. A machine that speaks lines gives none of these. */
} plw_event_kind;

/* An event of any role, for a loop that serves them all. */
typedef struct plw_event {
    plw_event_kind kind;
    plw_str text;  /* One line, without its end. That of a log is followed by NUL. */
    uint64_t task; /* Names a task when the owner says how it ended. */
    /* The role's own event, such as a plw_roo_host_event, from which the line was made. NULL for
     * a log line, and for an answer that was given at once. */
    const void *typed;
} plw_event;

/* These three fail only with PLW_ERR_MEMORY. */
plw_status plw_machine_receive(plw_machine *machine, const plw_input *input, plw_ms now);
plw_status plw_machine_advance(plw_machine *machine, plw_ms now);
/* Takes leave of all peers, and starts nothing new. Go on serving its links and its deadline, so
 * that it can finish doing so. */
plw_status plw_machine_stop(plw_machine *machine, plw_ms now);

/* False if there is none. What each gives stays valid until it is called again. The second takes
 * from the same queue as the role's own next_event. */
bool plw_machine_next_output(plw_machine *machine, plw_output *output);
bool plw_machine_next_event(plw_machine *machine, plw_event *event);

/* When to call plw_machine_advance; PLW_NEVER if nothing waits. */
plw_ms plw_machine_deadline(const plw_machine *machine);

/* With the defaults filled in, and valid as long as the machine. The owner enforces max_message,
 * max_queued and max_total on its sockets. */
const plw_config *plw_machine_config(const plw_machine *machine);

/* Ends the life of its handle, outputs and events too, and tells no peer. NULL does nothing. */
void plw_machine_free(plw_machine *machine);

/* The driver's lines. A machine from a constructor whose name ends in _new takes the actions of
 * spec/driver.md, and gives each of its events as a line. plugwire/driver.h adds to that. */

/* Its answer comes as an event, even if the action is refused. PLW_ERR_STATE if the machine speaks
 * no lines. */
plw_status plw_machine_act(plw_machine *machine, plw_str line, plw_ms now);
/* The static name of the index'th action that it takes, or event that it reports; NULL past the
 * last. */
const char *plw_machine_action_name(const plw_machine *machine, size_t index);
const char *plw_machine_event_name(const plw_machine *machine, size_t index);

#ifdef __cplusplus
}
#endif
#endif
