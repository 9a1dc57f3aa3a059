/* What every machine is built on: its clock, queues and scratch memory. */
#ifndef PLUGWIRE_CORE_H
#define PLUGWIRE_CORE_H

#include "common/timers.h"

#include "plugwire/arena.h"

#if defined(__GNUC__)
#define PLW_PRINTF(position) __attribute__((format(printf, position, (position) + 1)))
#else
#define PLW_PRINTF(position)
#endif

#define PLW_COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* More levels than any driver line puts around a message. */
#define PLW_DRIVER_WRAPPING 4

/* What each peer may have waiting even past max_total, so that others' backlogs do not stop it. */
#define PLW_OWN_SHARE ((size_t)64 << 10)

typedef struct plw_action {
    const char *name;
    /* `id` is the action's. On PLW_OK it has answered, or will; otherwise *err says why not. */
    plw_status (*run)(void *owner, plw_raw id, plw_str line, plw_error *err);
} plw_action;

typedef enum plw_http_use {
    PLW_NO_HTTP, /* The core then refuses each request. */
    PLW_SERVES_HTTP
} plw_http_use;

/* A machine's struct starts with its plw_machine, and is the `self` of these. */
typedef struct plw_behaviour {
    void (*receive)(void *self, const plw_input *input);
    void (*stop)(void *self);
    void (*destroy)(void *self); /* Frees what the struct holds. */
    const plw_action *actions;   /* Ended by one without a name. */
    const char *const *events;   /* Ended by NULL. */
    plw_http_use http;
} plw_behaviour;

typedef struct plw_queue {
    plw_arena arena;
    struct plw_queued *first;
    struct plw_queued *last;
} plw_queue;

struct plw_machine {
    const plw_behaviour *behaviour;
    plw_config config;
    plw_ms now;
    plw_timers timers;
    plw_arena scratch; /* Reset at the end of each call. */
    plw_queue outputs;
    plw_queue events;
    plw_link next_link;
    size_t held; /* Bytes in all its peers' queues. Whoever keeps a queue keeps this too. */
    bool stopped;
    bool exhausted;
};

/* A zeroed struct of `size` bytes whose plw_machine is ready. */
void *plw_core_new(size_t size, const plw_behaviour *behaviour, const plw_config *config,
                   size_t default_max_message);

/* A machine's own public functions do their work between these two. */
void plw_core_enter(plw_machine *core, plw_ms now);
plw_status plw_core_leave(plw_machine *core);
/* The same, but it returns `status` unless the machine is exhausted. */
plw_status plw_core_leave_with(plw_machine *core, plw_status status);

/* A plain HTTP request, or a WebSocket handshake. */
static inline bool plw_core_is_request(const plw_input *input) {
    return input->kind == PLW_INPUT_REQUEST || input->kind == PLW_INPUT_UPGRADE;
}

/* Passes `memory` through, and notes that the machine is exhausted if it is NULL. */
void *plw_core_check(plw_machine *core, void *memory);

/* Whether max_total allows `more` bytes, after which their peer would have `own` waiting. */
bool plw_core_has_room(const plw_machine *core, size_t more, size_t own);

/* A protocol's timer under the time scale; at least 1. */
plw_ms plw_core_scaled(const plw_machine *core, plw_ms duration);
void plw_core_after(plw_machine *core, plw_timer *timer, plw_ms duration);

/* Both live in the scratch arena, and are empty if it is exhausted. */
PLW_PRINTF(2) plw_str plw_core_format(plw_machine *core, const char *pattern, ...);
plw_str plw_core_join(plw_machine *core, plw_str first, plw_str second);
/* "WHAT at POINTER: REASON" */
plw_str plw_core_describe(plw_machine *core, const char *what, const plw_error *err);

/* Each copies its text. */
void plw_core_output(plw_machine *core, plw_output output);
void plw_core_event(plw_machine *core, plw_event_kind kind, plw_str text);
void plw_core_task(plw_machine *core, uint64_t task, plw_str text);
/* Reports the line if it could be `encoded`, which only memory can prevent. */
void plw_core_report(plw_machine *core, plw_status encoded, const plw_str *line);
#define plw_core_log(core, ...)                                                                    \
    plw_core_event(core, PLW_EVENT_LOG, plw_core_format(core, __VA_ARGS__))

/* Answers an action as carried out. `details` is a JSON object whose members are added; it may be
 * empty text. */
void plw_core_answer(plw_machine *core, plw_raw id, plw_str details);
void plw_core_refuse(plw_machine *core, plw_raw id, plw_str reason);

/* Runs the action of `line` if `actions` has it. False if not, or if the line is no action. */
bool plw_core_dispatch(plw_machine *core, const plw_action *actions, void *owner, plw_str line);

/* Driver lines wrap a message in further containers, so they may be nested deeper than it. */
void plw_core_use_driver_limits(plw_machine *core);
void plw_core_use_wire_limits(plw_machine *core);

#endif
