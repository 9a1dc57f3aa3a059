/* The editor that the reference plugin lives in: a table of commands. It has plugwire.echo, which
 * returns its arguments, and those that define_command adds. */
#include "client.h"

#include "driver_v1.h"

#include "plugwire/codehydra.h"

#include <stdlib.h>
#include <utlist.h>

typedef struct command {
    struct command *next;
    plw_arena arena; /* Holds the definition. */
    driver_v1_define_command definition;
    plw_bytes waiting; /* The calls that are held, as uint64_t. */
} command;

typedef struct editor {
    command *defined;
} editor;

/* How a run of a command ended. */
typedef struct outcome {
    plw_str error; /* Its `data` is NULL after a success. */
    plw_raw value; /* Empty if it returned nothing. */
    plw_codehydra_attachments attachments;
} outcome;

static editor *editor_of(const client *self) {
    return self->program.state;
}

static command *find(const client *self, plw_str name) {
    command *each = editor_of(self)->defined;
    while (each && !plw_str_equal(each->definition.command, name))
        each = each->next;
    return each;
}

static void finish(client *self, uint64_t call, const outcome *ended) {
    plw_loop *loop = self->program.loop;
    codehydra_v1_result result = {
        .kind = CODEHYDRA_V1_RESULT_SUCCESS,
        .as.success = {.has_data = ended->value.size > 0, .data = ended->value}};
    if (ended->error.data)
        result = (codehydra_v1_result){.kind = CODEHYDRA_V1_RESULT_FAILURE,
                                       .as.failure.error = ended->error};
    plw_loop_pump(loop, plw_codehydra_plugin_submit_result(
                            plw_codehydra_plugin_of(self->program.machine), call, &result,
                            &ended->attachments, plw_loop_now(loop), NULL));
}

static void finish_defined(client *self, uint64_t call, const command *defined) {
    finish(self, call,
           &(outcome){.error = defined->definition.throws, .value = defined->definition.returns});
}

static plw_status define(plw_order *order) {
    client *self = order->owner;
    driver_v1_define_command definition;
    plw_arena arena;
    plw_driver_init_arena(&arena, order->machine);
    if (driver_v1_define_command_decode(&definition, order->line, &arena, order->err) != PLW_OK) {
        plw_arena_free(&arena);
        return order->err->code;
    }
    command *known = find(self, definition.command);
    command *defined = known ? known : calloc(1, sizeof *defined);
    if (defined && !known)
        LL_PREPEND(editor_of(self)->defined, defined);
    if (!defined) {
        plw_arena_free(&arena);
        return plw_error_set(order->err, PLW_ERR_MEMORY, "out of memory");
    }
    plw_arena_free(&defined->arena);
    defined->arena = arena;
    defined->definition = definition;
    return PLW_OK;
}

static plw_status release(plw_order *order) {
    client *self = order->owner;
    driver_v1_release_command asked;
    if (driver_v1_release_command_decode(&asked, order->line, order->arena, order->err) != PLW_OK)
        return order->err->code;
    command *defined = find(self, asked.command);
    if (!defined)
        return plw_error_set(order->err, PLW_ERR_VALUE, "no such command has been defined");
    plw_bytes waiting = defined->waiting;
    defined->waiting = (plw_bytes){0};
    for (size_t i = 0; i < waiting.size / sizeof(uint64_t); i++)
        finish_defined(self, ((const uint64_t *)(void *)waiting.data)[i], defined);
    plw_bytes_clear(&waiting);
    return PLW_OK;
}

static bool describe_missing(plw_bytes *text, plw_str name) {
    return plw_bytes_add(text, PLW_STR("command '")) && plw_bytes_add(text, name) &&
           plw_bytes_add(text, PLW_STR("' not found"));
}

static bool hold(client *self, command *defined, uint64_t call) {
    if (defined->waiting.size / sizeof call < plw_machine_config(self->program.machine)->max_calls)
        return plw_bytes_add(&defined->waiting, (plw_str){(const char *)&call, sizeof call});
    finish(self, call, &(outcome){.error = PLW_STR("Too many runs of this command are held")});
    return true;
}

/* False when memory runs out. */
static bool run(client *self, const plw_codehydra_command *asked, plw_arena *arena) {
    command *defined = find(self, asked->request.command);
    outcome ended = {0};
    plw_bytes text = {0};
    bool ready;
    if (defined && defined->definition.held)
        return hold(self, defined, asked->call);
    if (defined) {
        finish_defined(self, asked->call, defined);
        return true;
    }
    if (plw_str_equal(asked->request.command, PLW_STR("plugwire.echo"))) {
        driver_v1_arguments args = {asked->request.args.items, asked->request.args.count};
        ready = driver_v1_arguments_encode(&ended.value, &args, arena, NULL) == PLW_OK;
        ended.attachments = asked->attachments;
    } else {
        ready = describe_missing(&text, asked->request.command);
        ended.error = plw_bytes_str(&text);
    }
    if (ready)
        finish(self, asked->call, &ended);
    plw_bytes_clear(&text);
    return ready;
}

static void on_event(void *owner, const plw_event *line) {
    client *self = owner;
    const plw_codehydra_plugin_event *event = line->typed;
    plw_arena arena;
    plw_driver_init_arena(&arena, self->program.machine);
    if (event->kind == PLW_CODEHYDRA_PLUGIN_SHUT_DOWN)
        plw_program_stop(self);
    else if (event->kind == PLW_CODEHYDRA_PLUGIN_COMMAND && !run(self, &event->as.command, &arena))
        plw_loop_pump(self->program.loop, PLW_ERR_MEMORY);
    plw_arena_free(&arena);
}

static void destroy(void *self) {
    if (!editor_of(self))
        return;
    for (command *each = editor_of(self)->defined, *next; each; each = next) {
        next = each->next;
        plw_arena_free(&each->arena);
        plw_bytes_clear(&each->waiting);
        free(each);
    }
}

static int create(client *self, plw_machine *(*make)(const plw_config *, unsigned, plw_str)) {
    static editor only;
    self->program.state = &only;
    self->program.machine = make(&self->program.arguments->config, self->port, self->workspace);
    return PLW_GO_ON;
}

static int create_v1(client *self) {
    return create(self, plw_codehydra_plugin_new);
}

static int create_v2(client *self) {
    return create(self, plw_codehydra_v2_plugin_new);
}

static const plw_action actions[] = {{"define_command", define}, {"release_command", release}, {0}};

const plugin_profile codehydra_plugin = {
    .base.name = "codehydra@1",
    .port_variable = CODEHYDRA_V1_PORT_ENV,
    .create = create_v1,
    .part = {.actions = actions, .on_event = on_event, .destroy = destroy}};

const plugin_profile codehydra_v2_plugin = {
    .base.name = "codehydra@2",
    .port_variable = CODEHYDRA_V2_PORT_ENV,
    .create = create_v2,
    .part = {.actions = actions, .on_event = on_event, .destroy = destroy}};
