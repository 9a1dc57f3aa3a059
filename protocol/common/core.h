/* What every machine is built on: its clock, queues and scratch memory. */
#ifndef PLUGWIRE_CORE_H
#define PLUGWIRE_CORE_H

#include "common/events.h"
#include "common/timers.h"

#include "plugwire/types.h"

#include <string.h>

/* What each peer may have waiting even past max_total, so that others' backlogs do not stop it. */
#define PLW_OWN_SHARE ((size_t)64 << 10)

typedef enum plw_http_use {
    PLW_NO_HTTP, /* The core then refuses each request. */
    PLW_SERVES_HTTP
} plw_http_use;

/* A machine's struct starts with its plw_machine, and is the `self` of these. */
typedef struct plw_behaviour {
    const char *role; /* The name of its handle type. */
    void (*receive)(void *self, const plw_input *input);
    void (*stop)(void *self);
    void (*destroy)(void *self); /* Frees what the struct holds. */
    plw_http_use http;
    /* No event is left, so what events pointed to can be freed. May be NULL. */
    void (*on_drained)(void *self);
} plw_behaviour;

/* What stands between a machine's events and its owner, as driver.c does. */
typedef struct plw_layer {
    void (*translate)(plw_machine *core); /* Takes all of `fresh`, and delivers what it likes. */
    void (*destroy)(plw_machine *core);
} plw_layer;

typedef struct plw_outputs {
    plw_arena arena;
    struct plw_queued_output *first;
    struct plw_queued_output *last;
} plw_outputs;

struct plw_machine {
    const plw_behaviour *behaviour;
    plw_layer *layer; /* May be NULL. */
    plw_config config;
    plw_ms now;
    plw_timers timers;
    /* It lasts to the end of the call, or if that has events, until the owner is done with them. */
    plw_arena scratch;
    plw_outputs outputs;
    plw_queue events;
    plw_link next_link;
    uint64_t last_request;
    size_t held;         /* Bytes in all its peers' queues. Whoever keeps a queue keeps this too. */
    unsigned open_calls; /* A layer makes calls inside its own. */
    plw_error unwanted;  /* Stands in for an `err` of NULL. */
    bool stopped;
    bool exhausted;
};

/* A zeroed struct of `size` bytes whose plw_machine is ready. NULL sets *err. */
void *plw_core_new(size_t size, const plw_behaviour *behaviour, const plw_config *config,
                   size_t default_max_message, plw_error *err);
/* Ends a constructor: it returns the machine, or frees it and returns NULL. Unless `status` is
 * PLW_OK, *err is set already. */
void *plw_core_made(plw_machine *core, plw_status status, plw_error *err);
plw_status plw_core_check_port(unsigned port, plw_error *err);

/* Both fill *err, if given, and return its code. */
plw_status plw_core_fault(plw_error *err, plw_status code, const char *pointer, const char *reason);
plw_status plw_core_no_memory(plw_error *err);

/* A machine's own public functions do their work between these two. */
void plw_core_enter(plw_machine *core, plw_ms now);
plw_status plw_core_leave(plw_machine *core);
/* The same, but it returns `status` unless the machine is exhausted. `err` may be NULL. */
plw_status plw_core_leave_with(plw_machine *core, plw_status status, plw_error *err);

/* The body of a public function with the parameters `now` and `err`. In `work`, which gives the
 * status, `err` is not NULL. */
#define PLW_CALL(core, work)                                                                       \
    (err = err ? err : &(core)->unwanted, plw_core_enter(core, now),                               \
     plw_core_leave_with(core, work, err))

/* Numbers a request, and tells the caller if `request` is not NULL. */
uint64_t plw_core_number(plw_machine *core, uint64_t *request);

/* Defines the three functions that every handle type has. */
#define PLW_DEFINE_ROLE(handle, log_kind)                                                          \
    plw_machine *handle##_machine(struct handle *self) {                                           \
        return (plw_machine *)self;                                                                \
    }                                                                                              \
    struct handle *handle##_of(plw_machine *machine) {                                             \
        return machine && strcmp(machine->behaviour->role, #handle) == 0 ? (void *)machine : NULL; \
    }                                                                                              \
    bool handle##_next_event(struct handle *self, handle##_event *event) {                         \
        plw_event any;                                                                             \
        if (!plw_core_next_typed((plw_machine *)self, &any))                                       \
            return false;                                                                          \
        *event = any.typed ? *(const handle##_event *)any.typed                                    \
                           : (handle##_event){(log_kind), .as.log = any.text};                     \
        return true;                                                                               \
    }

/* A plain HTTP request, or a WebSocket handshake. */
static inline bool plw_core_is_request(const plw_input *input) {
    return input->kind == PLW_INPUT_REQUEST || input->kind == PLW_INPUT_UPGRADE;
}

/* Passes `memory` through, and notes that the machine is exhausted if it is NULL. */
void *plw_core_check(plw_machine *core, void *memory);

/* Whether `status` is PLW_OK. PLW_ERR_MEMORY exhausts the machine. */
bool plw_core_succeeds(plw_machine *core, plw_status status);

/* Whether max_total allows `more` bytes, after which their peer would have `own` waiting. */
bool plw_core_has_room(const plw_machine *core, size_t more, size_t own);

/* A protocol's timer under the time scale; at least 1. */
plw_ms plw_core_scaled(const plw_machine *core, plw_ms duration);
void plw_core_after(plw_machine *core, plw_timer *timer, plw_ms duration);

/* Each lives in the scratch arena, ends in NUL, and is empty if that arena is exhausted. */
PLW_PRINTF(2) plw_str plw_core_format(plw_machine *core, const char *pattern, ...);
plw_str plw_core_join(plw_machine *core, plw_str first, plw_str second);
plw_str plw_core_copy(plw_machine *core, plw_str text);
/* "WHAT at POINTER: REASON" */
plw_str plw_core_describe(plw_machine *core, const char *what, const plw_error *err);

/* The same for the JSON of a generated `type`. It is empty too if *value is invalid. */
#define PLW_JSON(core, type, value) plw_core_encode(core, PLW_FROM(type, value), plw_plan_of_##type)
plw_raw plw_core_encode(plw_machine *core, const void *value, const struct plw_plan *plan);

/* Copies its texts. */
void plw_core_output(plw_machine *core, plw_output output);
/* Closes *link, unless that is 0, and makes it 0. `code` is that of a WebSocket. */
void plw_core_hang_up(plw_machine *core, plw_link *link, unsigned code);

/* Queues a copy of a role's event. What that points to must be in the scratch arena, or live as
 * long as the machine. */
#define PLW_EMIT(core, type, ...) plw_core_emit(core, &(type){__VA_ARGS__}, sizeof(type))
void plw_core_emit(plw_machine *core, const void *event, size_t size);
PLW_PRINTF(2) void plw_core_log(plw_machine *core, const char *pattern, ...);

#endif
