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

/* Zero means the default, except for `random`. */
typedef struct plw_config {
    /* Fills `bytes` unpredictably, for session ids and jitter. Required. */
    void (*random)(void *bytes, size_t size);
    double time_scale;  /* Divides the protocol's timers. */
    size_t max_message; /* In bytes. The default is the binding's. */
    unsigned max_depth; /* Of nested JSON containers. */
    size_t max_queued;  /* Bytes that may wait for one peer. */
    size_t max_peers;
    size_t max_calls; /* Unanswered calls of one peer. */
} plw_config;

typedef struct plw_header {
    plw_str name; /* In lower case. */
    plw_str value;
} plw_header;

typedef enum plw_input_kind {
    PLW_INPUT_REQUEST, /* A whole HTTP request. The link waits for PLW_OUTPUT_RESPOND. */
    PLW_INPUT_UPGRADE, /* A WebSocket handshake: PLW_OUTPUT_ACCEPT or PLW_OUTPUT_RESPOND. */
    PLW_INPUT_OPENED,  /* PLW_OUTPUT_CONNECT has succeeded. */
    PLW_INPUT_TEXT,    /* A whole WebSocket message. */
    PLW_INPUT_BINARY,
    PLW_INPUT_CLOSED /* The link is gone, or never came about. */
} plw_input_kind;

typedef struct plw_input {
    plw_input_kind kind;
    plw_link link;
    plw_str data; /* The message, or the request's body. */
    plw_str method;
    plw_str target; /* Path and query, as they were sent. */
    const plw_header *headers;
    size_t header_count;
} plw_input;

typedef enum plw_output_kind {
    PLW_OUTPUT_RESPOND, /* With the status `code`, `content_type`, and the body `data`. */
    PLW_OUTPUT_ACCEPT,
    PLW_OUTPUT_CONNECT, /* Open a WebSocket to the loopback port `code`, at the target `data`. */
    PLW_OUTPUT_TEXT,
    PLW_OUTPUT_BINARY,
    PLW_OUTPUT_CLOSE /* After all that was sent, close the WebSocket with `code`. */
} plw_output_kind;

typedef struct plw_output {
    plw_output_kind kind;
    plw_link link; /* If it is gone already, the output is to be dropped. */
    plw_str data;
    unsigned code;
    const char *content_type;
} plw_output;

typedef enum plw_event_kind {
    PLW_EVENT_ANSWER, /* A line of spec/driver.md. */
    PLW_EVENT_REPORT, /* A line of spec/driver.md. */
    PLW_EVENT_LOG     /* Words for people. They never hold a peer's text. */
} plw_event_kind;

typedef struct plw_event {
    plw_event_kind kind;
    plw_str text; /* One line, without its end. */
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

/* With the defaults filled in. The owner enforces max_message and max_queued on its sockets. */
const plw_config *plw_machine_config(const plw_machine *machine);

/* The name of the index'th action that it takes, or event that it reports; NULL past the last. */
const char *plw_machine_action_name(const plw_machine *machine, size_t index);
const char *plw_machine_event_name(const plw_machine *machine, size_t index);

void plw_machine_free(plw_machine *machine);

#ifdef __cplusplus
}
#endif
#endif
