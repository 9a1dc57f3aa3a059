#include "common/core.h"

#include "plugwire/internal/memory.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_MAX_QUEUED ((size_t)64 << 20)
#define DEFAULT_MAX_TOTAL ((size_t)256 << 20)
#define DEFAULT_MAX_PEERS 4096
#define DEFAULT_MAX_CALLS 4096

typedef struct plw_queued {
    struct plw_queued *next;
    union {
        plw_output output;
        plw_event event;
    } as;
} queued;

/* Whoever raises the limits on one peer expects that peer to reach them. */
static size_t default_max_total(const plw_config *config) {
    size_t most =
        config->max_message > config->max_queued ? config->max_message : config->max_queued;
    return most > SIZE_MAX / 4            ? SIZE_MAX
           : most > DEFAULT_MAX_TOTAL / 4 ? most * 4
                                          : DEFAULT_MAX_TOTAL;
}

void *plw_core_new(size_t size, const plw_behaviour *behaviour, const plw_config *config,
                   size_t default_max_message) {
    plw_machine *core = calloc(1, size);
    if (!core)
        return NULL;
    core->behaviour = behaviour;
    core->config = (plw_config){
        .random = config->random,
        .time_scale = config->time_scale > 0 ? config->time_scale : 1,
        .max_message = config->max_message ? config->max_message : default_max_message,
        .max_depth = config->max_depth ? config->max_depth : PLW_DEFAULT_MAX_DEPTH,
        .max_queued = config->max_queued ? config->max_queued : DEFAULT_MAX_QUEUED,
        .max_peers = config->max_peers ? config->max_peers : DEFAULT_MAX_PEERS,
        .max_calls = config->max_calls ? config->max_calls : DEFAULT_MAX_CALLS,
        .max_total = config->max_total ? config->max_total : default_max_total(config)};
    core->next_link = PLW_FIRST_OWN_LINK;
    plw_arena_init(&core->scratch);
    plw_arena_init(&core->outputs.arena);
    plw_arena_init(&core->events.arena);
    /* The size of what arrives is bounded before it gets here. */
    core->scratch.max_size = SIZE_MAX / 4;
    return core;
}

void plw_machine_free(plw_machine *machine) {
    if (!machine)
        return;
    machine->behaviour->destroy(machine);
    plw_arena_free(&machine->scratch);
    plw_arena_free(&machine->outputs.arena);
    plw_arena_free(&machine->events.arena);
    free(machine);
}

void plw_core_use_driver_limits(plw_machine *core) {
    core->scratch.max_depth = core->config.max_depth + PLW_DRIVER_WRAPPING;
}

void plw_core_use_wire_limits(plw_machine *core) {
    core->scratch.max_depth = core->config.max_depth;
}

void plw_core_enter(plw_machine *core, plw_ms now) {
    core->now = now > core->now ? now : core->now;
    plw_core_use_wire_limits(core);
    plw_timers_fire(&core->timers, core->now);
}

plw_status plw_core_leave(plw_machine *core) {
    plw_timers_fire(&core->timers, core->now);
    plw_arena_reset(&core->scratch);
    return core->exhausted ? PLW_ERR_MEMORY : PLW_OK;
}

plw_status plw_core_leave_with(plw_machine *core, plw_status status) {
    return plw_core_leave(core) == PLW_OK ? status : PLW_ERR_MEMORY;
}

/* A request may fall due just as its link closes. The machine takes it for failed, so if the owner
 * sent it on a new connection, nobody would hear the response. */
static void withdraw_requests(plw_queue *outputs, plw_link closed) {
    for (queued **holder = &outputs->first; *holder;) {
        const plw_output *output = &(*holder)->as.output;
        if (output->kind == PLW_OUTPUT_REQUEST && output->link == closed) {
            *holder = (*holder)->next;
        } else {
            outputs->last = *holder;
            holder = &(*holder)->next;
        }
    }
}

static void refuse_request(plw_machine *machine, plw_link link) {
    plw_core_output(machine, (plw_output){.kind = PLW_OUTPUT_RESPOND,
                                          .link = link,
                                          .code = 404,
                                          .content_type = "text/plain",
                                          .data = PLW_STR("")});
}

plw_status plw_machine_receive(plw_machine *machine, const plw_input *input, plw_ms now) {
    plw_core_enter(machine, now);
    if (input->kind == PLW_INPUT_CLOSED && input->link >= PLW_FIRST_OWN_LINK)
        withdraw_requests(&machine->outputs, input->link);
    if (plw_core_is_request(input) && machine->behaviour->http == PLW_NO_HTTP)
        refuse_request(machine, input->link);
    else
        machine->behaviour->receive(machine, input);
    return plw_core_leave(machine);
}

plw_status plw_machine_advance(plw_machine *machine, plw_ms now) {
    plw_core_enter(machine, now);
    return plw_core_leave(machine);
}

plw_status plw_machine_stop(plw_machine *machine, plw_ms now) {
    plw_core_enter(machine, now);
    if (!machine->stopped) {
        machine->stopped = true;
        machine->behaviour->stop(machine);
    }
    return plw_core_leave(machine);
}

plw_ms plw_machine_deadline(const plw_machine *machine) {
    return machine->timers.earliest ? machine->timers.earliest->deadline : PLW_NEVER;
}

const plw_config *plw_machine_config(const plw_machine *machine) {
    return &machine->config;
}

void *plw_core_check(plw_machine *core, void *memory) {
    core->exhausted |= !memory;
    return memory;
}

bool plw_core_has_room(const plw_machine *core, size_t more, size_t own) {
    size_t limit = core->config.max_total;
    return own <= PLW_OWN_SHARE || (more <= limit && core->held <= limit - more);
}

plw_ms plw_core_scaled(const plw_machine *core, plw_ms duration) {
    double scaled = (double)duration / core->config.time_scale;
    return scaled < 1 ? 1 : scaled > INT32_MAX ? INT32_MAX : (plw_ms)scaled;
}

void plw_core_after(plw_machine *core, plw_timer *timer, plw_ms duration) {
    plw_timer_set(&core->timers, timer, core->now + duration);
}

plw_str plw_core_format(plw_machine *core, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    plw_str text = plw_arena_format(&core->scratch, pattern, arguments);
    va_end(arguments);
    return plw_core_check(core, (char *)text.data) ? text : PLW_STR("");
}

plw_str plw_core_join(plw_machine *core, plw_str first, plw_str second) {
    char *text = plw_core_check(core, plw_arena_alloc(&core->scratch, first.size + second.size));
    if (!text)
        return PLW_STR("");
    memcpy(text, first.data, first.size);
    if (second.size)
        memcpy(text + first.size, second.data, second.size);
    return (plw_str){text, first.size + second.size};
}

plw_str plw_core_describe(plw_machine *core, const char *what, const plw_error *err) {
    return plw_core_format(core, "%s%s%s: %s", what, err->pointer[0] ? " at " : "", err->pointer,
                           err->reason);
}

/* Replaces *text by a copy that lives in the queue. */
static queued *enqueue(plw_machine *core, plw_queue *queue, plw_str *text) {
    queued *added = plw_core_check(core, plw_arena_alloc(&queue->arena, sizeof *added));
    text->data = plw_core_check(core, plw_arena_copy(&queue->arena, *text));
    if (!added || !text->data)
        return NULL;
    added->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = added;
    return queue->last = added;
}

static const queued *dequeue(plw_queue *queue) {
    const queued *first = queue->first;
    if (first)
        queue->first = first->next;
    else
        plw_arena_reset(&queue->arena);
    return first;
}

static bool keep(plw_machine *core, plw_str *text) {
    text->data =
        text->size ? plw_core_check(core, plw_arena_copy(&core->outputs.arena, *text)) : "";
    return text->data;
}

void plw_core_output(plw_machine *core, plw_output output) {
    queued *added = enqueue(core, &core->outputs, &output.data);
    if (added && keep(core, &output.headers) && keep(core, &output.target))
        added->as.output = output;
    else if (added)
        added->as.output = (plw_output){.kind = PLW_OUTPUT_CLOSE};
}

static void blank_out(plw_str text, char character) {
    const char *end = text.data + text.size;
    for (char *at = (char *)text.data; (at = memchr(at, character, (size_t)(end - at)));)
        *at = ' ';
}

static void add_event(plw_machine *core, plw_event_kind kind, plw_str text, uint64_t task) {
    queued *added = enqueue(core, &core->events, &text);
    if (!added)
        return;
    /* Free-form values keep their white space, and a line cannot hold all of that. */
    blank_out(text, '\n');
    blank_out(text, '\r');
    added->as.event = (plw_event){kind, text, task};
}

void plw_core_event(plw_machine *core, plw_event_kind kind, plw_str text) {
    add_event(core, kind, text, 0);
}

void plw_core_report(plw_machine *core, plw_status encoded, const plw_str *line) {
    if (encoded == PLW_OK)
        plw_core_event(core, PLW_EVENT_REPORT, *line);
    else
        core->exhausted = true;
}

void plw_core_task(plw_machine *core, uint64_t task, plw_str text) {
    add_event(core, PLW_EVENT_TASK, text, task);
}

bool plw_machine_next_output(plw_machine *machine, plw_output *output) {
    const queued *next = dequeue(&machine->outputs);
    if (next)
        *output = next->as.output;
    return next;
}

bool plw_machine_next_event(plw_machine *machine, plw_event *event) {
    const queued *next = dequeue(&machine->events);
    if (next)
        *event = next->as.event;
    return next;
}
