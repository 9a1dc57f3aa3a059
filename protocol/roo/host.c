/* The host's public functions, and its table of actions. */
#include "roo/host.h"

#include "stdio_driver.h"

#include "plugwire/path.h"

#include <string.h>

static const char bare_manifest[] =
    "{\"name\":\"plugin\",\"version\":\"0.0.0\",\"publisher\":\"unknown\",\"command\":[\"\"],"
    "\"engines\":{\"rooCode\":\"*\"}}";

roo_extension *plw_roo_named(const roo_host *host, plw_str name) {
    roo_extension *each = host->extensions;
    while (each && !plw_str_equal(each->name, name))
        each = each->next;
    return each;
}

static roo_extension *running_as(plw_machine *core, uint64_t task) {
    roo_extension *found;
    LL_SEARCH_SCALAR(((roo_host *)core)->extensions, found, task, task);
    return task ? found : NULL;
}

bool plw_roo_is_own_id(const roo_extension *extension, plw_str id) {
    return plw_str_equal(id, extension->name) || plw_str_equal(id, extension->manifest.name);
}

void plw_roo_task(roo_host *host, uint64_t number, const roo_driver_task *task) {
    plw_str text;
    if (roo_driver_task_encode(&text, task, &host->core.scratch, NULL) == PLW_OK)
        plw_core_task(&host->core, number, text);
    else
        host->core.exhausted = true;
}

static plw_status analyze(void *owner, plw_raw id, plw_str line, plw_error *err) {
    roo_host *host = owner;
    roo_driver_analyze asked;
    if (roo_driver_analyze_decode(&asked, line, &host->core.scratch, err) != PLW_OK)
        return err->code;
    return plw_roo_analyze(host, id, asked.target, err);
}

static plw_status configure(void *owner, plw_raw id, plw_str line, plw_error *err) {
    roo_host *host = owner;
    roo_driver_configure asked;
    if (roo_driver_configure_decode(&asked, line, &host->core.scratch, err) != PLW_OK ||
        plw_roo_configure(host, asked.settings, err) != PLW_OK)
        return err->code;
    plw_core_answer(&host->core, id, ROO_NO_DATA);
    return PLW_OK;
}

static plw_status set_enabled(void *owner, plw_raw id, plw_str line, plw_error *err) {
    roo_host *host = owner;
    roo_driver_set_enabled asked;
    if (roo_driver_set_enabled_decode(&asked, line, &host->core.scratch, err) != PLW_OK)
        return err->code;
    roo_extension *extension = plw_roo_named(host, asked.extension);
    if (!extension)
        return plw_roo_fault(err, "/extension", "there is no such extension");
    plw_roo_set_enabled(extension, asked.enabled);
    plw_core_answer(&host->core, id, ROO_NO_DATA);
    return PLW_OK;
}

static void on_call_ended(rpc_peer *peer, const rpc_outcome *outcome) {
    rpc_outcome checked = *outcome;
    roo_v1_status_reply reply;
    plw_error err;
    if (checked.kind == RPC_RESULT &&
        roo_v1_status_reply_decode(&reply, checked.text, &peer->core->scratch, &err) != PLW_OK)
        plw_rpc_invalidate(peer->core, &checked, &err);
    plw_rpc_answer_action(peer->core, checked.context, &checked);
}

/* The other requests change an extension's state or carry a target, so they have their own ways. */
static plw_status call(void *owner, plw_raw id, plw_str line, plw_error *err) {
    roo_host *host = owner;
    plw_machine *core = &host->core;
    stdio_driver_call asked;
    roo_v1_nothing params;
    if (stdio_driver_call_decode(&asked, line, &core->scratch, err) != PLW_OK)
        return err->code;
    roo_extension *extension =
        asked.has_plugin ? plw_roo_named(host, asked.plugin) : host->extensions;
    rpc_request request = {"status", asked.has_params ? asked.params : PLW_STR("{}"),
                           asked.has_timeout_ms ? asked.timeout_ms : host->options.detect_timeout,
                           on_call_ended, id};
    if (!extension)
        return plw_roo_fault(err, "/plugin", "there is no such extension");
    if (!plw_str_equal(asked.method, PLW_STR("status")))
        return plw_roo_fault(err, "/method", "only status can be called by hand");
    if (roo_v1_nothing_decode(&params, request.params, &core->scratch, err) != PLW_OK)
        return err->code;
    return plw_rpc_call(&extension->peer, &request, NULL, err);
}

static void receive(void *self, const plw_input *input) {
    roo_extension *extension = running_as(self, input->link);
    if (extension && input->kind == PLW_INPUT_OPENED)
        plw_roo_initialize(extension);
    else if (extension && plw_roo_admit_bytes(extension, input->data.size))
        plw_rpc_receive(&extension->peer, input);
}

static void stop(void *self) {
    for (roo_extension *each = ((roo_host *)self)->extensions; each; each = each->next)
        plw_roo_reconsider(each);
}

static void free_extension(roo_extension *extension) {
    plw_rpc_destroy(&extension->peer);
    plw_arena_free(&extension->arena);
    free(extension);
}

static void free_analyses(roo_analysis *each) {
    for (roo_analysis *next; each; each = next) {
        next = each->next;
        plw_roo_free_analysis(each);
    }
}

static void destroy(void *self) {
    roo_host *host = self;
    for (roo_extension *each = host->extensions, *next; each; each = next) {
        next = each->next;
        free_extension(each);
    }
    free_analyses(host->analyses);
    free_analyses(host->problems);
    plw_arena_free(&host->settings_arena);
    plw_arena_free(&host->context_arena);
}

plw_machine *plw_roo_host_new(const plw_config *config, const plw_roo_host_options *options) {
    static const plw_action actions[] = {{"run_command", plw_roo_run_command},
                                         {"change_mode", plw_roo_change_mode},
                                         {"start_task", plw_roo_start_task},
                                         {"open_file", plw_roo_open_file},
                                         {"analyze", analyze},
                                         {"configure", configure},
                                         {"set_enabled", set_enabled},
                                         {"list_problems", plw_roo_list_action},
                                         {"list_queue", plw_roo_list_action},
                                         {"resolve", plw_roo_resolve_action},
                                         {"call", call},
                                         {0}};
    static const char *const events[] = {"extension_activated",
                                         "extension_stopped",
                                         "log",
                                         "message",
                                         "approved",
                                         "version_agreed",
                                         NULL};
    static const plw_behaviour behaviour = {receive, stop, destroy, actions, events, PLW_NO_HTTP};
    roo_host *host = plw_core_new(sizeof *host, &behaviour, config, PLW_DEFAULT_MAX_SIZE);
    if (!host)
        return NULL;
    plw_arena_init(&host->settings_arena);
    plw_arena_init(&host->context_arena);
    host->options = *options;
    host->options.workspace = host->options.system = NULL;
    if (!options->detect_timeout)
        host->options.detect_timeout = plw_core_scaled(&host->core, ROO_V1_DETECT_TIMEOUT_MS);
    roo_v1_task_context context = {
        .taskId = PLW_STR(""),
        .userPrompt = PLW_STR(""),
        .currentMode = PLW_STR("code"),
        .rooCodeEnvironment = {.version = PLW_STR(ROO_V1_API_VERSION),
                               .operatingSystem = plw_str_from(options->system)}};
    if (plw_path_normalize(&context.workspaceRoot, plw_str_from(options->workspace), PLW_PATH_POSIX,
                           &host->core.scratch) == PLW_OK &&
        plw_roo_set_context(host, &context, NULL) == PLW_OK)
        return &host->core;
    plw_machine_free(&host->core);
    return NULL;
}

plw_status plw_roo_take_manifest(roo_extension *extension, plw_raw text, plw_error *err) {
    roo_v1_manifest manifest;
    if (plw_roo_manifest_read(&manifest, text, &extension->arena, err) != PLW_OK ||
        plw_roo_manifest_check_engine(&manifest, err) != PLW_OK)
        return err->code;
    size_t size = (manifest.contributes.errorDetectors.count + 1) * sizeof(bool);
    bool *registered = plw_arena_alloc(&extension->arena, size);
    if (!registered)
        return plw_error_set(err, PLW_ERR_MEMORY, "out of memory");
    extension->registered = memset(registered, 0, size);
    extension->manifest = manifest;
    return PLW_OK;
}

static plw_status describe(roo_extension *added, const plw_roo_extension *given, plw_error *err) {
    added->is_bare = !given->manifest.size;
    if (plw_roo_take_manifest(added, added->is_bare ? plw_str_from(bare_manifest) : given->manifest,
                              err) != PLW_OK)
        return err->code;
    if (plw_roo_named(added->host, added->manifest.name))
        return plw_roo_fault(err, "/name", "another extension has this name");
    added->name = added->manifest.name;
    added->folder = plw_str_from(given->folder);
    if (!plw_utf8_valid(added->folder))
        return plw_roo_fault(err, "", "the folder's path is not UTF-8");
    added->folder.data = plw_arena_copy(&added->arena, added->folder);
    added->granted = given->granted & plw_roo_requested(&added->manifest);
    added->enabled = given->enabled;
    return added->folder.data ? PLW_OK : plw_error_set(err, PLW_ERR_MEMORY, "out of memory");
}

plw_status plw_roo_host_add(plw_machine *host, const plw_roo_extension *extension, plw_error *err) {
    roo_host *self = (roo_host *)host;
    plw_error unwanted;
    err = err ? err : &unwanted;
    roo_extension *added = calloc(1, sizeof *added);
    if (!added)
        return plw_error_set(err, PLW_ERR_MEMORY, "out of memory");
    plw_rpc_init(&added->peer, host, &plw_roo_services, true);
    plw_arena_init(&added->arena);
    added->host = self;
    plw_status status = describe(added, extension, err);
    if (status != PLW_OK) {
        free_extension(added);
        return status;
    }
    added->index = self->extension_count++;
    LL_APPEND(self->extensions, added);
    return PLW_OK;
}

plw_status plw_roo_host_configure(plw_machine *host, plw_raw settings, plw_ms now, plw_error *err) {
    plw_core_enter(host, now);
    return plw_core_leave_with(host, plw_roo_configure((roo_host *)host, settings, err));
}

plw_status plw_roo_host_analyze(plw_machine *host, plw_raw target, plw_ms now, plw_error *err) {
    plw_error unwanted;
    plw_core_enter(host, now);
    return plw_core_leave_with(
        host, plw_roo_analyze((roo_host *)host, ROO_NO_DATA, target, err ? err : &unwanted));
}

plw_status plw_roo_host_start(plw_machine *host, plw_ms now) {
    plw_core_enter(host, now);
    ((roo_host *)host)->has_started = true;
    plw_roo_fire((roo_host *)host, "onStartup", PLW_STR(""));
    return plw_core_leave(host);
}

plw_status plw_roo_host_enable(plw_machine *host, size_t index, bool enabled, plw_ms now) {
    roo_extension *extension;
    plw_core_enter(host, now);
    LL_SEARCH_SCALAR(((roo_host *)host)->extensions, extension, index, index);
    if (extension)
        plw_roo_set_enabled(extension, enabled);
    return plw_core_leave(host);
}

plw_status plw_roo_host_failed(plw_machine *host, uint64_t task, const char *reason, plw_ms now) {
    plw_core_enter(host, now);
    roo_extension *extension = running_as(host, task);
    if (extension)
        plw_roo_halt(extension, ROO_DRIVER_STOP_REASON_UNSTARTABLE,
                     plw_core_format(host, "it cannot be started: %s", reason));
    return plw_core_leave(host);
}

plw_status plw_roo_host_used(plw_machine *host, uint64_t task, plw_roo_usage usage, plw_ms now) {
    plw_core_enter(host, now);
    roo_extension *extension = running_as(host, task);
    if (extension)
        plw_roo_check_usage(extension, usage);
    return plw_core_leave(host);
}

plw_status plw_roo_host_printed(plw_machine *host, uint64_t task, plw_str line, plw_ms now) {
    plw_core_enter(host, now);
    roo_extension *extension = running_as(host, task);
    if (extension && plw_roo_admit_line(extension))
        ROO_REPORT(host, said, .event = ROO_DRIVER_SAID_EVENT_LOG, .extension = extension->name,
                   .level = PLW_STR("stderr"),
                   .message = plw_utf8_valid(line) ? line : PLW_STR("(not UTF-8)"));
    return plw_core_leave(host);
}
