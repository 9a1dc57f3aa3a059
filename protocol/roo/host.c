/* The host's life, its extensions, and what its owner says about their processes. */
#include "roo/host.h"

#include "plugwire/path.h"

#include <string.h>

static const char bare_manifest[] =
    "{\"name\":\"plugin\",\"version\":\"0.0.0\",\"publisher\":\"unknown\",\"command\":[\"\"],"
    "\"engines\":{\"rooCode\":\"*\"}}";

PLW_DEFINE_ROLE(plw_roo_host, PLW_ROO_HOST_LOG)

roo_extension *plw_roo_named(const roo_host *host, plw_str name, plw_error *err) {
    roo_extension *each = host->extensions;
    while (each && !plw_str_equal(each->name, name))
        each = each->next;
    if (!each)
        plw_core_fault(err, PLW_ERR_VALUE, "/extension", "there is no such extension");
    return each;
}

static roo_extension *running_as(const roo_host *host, uint64_t task) {
    roo_extension *found;
    LL_SEARCH_SCALAR(host->extensions, found, task, task);
    return task ? found : NULL;
}

bool plw_roo_is_own_id(const roo_extension *extension, plw_str id) {
    return plw_str_equal(id, extension->name) || plw_str_equal(id, extension->manifest.name);
}

bool plw_roo_lists(const plw_str *items, size_t count, plw_str wanted) {
    for (size_t i = 0; i < count; i++)
        if (plw_str_equal(items[i], wanted))
            return true;
    return false;
}

static void on_status(rpc_peer *peer, rpc_outcome *outcome) {
    roo_v1_status_reply reply = {0};
    const uint64_t *request = (const void *)outcome->context.data;
    RPC_CHECK(peer, outcome, roo_v1_status_reply, &reply);
    EMIT((roo_extension *)peer, PLW_ROO_HOST_STATUS,
         .as.status = {plw_rpc_outcome_of(peer->core, *request, outcome), reply.result});
}

static plw_status ask_status(roo_host *host, plw_str name, const roo_v1_nothing *params,
                             plw_ms timeout, uint64_t *request, plw_error *err) {
    roo_extension *extension = plw_roo_named(host, name, err);
    uint64_t number = host->core.last_request + 1;
    rpc_request call = {"status", PLW_STR("{}"), timeout ? timeout : host->options.detect_timeout,
                        on_status, PLW_KEY_OF(number)};
    if (!extension ||
        (params &&
         roo_v1_nothing_encode(&call.params, params, &host->core.scratch, err) != PLW_OK) ||
        plw_rpc_call(&extension->peer, &call, err) != PLW_OK)
        return err->code;
    plw_core_number(&host->core, request);
    return PLW_OK;
}

plw_status plw_roo_host_submit_status(roo_host *self, plw_str extension,
                                      const roo_v1_nothing *params, plw_ms timeout, plw_ms now,
                                      uint64_t *request, plw_error *err) {
    return PLW_CALL(&self->core, ask_status(self, extension, params, timeout, request, err));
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

static void on_drained(void *self) {
    roo_host *host = self;
    free_analyses(host->dropped);
    host->dropped = NULL;
}

static void destroy(void *self) {
    roo_host *host = self;
    for (roo_extension *each = host->extensions, *next; each; each = next) {
        next = each->next;
        free_extension(each);
    }
    free_analyses(host->analyses);
    free_analyses(host->problems);
    free_analyses(host->dropped);
    plw_arena_free(&host->settings_arena);
    plw_arena_free(&host->context_arena);
}

roo_host *plw_roo_host_create(const plw_config *config, const plw_roo_host_options *options,
                              plw_error *err) {
    static const plw_behaviour behaviour = {"plw_roo_host", receive,     stop,
                                            destroy,        PLW_NO_HTTP, on_drained};
    if (!options || !options->workspace || !options->system) {
        plw_error_set(err, PLW_ERR_MISSING, "the options need a workspace and a system");
        return NULL;
    }
    roo_host *host = plw_core_new(sizeof *host, &behaviour, config, PLW_DEFAULT_MAX_SIZE, err);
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
    plw_status status = plw_path_normalize(&context.workspaceRoot, plw_str_from(options->workspace),
                                           PLW_PATH_POSIX, &host->core.scratch);
    return plw_core_made(&host->core,
                         status == PLW_OK ? plw_roo_set_context(host, &context, err)
                                          : plw_core_fault(err, status, "/workspace",
                                                           "expected an absolute path in UTF-8"),
                         err);
}

plw_status plw_roo_take_manifest(roo_extension *extension, plw_raw text, plw_error *err) {
    roo_v1_manifest manifest;
    if (plw_roo_manifest_read(&manifest, text, &extension->arena, err) != PLW_OK ||
        plw_roo_manifest_check_engine(&manifest, err) != PLW_OK)
        return err->code;
    size_t size = (manifest.contributes.errorDetectors.count + 1) * sizeof(bool);
    bool *registered = plw_arena_alloc(&extension->arena, size);
    if (!registered)
        return plw_core_no_memory(err);
    extension->registered = memset(registered, 0, size);
    extension->manifest = manifest;
    return PLW_OK;
}

static plw_status describe(roo_extension *added, const plw_roo_extension *given, plw_error *err) {
    added->is_bare = !given->manifest.size;
    if (plw_roo_take_manifest(added, added->is_bare ? plw_str_from(bare_manifest) : given->manifest,
                              err) != PLW_OK)
        return err->code;
    if (plw_roo_named(added->host, added->manifest.name, NULL))
        return plw_core_fault(err, PLW_ERR_VALUE, "/name", "another extension has this name");
    added->name = added->manifest.name;
    added->folder = plw_str_from(given->folder ? given->folder : "");
    if (!plw_utf8_valid(added->folder))
        return plw_core_fault(err, PLW_ERR_VALUE, "",
                              "the path of the extension's folder is not UTF-8");
    added->folder.data = plw_arena_copy(&added->arena, added->folder);
    added->granted = given->granted & plw_roo_requested(&added->manifest);
    added->enabled = given->enabled;
    return added->folder.data ? PLW_OK : plw_core_no_memory(err);
}

plw_status plw_roo_host_add_extension(roo_host *self, const plw_roo_extension *extension,
                                      plw_error *err) {
    err = err ? err : &self->core.unwanted;
    roo_extension *added = calloc(1, sizeof *added);
    if (!added)
        return plw_core_no_memory(err);
    plw_rpc_init(&added->peer, &self->core, &plw_roo_services, true);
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

plw_str plw_roo_host_extension_name(const roo_host *self, size_t index) {
    const roo_extension *found;
    LL_SEARCH_SCALAR(self->extensions, found, index, index);
    return found ? found->name : PLW_STR("");
}

plw_status plw_roo_host_report_failure(roo_host *self, uint64_t task, const char *reason,
                                       plw_ms now) {
    plw_core_enter(&self->core, now);
    roo_extension *extension = running_as(self, task);
    if (extension)
        plw_roo_halt(extension, PLW_ROO_STOP_UNSTARTABLE,
                     plw_core_format(&self->core, "it cannot be started: %s", reason));
    return plw_core_leave(&self->core);
}

plw_status plw_roo_host_report_usage(roo_host *self, uint64_t task, plw_roo_usage usage,
                                     plw_ms now) {
    plw_core_enter(&self->core, now);
    roo_extension *extension = running_as(self, task);
    if (extension)
        plw_roo_check_usage(extension, usage);
    return plw_core_leave(&self->core);
}

plw_status plw_roo_host_report_line(roo_host *self, uint64_t task, plw_str line, plw_ms now) {
    plw_core_enter(&self->core, now);
    roo_extension *extension = running_as(self, task);
    if (extension && plw_roo_admit_line(extension))
        EMIT(extension, PLW_ROO_HOST_PRINTED,
             .as.logged.message =
                 plw_utf8_valid(line) ? plw_core_copy(&self->core, line) : PLW_STR("(not UTF-8)"));
    return plw_core_leave(&self->core);
}
