/* An extension's way from an activation event to the end of its process. */
#include "roo/host.h"

#include <stdio.h>
#include <string.h>

static const plw_str *find_event(roo_v1_activation_events events, plw_str wanted) {
    for (size_t i = 0; i < events.count; i++)
        if (plw_str_equal(events.items[i], wanted))
            return &events.items[i];
    return NULL;
}

static const plw_str *listens_for(const roo_extension *extension, plw_str event) {
    static const plw_str startup = PLW_STR_INIT("onStartup");
    if (extension->is_bare)
        return &startup;
    const plw_str *found = find_event(extension->manifest.activationEvents, event);
    for (size_t i = 0; !found && i < extension->manifest.contributes.errorDetectors.count; i++) {
        const roo_v1_detector *detector = &extension->manifest.contributes.errorDetectors.items[i];
        if (plw_roo_is_wanted(extension, detector))
            found = find_event(detector->activationEvents, event);
    }
    return found;
}

static void offer(roo_extension *extension, plw_str event) {
    bool is_leaving = extension->state == EXTENSION_DEACTIVATING;
    if ((extension->state != EXTENSION_IDLE && !is_leaving) || !plw_roo_is_wanted(extension, NULL))
        return;
    const plw_str *cause = listens_for(extension, event);
    if (cause && is_leaving && !extension->next_cause.size)
        extension->next_cause = *cause;
    if (!cause || is_leaving)
        return;
    extension->state = EXTENSION_STARTING;
    extension->cause = *cause;
    extension->task = extension->host->core.next_link++;
    extension->calls = extension->refusals = extension->bytes = extension->cpu = (allowance){0};
    extension->lines = (allowance){0};
    extension->has_lost_lines = false;
    extension->cpu_seen = 0;
    plw_rpc_open(&extension->peer, extension->task);
    EMIT(extension, PLW_ROO_HOST_START_PROCESS,
         .as.process = {extension->task, extension->index, false});
}

void plw_roo_fire(roo_host *host, const char *kind, plw_str value) {
    plw_str event = plw_core_join(&host->core, plw_str_from(kind), value);
    for (roo_extension *each = host->extensions; each; each = each->next)
        offer(each, event);
}

/* Cuts it between two characters. */
static void keep_fault(roo_extension *extension, plw_str message) {
    size_t size =
        message.size < sizeof extension->fault ? message.size : sizeof extension->fault - 1;
    while (!plw_utf8_valid((plw_str){message.data, size}))
        size--;
    memcpy(extension->fault, message.data, size);
    extension->fault[size] = '\0';
}

void plw_roo_halt(roo_extension *extension, plw_roo_stop_reason reason, plw_str message) {
    roo_host *host = extension->host;
    plw_link task = extension->task;
    if (!task)
        return;
    bool is_orderly = reason == PLW_ROO_STOP_DEACTIVATED;
    /* One that has closed its output may still have something to say on standard error. */
    bool at_once =
        !is_orderly && reason != PLW_ROO_STOP_CRASHED && reason != PLW_ROO_STOP_UNSTARTABLE;
    plw_str next_cause = extension->next_cause;
    extension->next_cause = (plw_str){0};
    extension->task = 0;
    extension->state = is_orderly ? EXTENSION_IDLE : EXTENSION_STOPPED;
    keep_fault(extension, message);
    memset(extension->registered, 0,
           extension->manifest.contributes.errorDetectors.count * sizeof(bool));
    EMIT(extension, PLW_ROO_HOST_STOPPED,
         .as.stopped = {reason, plw_core_copy(&host->core, plw_str_from(extension->fault))});
    EMIT(extension, PLW_ROO_HOST_STOP_PROCESS, .as.process = {task, extension->index, at_once});
    plw_rpc_close(&extension->peer);
    if (next_cause.size)
        offer(extension, next_cause);
    plw_roo_release_waiters(extension);
}

void plw_roo_halt_for(roo_extension *extension, const char *method, const rpc_outcome *outcome) {
    plw_machine *core = &extension->host->core;
    if (outcome->ending == PLW_RPC_GONE && extension->state == EXTENSION_DEACTIVATING)
        plw_roo_halt(extension, PLW_ROO_STOP_DEACTIVATED, PLW_STR("it was deactivated"));
    else if (outcome->ending == PLW_RPC_GONE)
        plw_roo_halt(extension, PLW_ROO_STOP_CRASHED, PLW_STR("its process has ended"));
    else
        plw_roo_halt(extension,
                     outcome->ending == PLW_RPC_TIMEOUT   ? PLW_ROO_STOP_TIMEOUT
                     : outcome->ending == PLW_RPC_INVALID ? PLW_ROO_STOP_INVALID
                                                          : PLW_ROO_STOP_UNSTARTABLE,
                     plw_core_join(core, plw_core_format(core, "%s: ", method), outcome->message));
}

static void halt_unsent(roo_extension *extension, const char *method, const plw_error *err) {
    plw_roo_halt(extension, PLW_ROO_STOP_UNSTARTABLE,
                 plw_core_describe(&extension->host->core, method, err));
}

static void on_activated(rpc_peer *peer, rpc_outcome *outcome) {
    roo_extension *extension = (roo_extension *)peer;
    roo_v1_activate_reply reply;
    if (extension->state != EXTENSION_STARTING)
        return;
    RPC_CHECK(peer, outcome, roo_v1_activate_reply, &reply);
    if (outcome->ending != PLW_RPC_RESULT) {
        plw_roo_halt_for(extension, "activate", outcome);
        return;
    }
    extension->state = EXTENSION_ACTIVE;
    EMIT(extension, PLW_ROO_HOST_ACTIVATED, .as.activated = extension->cause);
    plw_roo_release_waiters(extension);
}

static plw_status read_greeting(roo_extension *extension, plw_str text, plw_error *err) {
    plw_arena *scratch = &extension->host->core.scratch;
    roo_v1_initialize_reply reply;
    plw_raw manifest;
    if (roo_v1_initialize_reply_decode(&reply, text, scratch, err) != PLW_OK)
        return err->code;
    if (!extension->is_bare || !reply.result.has_manifest)
        return PLW_OK;
    roo_v1_configuration members = {reply.result.manifest.extra};
    if (roo_v1_configuration_encode(&manifest, &members, scratch, err) != PLW_OK)
        return err->code;
    return plw_roo_take_manifest(extension, manifest, err);
}

static void on_initialized(rpc_peer *peer, rpc_outcome *outcome) {
    roo_extension *extension = (roo_extension *)peer;
    rpc_request request = {"activate", .timeout = ROO_V1_START_TIMEOUT_MS,
                           .on_outcome = on_activated};
    plw_error err;
    if (outcome->ending == PLW_RPC_RESULT &&
        read_greeting(extension, outcome->text, &err) != PLW_OK)
        plw_rpc_invalidate(peer->core, outcome, &err);
    if (outcome->ending != PLW_RPC_RESULT) {
        plw_roo_halt_for(extension, "initialize", outcome);
        return;
    }
    if (extension->is_misinformed)
        plw_roo_send_configuration(extension);
    if (roo_v1_activate_params_encode(&request.params,
                                      &(roo_v1_activate_params){.event = extension->cause},
                                      &peer->core->scratch, &err) != PLW_OK ||
        plw_rpc_call(peer, &request, &err) != PLW_OK)
        halt_unsent(extension, "activate", &err);
}

void plw_roo_initialize(roo_extension *extension) {
    plw_str names[PLW_ROO_PERMISSION_COUNT];
    roo_v1_initialize_params params = {
        .protocolVersion = plw_str_from(plw_roo_services.version),
        .extensionId = extension->name,
        .extensionPath = extension->folder,
        .permissions = {names, plw_roo_name_permissions(names, extension->granted)},
        .configuration = plw_roo_configuration(extension)};
    rpc_request request = {.timeout = ROO_V1_START_TIMEOUT_MS, .on_outcome = on_initialized};
    plw_error err;
    extension->is_misinformed = false;
    if (roo_v1_initialize_params_encode(&request.params, &params, &extension->host->core.scratch,
                                        &err) != PLW_OK ||
        plw_rpc_initialize(&extension->peer, &request, &err) != PLW_OK)
        halt_unsent(extension, "initialize", &err);
}

static void dismiss(roo_extension *extension) {
    plw_roo_halt(extension, PLW_ROO_STOP_DEACTIVATED, PLW_STR("it was deactivated"));
}

static void on_deactivated(rpc_peer *peer, rpc_outcome *outcome) {
    roo_extension *extension = (roo_extension *)peer;
    if (extension->state != EXTENSION_DEACTIVATING)
        return;
    if (outcome->ending == PLW_RPC_TIMEOUT)
        plw_roo_halt_for(extension, "deactivate", outcome);
    else
        dismiss(extension);
}

void plw_roo_reconsider(roo_extension *extension) {
    rpc_request request = {"deactivate", PLW_STR("{}"), ROO_V1_DEACTIVATE_TIMEOUT_MS,
                           .on_outcome = on_deactivated};
    plw_error err;
    if (plw_roo_is_wanted(extension, NULL)) {
        if (extension->host->has_started)
            offer(extension, PLW_STR("onStartup"));
    } else if (extension->state == EXTENSION_STARTING || extension->state == EXTENSION_ACTIVE) {
        extension->state = EXTENSION_DEACTIVATING;
        if (plw_rpc_call(&extension->peer, &request, &err) != PLW_OK)
            dismiss(extension);
    }
}

static plw_status set_enabled(roo_host *host, plw_str name, bool enabled, plw_error *err) {
    roo_extension *extension = plw_roo_named(host, name, err);
    if (!extension)
        return err->code;
    extension->enabled = enabled;
    if (enabled && extension->state == EXTENSION_STOPPED)
        extension->state = EXTENSION_IDLE;
    plw_roo_reconsider(extension);
    return PLW_OK;
}

plw_status plw_roo_host_set_enabled(roo_host *self, plw_str extension, bool enabled, plw_ms now,
                                    plw_error *err) {
    return PLW_CALL(&self->core, set_enabled(self, extension, enabled, err));
}
