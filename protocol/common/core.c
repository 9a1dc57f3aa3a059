#include "common/core.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define DEFAULT_MAX_QUEUED ((size_t)64 << 20)
#define DEFAULT_MAX_TOTAL ((size_t)256 << 20)
#define DEFAULT_MAX_PEERS 4096
#define DEFAULT_MAX_CALLS 4096

typedef struct plw_queued_output {
    struct plw_queued_output *next;
    plw_output output;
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
                   size_t default_max_message, plw_error *err) {
    if (!config || !config->random) {
        plw_core_fault(err, PLW_ERR_MISSING, "/random",
                       "the config needs a source of random bytes");
        return NULL;
    }
    plw_machine *core = calloc(1, size);
    if (!core) {
        plw_core_no_memory(err);
        return NULL;
    }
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
    /* The size of what arrives is bounded before it gets here. */
    core->scratch.max_size = SIZE_MAX / 4;
    core->scratch.max_depth = core->config.max_depth;
    return core;
}

void *plw_core_made(plw_machine *core, plw_status status, plw_error *err) {
    if (core->exhausted)
        status = plw_core_no_memory(err);
    if (status == PLW_OK)
        return core;
    plw_machine_free(core);
    return NULL;
}

plw_status plw_core_check_port(unsigned port, plw_error *err) {
    return port >= 1 && port <= UINT16_MAX
               ? PLW_OK
               : plw_error_set(err, PLW_ERR_RANGE, "the port must be from 1 to 65535");
}

plw_status plw_core_fault(plw_error *err, plw_status code, const char *pointer,
                          const char *reason) {
    if (err) {
        plw_error_set(err, code, reason);
        snprintf(err->pointer, sizeof err->pointer, "%s", pointer);
    }
    return code;
}

plw_status plw_core_no_memory(plw_error *err) {
    return plw_error_set(err, PLW_ERR_MEMORY, "out of memory");
}

void plw_machine_free(plw_machine *machine) {
    if (!machine)
        return;
    machine->behaviour->destroy(machine);
    if (machine->layer)
        machine->layer->destroy(machine);
    plw_queue_free(machine);
    plw_arena_free(&machine->scratch);
    plw_arena_free(&machine->outputs.arena);
    free(machine);
}

void plw_core_enter(plw_machine *core, plw_ms now) {
    core->open_calls++;
    core->now = now > core->now ? now : core->now;
    plw_timers_fire(&core->timers, core->now);
}

plw_status plw_core_leave(plw_machine *core) {
    plw_timers_fire(&core->timers, core->now);
    if (core->open_calls == 1 && core->layer)
        core->layer->translate(core);
    if (--core->open_calls == 0)
        plw_queue_end_call(core);
    return core->exhausted ? PLW_ERR_MEMORY : PLW_OK;
}

plw_status plw_core_leave_with(plw_machine *core, plw_status status, plw_error *err) {
    return plw_core_leave(core) == PLW_OK ? status : plw_core_no_memory(err);
}

uint64_t plw_core_number(plw_machine *core, uint64_t *request) {
    core->last_request++;
    if (request)
        *request = core->last_request;
    return core->last_request;
}

/* A request may fall due just as its link closes. The machine takes it for failed, so if the owner
 * sent it on a new connection, nobody would hear the response. */
static void withdraw_requests(plw_outputs *outputs, plw_link closed) {
    for (queued **holder = &outputs->first; *holder;) {
        const plw_output *output = &(*holder)->output;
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

bool plw_core_succeeds(plw_machine *core, plw_status status) {
    core->exhausted |= status == PLW_ERR_MEMORY;
    return status == PLW_OK;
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
    plw_timer_set(&core->timers, timer,
                  duration < PLW_NEVER - core->now ? core->now + duration : PLW_NEVER);
}

static plw_str format_list(plw_machine *core, const char *pattern, va_list arguments) {
    plw_str text = plw_arena_format(&core->scratch, pattern, arguments);
    return plw_core_check(core, (char *)text.data) ? text : PLW_STR("");
}

plw_str plw_core_format(plw_machine *core, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    plw_str text = format_list(core, pattern, arguments);
    va_end(arguments);
    return text;
}

plw_str plw_core_join(plw_machine *core, plw_str first, plw_str second) {
    size_t size = first.size + second.size;
    char *text = plw_core_check(core, plw_arena_alloc(&core->scratch, size + 1));
    if (!text)
        return PLW_STR("");
    if (first.size)
        memcpy(text, first.data, first.size);
    if (second.size)
        memcpy(text + first.size, second.data, second.size);
    text[size] = '\0';
    return (plw_str){text, size};
}

plw_str plw_core_copy(plw_machine *core, plw_str text) {
    return plw_core_join(core, text, PLW_STR(""));
}

plw_str plw_core_describe(plw_machine *core, const char *what, const plw_error *err) {
    return plw_core_format(core, "%s%s%s: %s", what, err->pointer[0] ? " at " : "", err->pointer,
                           err->reason);
}

plw_raw plw_core_encode(plw_machine *core, const void *value, const struct plw_plan *plan) {
    plw_raw json;
    return plw_core_succeeds(core, plw_plan_encode(&json, value, &core->scratch, NULL, plan))
               ? json
               : PLW_STR("");
}

static bool keep(plw_machine *core, plw_str *text) {
    text->data =
        text->size ? plw_core_check(core, plw_arena_copy(&core->outputs.arena, *text)) : "";
    return text->data;
}

void plw_core_output(plw_machine *core, plw_output output) {
    plw_outputs *outputs = &core->outputs;
    queued *added = plw_core_check(core, plw_arena_alloc(&outputs->arena, sizeof *added));
    if (!added || !keep(core, &output.data) || !keep(core, &output.headers) ||
        !keep(core, &output.target))
        return;
    *added = (queued){.output = output};
    *(outputs->first ? &outputs->last->next : &outputs->first) = added;
    outputs->last = added;
}

void plw_core_hang_up(plw_machine *core, plw_link *link, unsigned code) {
    if (*link)
        plw_core_output(core, (plw_output){.kind = PLW_OUTPUT_CLOSE, .link = *link, .code = code});
    *link = 0;
}

bool plw_machine_next_output(plw_machine *machine, plw_output *output) {
    const queued *first = machine->outputs.first;
    if (first) {
        machine->outputs.first = first->next;
        *output = first->output;
    } else {
        plw_arena_reset(&machine->outputs.arena);
    }
    return first;
}

void plw_core_emit(plw_machine *core, const void *event, size_t size) {
    void *copy = plw_core_check(core, plw_arena_alloc(&core->scratch, size));
    /* An exhausted machine's event may lack a part. */
    if (!core->exhausted)
        plw_queue_add(
            core, (plw_event){PLW_EVENT_TYPED, PLW_STR(""), .typed = memcpy(copy, event, size)});
}

void plw_core_log(plw_machine *core, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    plw_queue_add(core, (plw_event){PLW_EVENT_LOG, .text = format_list(core, pattern, arguments)});
    va_end(arguments);
}
