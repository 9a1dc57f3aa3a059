/* The editor that the reference plugin lives in. It runs a command by reporting it, and nobody
 * gets a result, so a definition only decides whether a run fails or is held. */
#include "client.h"
#include "intents.h"

#include "wormhole_driver.h"

#include "plugwire/wormhole.h"

typedef struct definition {
    struct definition *next;
    plw_str command;
    bool throws;
    bool held;
} definition;

typedef struct editor {
    intents *table;
    plw_arena memory; /* Of the definitions. */
    definition *definitions;
    const definition *holding; /* The command of the running intent, if that is held. */
    uint64_t task;
} editor;

static const char *role = WORMHOLE_V1_EDITOR_ROLE;
static const char *project;
static const char *table_path;

static editor *editor_of(const client *self) {
    return self->program.state;
}

static void finish(client *self, const definition *ran) {
    plw_program *program = &self->program;
    editor_of(self)->holding = NULL;
    if (ran && ran->throws)
        plw_program_log_capped(program, "an intent's command failed; going on with the next");
    plw_loop_pump(program->loop, plw_wormhole_plugin_end_intent(
                                     plw_wormhole_plugin_of(program->machine),
                                     editor_of(self)->task, plw_loop_now(program->loop), NULL));
}

static definition *add_definition(editor *own, plw_str command) {
    definition *added = plw_arena_alloc(&own->memory, sizeof *added);
    command.data = plw_arena_copy(&own->memory, command);
    if (!added || !command.data)
        return NULL;
    *added = (definition){.next = own->definitions, .command = command};
    return own->definitions = added;
}

static definition *find(const editor *own, plw_str command) {
    definition *each = own->definitions;
    while (each && !plw_str_equal(each->command, command))
        each = each->next;
    return each;
}

static plw_status define(plw_order *order) {
    driver_v1_define_command asked;
    if (driver_v1_define_command_decode(&asked, order->line, order->arena, order->err) != PLW_OK)
        return order->err->code;
    definition *defined = find(editor_of(order->owner), asked.command);
    if (!defined && !(defined = add_definition(editor_of(order->owner), asked.command)))
        return plw_error_set(order->err, PLW_ERR_MEMORY, "out of memory");
    defined->throws = asked.has_throws;
    defined->held = asked.held;
    return PLW_OK;
}

static plw_status release(plw_order *order) {
    driver_v1_release_command asked;
    if (driver_v1_release_command_decode(&asked, order->line, order->arena, order->err) != PLW_OK)
        return order->err->code;
    const definition *released = find(editor_of(order->owner), asked.command);
    if (!released)
        return plw_error_set(order->err, PLW_ERR_VALUE, "no such command has been defined");
    if (released == editor_of(order->owner)->holding)
        finish(order->owner, released);
    return PLW_OK;
}

static plw_status open_file(client *self, const driver_v1_arguments *args, plw_arena *arena) {
    wormhole_driver_opened opened = {0};
    plw_str text;
    plw_status status =
        plw_raw_to_string(&opened.path, args->count ? args->items[0] : (plw_raw){0}, arena);
    if (status != PLW_OK && status != PLW_ERR_MEMORY) {
        plw_program_log_capped(&self->program, OPEN_COMMAND " needs a path as its first argument");
        return PLW_OK;
    }
    opened.has_line = args->count > 1 && plw_raw_to_int(&opened.line, args->items[1]) == PLW_OK;
    if (status == PLW_OK)
        status = wormhole_driver_opened_encode(&text, &opened, arena, NULL);
    if (status == PLW_OK)
        plw_program_report(&self->program, text);
    return status;
}

static plw_status run(client *self, const driver_v1_command *command, plw_arena *arena) {
    plw_str line;
    plw_status status = driver_v1_command_encode(&line, command, arena, NULL);
    if (status != PLW_OK)
        return status;
    plw_program_report(&self->program, line);
    return plw_str_equal(command->command, PLW_STR(OPEN_COMMAND))
               ? open_file(self, &command->args, arena)
               : PLW_OK;
}

static void take_intent(void *owner, const plw_event *line) {
    const plw_wormhole_intent *intent =
        &((const plw_wormhole_plugin_event *)line->typed)->as.intent;
    client *self = owner;
    editor *own = editor_of(self);
    const definition *defined = NULL;
    driver_v1_command command;
    plw_arena arena;
    plw_driver_init_arena(&arena, self->program.machine);
    own->task = intent->task;
    plw_status status = intents_translate(&command, own->table, intent->text, &arena);
    if (status == PLW_OK) {
        defined = find(own, command.command);
        status = run(self, &command, &arena);
    }
    plw_arena_free(&arena);
    if (status == PLW_ERR_UNKNOWN)
        plw_program_log_capped(&self->program, "skipped an unknown intent of %zu bytes",
                               intent->text.size);
    else if (status != PLW_OK)
        plw_loop_pump(self->program.loop, PLW_ERR_MEMORY);
    if (defined && defined->held)
        own->holding = defined;
    else
        finish(self, defined);
}

static void destroy(void *self) {
    if (!editor_of(self))
        return;
    intents_free(editor_of(self)->table);
    plw_arena_free(&editor_of(self)->memory);
}

static plw_str leaf_of(plw_str path) {
    size_t start = path.size;
    while (start > 0 && path.data[start - 1] != '/')
        start--;
    return (plw_str){path.data + start, path.size - start};
}

static int create(client *self) {
    static editor only;
    const plw_arguments *arguments = self->program.arguments;
    plw_str name = project ? plw_str_from(project) : leaf_of(self->workspace);
    if (!name.size || !plw_utf8_valid(name))
        return plw_usage_error(arguments, "the project needs a name in UTF-8; see --project");
    if (!role[0] || !plw_utf8_valid(plw_str_from(role)))
        return plw_usage_error(arguments, "--role needs a name in UTF-8");
    plw_arena_init(&only.memory);
    self->program.state = &only;
    self->program.machine =
        plw_wormhole_plugin_new(&arguments->config, self->port, name, plw_str_from(role));
    return intents_load(&only.table, table_path, arguments);
}

static const plw_flag flags[] = {
    {"--role", &role, 1}, {"--project", &project, 1}, {"--intents", &table_path, 1}, {0}};
static const plw_action actions[] = {{"define_command", define}, {"release_command", release}, {0}};
static const char *const events[] = {"command", "opened", NULL};

const plugin_profile wormhole_plugin = {
    .base = {.name = "wormhole@1",
             .help = "  --role ROLE           the role to poll with (default: editor)\n"
                     "  --project NAME        the project to poll for (default: the workspace "
                     "folder's name)\n"
                     "  --intents FILE        replace the built-in table from intents to commands\n"
                     "  The host's port is WORMHOLE_PORT, else 7117.\n",
             .flags = flags},
    .port_variable = WORMHOLE_V1_PORT_ENV,
    .default_port = WORMHOLE_V1_DEFAULT_PORT,
    .create = create,
    .part = {.actions = actions, .events = events, .on_event = take_intent, .destroy = destroy}};
