/* The interface of every protocol state machine, host or plugin.
 *
 * A machine touches neither socket nor clock. Its owner tells it what arrived and what time it
 * is, and after each such call drains its outputs and events and asks for its next deadline. */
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
    /* Fills `bytes` unpredictably, for session ids and jitter. Required. */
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
    PLW_EVENT_TASK    /* Work for the owner, as the profile's header describes it. */
} plw_event_kind;

typedef struct plw_event {
    plw_event_kind kind;
    plw_str text;  /* One line, without its end. */
    uint64_t task; /* Names a task when the owner says how it ended. */
} plw_event;

/* The calls that take the time first do whatever is due by then. They keep no pointer into their
 * arguments. A peer's faults are handled inside, and are no error. PLW_ERR_MEMORY means that an
 * output or event was lost: the machine is then fit only to be freed. */
plw_status plw_machine_receive(plw_machine *machine, const plw_input *input, plw_ms now);
plw_status plw_machine_advance(plw_machine *machine, plw_ms now);
/* Takes an action line of spec/driver.md. Its answer comes as an event, even if it is refused. */
plw_status plw_machine_act(plw_machine *machine, plw_str line, plw_ms now);
/* Takes leave of all peers, and starts nothing new. */
plw_status plw_machine_stop(plw_machine *machine, plw_ms now);

/* What each gives stays valid until it is called again. */
bool plw_machine_next_output(plw_machine *machine, plw_output *output);
bool plw_machine_next_event(plw_machine *machine, plw_event *event);

/* When to call plw_machine_advance; PLW_NEVER if nothing waits. */
plw_ms plw_machine_deadline(const plw_machine *machine);

/* With the defaults filled in. The owner enforces max_message, max_queued and max_total on its
 * sockets. */
const plw_config *plw_machine_config(const plw_machine *machine);

/* The name of the index'th action that it takes, or event that it reports; NULL past the last. */
const char *plw_machine_action_name(const plw_machine *machine, size_t index);
const char *plw_machine_event_name(const plw_machine *machine, size_t index);

void plw_machine_free(plw_machine *machine);

#ifdef __cplusplus
}
#endif
#endif
