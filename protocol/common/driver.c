#include "common/driver.h"

#include "driver_v1.h"

#include "plugwire/internal/map.h"

#include <inttypes.h>
#include <stdlib.h>
#include <utlist.h>

/* More levels than any line puts around a message. */
#define WRAPPING 4

/* An action that waits for the end of its request. */
typedef struct waiting {
    struct waiting *prev;
    struct waiting *next;
    uint64_t request;
    size_t size;
    char id[];
} waiting;

typedef struct driver {
    plw_layer layer;
    const plw_dialect *dialect;
    plw_arena arena;      /* Of the orders. */
    unsigned open_orders; /* An owner's action may lead to another. */
    waiting *all;
    plw_map by_request;
} driver;

static driver *driver_of(const plw_machine *machine) {
    return (driver *)machine->layer;
}

const plw_dialect *plw_driver_dialect(const plw_machine *machine) {
    return machine->layer ? driver_of(machine)->dialect : NULL;
}

const char *plw_machine_action_name(const plw_machine *machine, size_t index) {
    const plw_action *action = machine->layer ? driver_of(machine)->dialect->actions : NULL;
    for (; action && action->name && index > 0; index--)
        action++;
    return action ? action->name : NULL;
}

const char *plw_machine_event_name(const plw_machine *machine, size_t index) {
    const char *const *name = machine->layer ? driver_of(machine)->dialect->events : NULL;
    for (; name && *name && index > 0; index--)
        name++;
    return name ? *name : NULL;
}

void plw_driver_init_arena(plw_arena *arena, const plw_machine *machine) {
    plw_arena_init(arena);
    arena->max_size = machine->scratch.max_size;
    arena->max_depth = machine->config.max_depth + WRAPPING;
}

plw_str plw_driver_format(plw_arena *arena, const char *pattern, ...) {
    va_list arguments;
    va_start(arguments, pattern);
    plw_str text = plw_arena_format(arena, pattern, arguments);
    va_end(arguments);
    return text.data ? text : PLW_STR("");
}

bool plw_telling_has(plw_telling *out, plw_status status) {
    out->has_failed |= status != PLW_OK;
    return !out->has_failed;
}

bool plw_telling_is_awaited(const plw_telling *out, uint64_t request) {
    return plw_map_get(&driver_of(out->machine)->by_request, PLW_KEY_OF(request));
}

void plw_tell(plw_telling *out, plw_event_kind kind, uint64_t number, plw_status encoded) {
    if (plw_telling_has(out, encoded))
        out->lines[out->count++] = (plw_line){kind, number, out->text, false};
}

void plw_tell_task(plw_telling *out, uint64_t number, plw_str text) {
    out->text = (plw_str){plw_arena_copy(out->arena, text), text.size};
    plw_tell(out, PLW_EVENT_TASK, number, out->text.data ? PLW_OK : PLW_ERR_MEMORY);
}

void plw_tell_version(plw_telling *out, plw_version agreed) {
    PLW_REPORT(out, driver_v1_version_agreed,
               .version = plw_driver_format(out->arena, "%" PRIu32 ".%" PRIu32, agreed.major,
                                            agreed.minor));
}

static void answer(plw_machine *core, plw_raw id, plw_line line, const void *typed) {
    driver_v1_answer whole = {.id = id, .ok = !line.is_refusal, .has_error = line.is_refusal};
    driver_v1_details details = {0};
    plw_event event = {PLW_EVENT_ANSWER, .typed = typed};
    core->scratch.max_depth += WRAPPING;
    if (line.is_refusal)
        whole.error = line.text;
    else if (line.text.size)
        core->exhausted |=
            driver_v1_details_decode(&details, line.text, &core->scratch, NULL) != PLW_OK;
    whole.extra = details.extra;
    if (driver_v1_answer_encode(&event.text, &whole, &core->scratch, NULL) == PLW_OK)
        plw_queue_deliver(core, event);
    else
        core->exhausted = true;
    core->scratch.max_depth -= WRAPPING;
}

static void stop_waiting(driver *self, waiting *over) {
    plw_map_remove(&self->by_request, PLW_KEY_OF(over->request));
    DL_DELETE(self->all, over);
    free(over);
}

static void tell(plw_machine *core, const void *typed) {
    driver *self = driver_of(core);
    plw_telling out = {.arena = &core->scratch, .machine = core};
    core->scratch.max_depth += WRAPPING;
    self->dialect->tell(&out, typed);
    core->scratch.max_depth -= WRAPPING;
    core->exhausted |= out.has_failed;
    for (const plw_line *line = out.lines; line < out.lines + out.count; line++) {
        waiting *asker = line->kind == PLW_EVENT_ANSWER
                             ? plw_map_get(&self->by_request, PLW_KEY_OF(line->number))
                             : NULL;
        const void *once = line == out.lines ? typed : NULL;
        if (asker) {
            answer(core, (plw_raw){asker->id, asker->size}, *line, once);
            stop_waiting(self, asker);
        } else if (line->kind != PLW_EVENT_ANSWER) {
            plw_queue_deliver(core, (plw_event){line->kind, line->text, line->number, once});
        }
    }
}

static void translate(plw_machine *core) {
    const plw_dialect *dialect = driver_of(core)->dialect;
    for (plw_event event; plw_queue_take_fresh(core, &event);) {
        if (!event.typed)
            plw_queue_deliver(core, event);
        else
            tell(core, event.typed);
        if (event.typed && dialect->react)
            dialect->react(core, event.typed, &core->scratch);
    }
}

static void destroy(plw_machine *core) {
    driver *self = driver_of(core);
    while (self->all)
        stop_waiting(self, self->all);
    plw_map_free(&self->by_request);
    plw_arena_free(&self->arena);
    free(self);
}

plw_machine *plw_driver_attach(void *handle, const plw_dialect *dialect) {
    plw_machine *machine = handle;
    driver *self = machine ? malloc(sizeof *self) : NULL;
    if (!self) {
        plw_machine_free(machine);
        return NULL;
    }
    *self = (driver){.layer = {translate, destroy}, .dialect = dialect};
    plw_driver_init_arena(&self->arena, machine);
    machine->layer = &self->layer;
    return machine;
}

static void await(plw_machine *core, uint64_t request, plw_raw id) {
    driver *self = driver_of(core);
    waiting *added = plw_core_check(core, malloc(sizeof *added + id.size));
    if (!added)
        return;
    *added = (waiting){.request = request, .size = id.size};
    memcpy(added->id, id.data, id.size);
    DL_APPEND(self->all, added);
    core->exhausted |= !plw_map_put(&self->by_request, PLW_KEY_OF(added->request), added);
}

/* What the action has caused is told before its answer. */
static void answer_now(plw_machine *core, plw_raw id, plw_str text, bool is_refusal) {
    translate(core);
    answer(core, id, (plw_line){.text = text, .is_refusal = is_refusal}, NULL);
}

static const plw_action *find(const plw_action *action, plw_str name) {
    while (action && action->name && !plw_str_equal(name, plw_str_from(action->name)))
        action++;
    return action && action->name ? action : NULL;
}

plw_status plw_driver_act(plw_machine *machine, const plw_action *actions, void *owner,
                          plw_str line, plw_ms now) {
    driver *self = driver_of(machine);
    driver_v1_action wanted;
    plw_error err;
    if (!self)
        return PLW_ERR_STATE;
    plw_order order = {machine, owner, line, now, &self->arena, .err = &err};
    bool is_action = driver_v1_action_decode(&wanted, line, order.arena, &err) == PLW_OK;
    const plw_action *owners = is_action ? find(actions, wanted.action) : NULL;
    const plw_action *found =
        owners || !is_action ? owners : find(self->dialect->actions, wanted.action);
    self->open_orders++;
    /* The owner's action may drain the machine, so it runs outside a call. */
    plw_status status = owners ? owners->run(&order) : PLW_OK;
    plw_core_enter(machine, now);
    order.owner = machine;
    if (found && !owners)
        status = found->run(&order);

    if (!is_action)
        answer_now(machine, PLW_STR("null"), plw_core_describe(machine, "not an action", &err),
                   true);
    else if (!found)
        answer_now(machine, wanted.id,
                   plw_core_join(machine, PLW_STR("there is no such action: "), wanted.action),
                   true);
    else if (status != PLW_OK)
        answer_now(machine, wanted.id, plw_core_describe(machine, found->name, &err), true);
    else if (order.request)
        await(machine, order.request, wanted.id);
    else
        answer_now(machine, wanted.id, order.details, false);
    if (--self->open_orders == 0)
        plw_arena_reset(&self->arena);
    return plw_core_leave(machine);
}

plw_status plw_machine_act(plw_machine *machine, plw_str line, plw_ms now) {
    return plw_driver_act(machine, NULL, NULL, line, now);
}

plw_status plw_driver_refuse(plw_machine *machine, const char *reason, plw_ms now) {
    if (!machine->layer)
        return PLW_ERR_STATE;
    plw_core_enter(machine, now);
    answer_now(machine, PLW_STR("null"), plw_str_from(reason), true);
    return plw_core_leave(machine);
}
