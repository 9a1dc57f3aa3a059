/* The editor that the reference plugin lives in: a table of commands. It has plugwire.echo, which
 * returns its arguments, and those that define_command adds. */
#include "client.h"

#include "codehydra_v2.h"
#include "driver_v1.h"

#include "plugwire/codehydra.h"
#include "plugwire/internal/map.h"
#include "plugwire/internal/text.h"

#include <stdlib.h>
#include <utlist.h>

typedef struct command {
    struct command *next;
    plw_arena arena; /* Holds the definition. */
    driver_v1_define_command definition;
    plw_bytes waiting; /* The calls that are held, as uint64_t. */
} command;

typedef struct editor {
    plw_map commands;
    command *defined; /* The same commands, as a list. */
} editor;

/* How a run of a command ended. */
typedef struct outcome {
    plw_str error; /* Its `data` is NULL after a success. */
    plw_raw value; /* Empty if it returned nothing. */
    const plw_str *attachments;
    size_t attachment_count;
} outcome;

static editor *editor_of(const client *self) {
    return self->program.state;
}

static void finish(client *self, uint64_t call, const outcome *ended) {
    plw_loop *loop = self->program.loop;
    codehydra_v1_result result = {
        .kind = CODEHYDRA_V1_RESULT_SUCCESS,
        .as.success = {.has_data = ended->value.size > 0, .data = ended->value}};
    if (ended->error.data)
        result = (codehydra_v1_result){.kind = CODEHYDRA_V1_RESULT_FAILURE,
                                       .as.failure.error = ended->error};
    plw_loop_pump(loop, plw_codehydra_plugin_finish(self->program.machine, call, &result,
                                                    ended->attachments, ended->attachment_count,
                                                    plw_loop_now(loop)));
}

static void finish_defined(client *self, uint64_t call, const command *defined) {
    finish(self, call,
           &(outcome){.error = defined->definition.throws, .value = defined->definition.returns});
}

static void init_arena(plw_arena *arena, const client *self) {
    plw_arena_init(arena);
    arena->max_size = self->program.machine->scratch.max_size;
    arena->max_depth = plw_machine_config(self->program.machine)->max_depth + PLW_DRIVER_WRAPPING;
}

static plw_status define(void *owner, plw_raw id, plw_str line, plw_error *err) {
    client *self = owner;
    driver_v1_define_command definition;
    plw_arena arena;
    init_arena(&arena, self);
    if (driver_v1_define_command_decode(&definition, line, &arena, err) != PLW_OK) {
        plw_arena_free(&arena);
        return err->code;
    }
    command *known = plw_map_get(&editor_of(self)->commands, definition.command);
    command *defined = known ? known : calloc(1, sizeof *defined);
    if (defined && !known)
        LL_PREPEND(editor_of(self)->defined, defined);
    if (!defined || !plw_map_put(&editor_of(self)->commands, definition.command, defined)) {
        plw_arena_free(&arena);
        return plw_error_set(err, PLW_ERR_MEMORY, "out of memory");
    }
    plw_arena_free(&defined->arena);
    defined->arena = arena;
    defined->definition = definition;
    plw_core_answer(self->program.machine, id, PLW_STR(""));
    return PLW_OK;
}

static plw_status release(void *owner, plw_raw id, plw_str line, plw_error *err) {
    client *self = owner;
    driver_v1_release_command asked;
    if (driver_v1_release_command_decode(&asked, line, &self->program.machine->scratch, err) !=
        PLW_OK)
        return err->code;
    command *defined = plw_map_get(&editor_of(self)->commands, asked.command);
    if (!defined)
        return plw_error_set(err, PLW_ERR_VALUE, "no such command has been defined");
    /* First, because each call into the machine resets the memory that `id` lives in. */
    plw_core_answer(self->program.machine, id, PLW_STR(""));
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
        return plw_bytes_add(&defined->waiting, PLW_KEY_OF(call));
    finish(self, call, &(outcome){.error = PLW_STR("Too many runs of this command are held")});
    return true;
}

/* False when memory runs out. */
static bool run(client *self, const driver_v1_command *asked, plw_arena *arena) {
    command *defined = plw_map_get(&editor_of(self)->commands, asked->command);
    outcome ended = {0};
    plw_bytes text = {0};
    bool ready;
    if (defined && defined->definition.held)
        return hold(self, defined, asked->call);
    if (defined) {
        finish_defined(self, asked->call, defined);
        return true;
    }
    if (plw_str_equal(asked->command, PLW_STR("plugwire.echo"))) {
        ready = driver_v1_arguments_encode(&ended.value, &asked->args, arena, NULL) == PLW_OK;
        ended.attachments = asked->attachments.items;
        ended.attachment_count = asked->attachments.count;
    } else {
        ready = describe_missing(&text, asked->command);
        ended.error = plw_bytes_str(&text);
    }
    if (ready)
        finish(self, asked->call, &ended);
    plw_bytes_clear(&text);
    return ready;
}

static void take_report(void *self, plw_str line) {
    driver_v1_command asked;
    plw_arena arena;
    init_arena(&arena, self);
    plw_status status = driver_v1_command_decode(&asked, line, &arena, NULL);
    if (status == PLW_ERR_MEMORY || (status == PLW_OK && !run(self, &asked, &arena)))
        plw_loop_pump(((client *)self)->program.loop, PLW_ERR_MEMORY);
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
    plw_map_free(&editor_of(self)->commands);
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

static void end_after_shutdown(void *self, uint64_t task, plw_str text) {
    (void)task;
    (void)text;
    plw_program_stop(self);
}

static const plw_action actions[] = {{"define_command", define}, {"release_command", release}, {0}};

const plugin_profile codehydra_plugin = {
    .base.name = "codehydra@1",
    .port_variable = CODEHYDRA_V1_PORT_ENV,
    .create = create_v1,
    .part = {.actions = actions, .on_report = take_report, .destroy = destroy}};

const plugin_profile codehydra_v2_plugin = {.base.name = "codehydra@2",
                                            .port_variable = CODEHYDRA_V2_PORT_ENV,
                                            .create = create_v2,
                                            .part = {.actions = actions,
                                                     .on_report = take_report,
                                                     .on_task = end_after_shutdown,
                                                     .destroy = destroy}};
