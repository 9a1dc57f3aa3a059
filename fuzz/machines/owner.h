/* A machine's owner, played from a script: its peers, its clock and its side effects. It keeps the
 * contract of plugwire/machine.h, and holds the machine to it. script.c has the format. */
#ifndef PLUGWIRE_FUZZ_OWNER_H
#define PLUGWIRE_FUZZ_OWNER_H

#include "plugwire/internal/fuzzing.h"
#include "plugwire/machine.h"

#define MOST_STEPS 48
#define MOST_LINKS 64
#define MOST_TASKS 32

typedef struct owner owner;

typedef struct step {
    size_t which; /* The digit after the word: 0 is the latest link or task that fits. */
    plw_str rest;
    const char *text; /* The same with a NUL, as a reason for a failure: valid UTF-8, one line. */
} step;

typedef struct verb {
    const char *word;
    void (*run)(owner *self, step given);
} verb;

typedef struct role {
    /* `options` is the script's first line. */
    plw_machine *(*create)(const plw_config *config, plw_str options);
    void (*check_output)(owner *self, const plw_output *output);
    const verb *verbs;              /* Ended by one without a word. May be NULL. */
    const plw_fuzz_phrase *phrases; /* Ended by one without a head. */
    bool has_stream;                /* It starts with its standard streams attached. */
    /* Needed if `create` can make a machine that speaks no lines. */
    void (*take_typed)(owner *self, const void *event);
} role;

typedef struct profile {
    const plw_fuzz_codec *codec;
    role host;
    role plugin;
} profile;

/* Defines the step `name`. It decodes the rest of its line into `given`, a `type`, and makes
 * `call`. The value is freed before the events are looked at, since the machine may keep no
 * pointer. */
#define TYPED_STEP(name, type, call)                                                               \
    static void name(owner *self, step line) {                                                     \
        type given;                                                                                \
        plw_status status = type##_decode(&given, line.rest, &self->scratch, NULL);                \
        status = status == PLW_OK ? (call) : PLW_OK;                                               \
        plw_arena_reset(&self->scratch);                                                           \
        owner_settle(self, status);                                                                \
    }

/* Each target defines this. */
extern const profile fuzzed_profile;

/* As bits, so that a step can ask for any of several. */
typedef enum link_state {
    LINK_ASKING = 1,    /* A peer's request waits for its response. */
    LINK_UPGRADING = 2, /* So does a peer's WebSocket handshake. */
    LINK_SENDING = 4,   /* The response has not left yet. */
    LINK_IDLE = 8,      /* The peer may ask again. */
    LINK_CONNECTING = 16,
    LINK_SOCKET = 32,
    LINK_REQUESTING = 64,
    LINK_STREAMING = 128, /* A streamed response's body is coming. */
    LINK_ANSWERED = 256,  /* The machine may ask again. */
    LINK_PIPE = 512,
    LINK_CLOSING = 1024,
    LINK_ANY = 2047
} link_state;

typedef struct open_link {
    plw_link number;
    link_state state;
    bool streamed;
} open_link;

typedef struct given_task {
    uint64_t number;
    plw_str text;
} given_task;

struct owner {
    const role *plays;
    plw_machine *machine;
    plw_ms now;
    plw_arena scratch; /* Reset after each step. */

    open_link links[MOST_LINKS]; /* Oldest first. */
    size_t link_count;
    plw_link last_accepted;
    plw_link last_own;
    given_task tasks[MOST_TASKS]; /* The latest ones, oldest first. */
    size_t task_count;
    size_t open_actions;
    bool traces;
    bool stalls;    /* Responses leave only by the step `sent`. */
    plw_str prefer; /* The Prefer header of requests, if it has `data`. */
};

/* owner.c */

/* Prints a line, if PLUGWIRE_FUZZ_TRACE is set. */
void owner_trace(const owner *self, const char *what, uint64_t number, plw_str text);
/* Follows every call of the machine with its status. PLW_ERR_MEMORY is a finding. */
void owner_settle(owner *self, plw_status status);
void owner_deliver(owner *self, plw_input input);
/* The which'th latest in one of `states`, or NULL. It is valid until the machine is called. */
open_link *owner_link(owner *self, unsigned states, size_t which);
open_link *owner_add_link(owner *self, plw_link number, link_state state);
void owner_close(owner *self, open_link *gone, unsigned code);
/* Does nothing if a link has had that number. */
void owner_attach(owner *self, plw_link number);
void owner_keep_task(owner *self, uint64_t number, plw_str text);
/* The number of the which'th latest task whose text holds `word`; 0 if there is none. */
uint64_t owner_task(const owner *self, const char *word, size_t which);

/* steps.c */

extern const verb common_verbs[];
bool mentions(plw_str text, const char *word);
/* Takes a word off *text, and gives its digits' value, up to `most`. */
uint64_t take_number(plw_str *text, uint64_t most);

/* bindings.c. Each requires that the messages in an output are valid for the machine's role. */

void check_json_output(owner *self, const plw_output *output);
void check_socketio_output(owner *self, const plw_output *output);
void check_stdio_output(owner *self, const plw_output *output);
void require_valid(owner *self, const plw_fuzz_codec *codec, const char *type, plw_str json);

#endif
