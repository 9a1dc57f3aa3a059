#include "common/core.h"

typedef struct plw_queued_event {
    struct plw_queued_event *next;
    plw_event event;
    bool has_arena;
    plw_arena arena; /* It holds this struct too. */
} queued;

static void append(plw_event_list *list, queued *added) {
    added->next = NULL;
    *(list->first ? &list->last->next : &list->first) = added;
    list->last = added;
}

static queued *take_first(plw_event_list *list) {
    queued *first = list->first;
    if (first)
        list->first = first->next;
    return first;
}

static void blank_out(plw_str text, char character) {
    const char *end = text.data + text.size;
    for (char *at = (char *)text.data; (at = memchr(at, character, (size_t)(end - at)));)
        *at = ' ';
}

static bool add(plw_machine *core, plw_event_list *list, plw_event event) {
    queued *added = plw_core_check(core, plw_arena_alloc(&core->scratch, sizeof *added));
    if (!added)
        return false;
    /* Free-form values keep their white space, and a line cannot hold all of that. */
    blank_out(event.text, '\n');
    blank_out(event.text, '\r');
    added->event = event;
    added->has_arena = false;
    append(list, added);
    return true;
}

void plw_queue_add(plw_machine *core, plw_event event) {
    if (core->layer)
        add(core, &core->events.fresh, event);
    else
        plw_queue_deliver(core, event);
}

bool plw_queue_take_fresh(plw_machine *core, plw_event *event) {
    const queued *first = take_first(&core->events.fresh);
    if (first)
        *event = first->event;
    return first;
}

void plw_queue_deliver(plw_machine *core, plw_event event) {
    core->events.has_delivered |= add(core, &core->events.delivered, event);
}

void plw_queue_end_call(plw_machine *core) {
    plw_queue *events = &core->events;
    queued *last = events->delivered.first ? events->delivered.last : events->lent;
    if (!events->has_delivered || !last) {
        plw_arena_reset(&core->scratch);
    } else {
        plw_arena empty;
        plw_arena_init(&empty);
        last->has_arena = true;
        last->arena = core->scratch;
        core->scratch = events->has_spare ? events->spare : empty;
        core->scratch.max_size = last->arena.max_size;
        core->scratch.max_depth = last->arena.max_depth;
        events->has_spare = false;
    }
    events->has_delivered = false;
}

static void lend(plw_queue *events, queued *next) {
    const queued *done = events->lent;
    events->lent = next;
    if (!done || !done->has_arena)
        return;
    if (events->has_spare)
        plw_arena_free(&events->spare);
    events->spare = done->arena;
    events->has_spare = true;
    plw_arena_reset(&events->spare);
}

bool plw_machine_next_event(plw_machine *machine, plw_event *event) {
    queued *next = take_first(&machine->events.delivered);
    lend(&machine->events, next);
    if (next)
        *event = next->event;
    else if (machine->behaviour->on_drained)
        machine->behaviour->on_drained(machine);
    return next;
}

bool plw_core_next_typed(plw_machine *core, plw_event *event) {
    while (plw_machine_next_event(core, event))
        if (event->typed || event->kind == PLW_EVENT_LOG)
            return true;
    return false;
}

void plw_queue_free(plw_machine *core) {
    plw_queue *events = &core->events;
    do
        lend(events, take_first(&events->delivered));
    while (events->lent);
    if (events->has_spare)
        plw_arena_free(&events->spare);
}
