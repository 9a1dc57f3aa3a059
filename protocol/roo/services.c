/* What an extension may ask of the host. */
#include "roo/host.h"

#include "stdio_v1.h"

static void refuse(rpc_peer *peer, rpc_ticket ticket, int code, const char *reason) {
    plw_rpc_fail(peer, ticket, code, plw_str_from(reason), ROO_NO_DATA);
}

static plw_status set_registered(rpc_peer *peer, rpc_ticket ticket, plw_str id, bool wanted) {
    roo_extension *extension = (roo_extension *)peer;
    roo_v1_manifest_contributes_errorDetectors declared =
        extension->manifest.contributes.errorDetectors;
    size_t index = 0;
    /* It counts, but is served all the same, or a talkative start would cost the detectors. */
    plw_roo_admit(extension, 0);
    if (!extension->task)
        return PLW_OK;
    while (index < declared.count && !plw_str_equal(declared.items[index].id, id))
        index++;
    if (index == declared.count) {
        refuse(peer, ticket, ROO_V1_REFUSED, "the manifest declares no such detector");
    } else if (extension->registered[index] == wanted) {
        refuse(peer, ticket, ROO_V1_REFUSED,
               wanted ? "the detector is registered already" : "the detector is not registered");
    } else {
        extension->registered[index] = wanted;
        plw_rpc_respond(peer, ticket, PLW_STR("{}"));
    }
    return PLW_OK;
}

static plw_status register_detector(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    RPC_READ(roo_v1_register_detector, asked);
    return set_registered(peer, message->ticket, asked.params.detectorId, true);
}

static plw_status unregister_detector(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    RPC_READ(roo_v1_unregister_detector, asked);
    return set_registered(peer, message->ticket, asked.params.detectorId, false);
}

static plw_status get_configuration(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    roo_extension *extension = (roo_extension *)peer;
    plw_arena *scratch = &peer->core->scratch;
    roo_v1_section_result found = {0};
    RPC_READ(roo_v1_get_configuration, asked);
    if (!plw_roo_admit(extension, message->ticket))
        return PLW_OK;
    roo_v1_configuration all = plw_roo_configuration(extension);
    if (!asked.params.section.size)
        found.has_value = roo_v1_configuration_encode(&found.value, &all, scratch, NULL) == PLW_OK;
    for (size_t i = 0; !found.has_value && i < all.extra.count; i++) {
        found.has_value = plw_str_equal(all.extra.items[i].name, asked.params.section);
        found.value = all.extra.items[i].value;
    }
    RPC_RESPOND(roo_v1_section_result, &found);
    return PLW_OK;
}

static plw_status use_secret(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    roo_extension *extension = (roo_extension *)peer;
    plw_roo_secret task = {message->ticket, .value = PLW_STR("")};
    RPC_READ(roo_v1_plugin_message, asked);
    if (asked.kind == ROO_V1_PLUGIN_MESSAGE_STORE_SECRET) {
        task.operation = PLW_ROO_SECRET_STORE;
        task.key = asked.as.store_secret.params.key;
        task.value = asked.as.store_secret.params.value;
    } else if (asked.kind == ROO_V1_PLUGIN_MESSAGE_DELETE_SECRET) {
        task.operation = PLW_ROO_SECRET_DELETE;
        task.key = asked.as.delete_secret.params.key;
    } else {
        task.key = asked.as.get_secret.params.key;
    }
    if (!plw_roo_admit(extension, message->ticket))
        return PLW_OK;
    if (extension->granted & PLW_ROO_SECRETS)
        EMIT(extension, PLW_ROO_HOST_SECRET, .as.secret = task);
    else
        refuse(peer, message->ticket, ROO_V1_PERMISSION_DENIED,
               "the permission \"secrets\" has not been granted");
    return PLW_OK;
}

plw_status plw_roo_host_submit_secret(roo_host *self, plw_str extension, uint64_t task,
                                      const char *error, const plw_str *value, plw_ms now) {
    plw_machine *host = &self->core;
    roo_extension *asker = plw_roo_named(self, extension, NULL);
    roo_v1_secret_result found = {.has_value = value, .value = value ? *value : ROO_NO_DATA};
    plw_core_enter(host, now);
    if (asker && error)
        refuse(&asker->peer, task, STDIO_V1_INTERNAL_ERROR, error);
    else if (asker)
        plw_rpc_respond(&asker->peer, task, PLW_JSON(host, roo_v1_secret_result, &found));
    return plw_core_leave(host);
}

static plw_status take_log(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    roo_extension *extension = (roo_extension *)peer;
    RPC_READ(roo_v1_log, line);
    if (!plw_roo_is_own_id(extension, line.params.extensionId))
        return plw_core_fault(err, PLW_ERR_VALUE, "/params/extensionId",
                              "a log line has another extension's id");
    if (plw_roo_admit(extension, 0))
        EMIT(extension, PLW_ROO_HOST_LOGGED, .as.logged = line.params);
    return PLW_OK;
}

static plw_status show_message(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    roo_extension *extension = (roo_extension *)peer;
    RPC_READ(roo_v1_show_message, shown);
    if (plw_roo_admit(extension, 0))
        EMIT(extension, PLW_ROO_HOST_MESSAGE, .as.message = shown.params);
    return PLW_OK;
}

static void on_agreed(rpc_peer *peer) {
    EMIT((roo_extension *)peer, PLW_ROO_HOST_VERSION_AGREED, .as.version = peer->agreed);
}

static void on_fault(rpc_peer *peer, const char *reason) {
    roo_extension *extension = (roo_extension *)peer;
    if (plw_roo_admit(extension, 0))
        plw_core_log(peer->core, "%s: %s", extension->name.data, reason);
}

/* One of its calls may have ended the process already, and another have been started since. */
static void on_gone(rpc_peer *peer) {
    if (peer->state == RPC_CLOSED)
        plw_roo_halt_for((roo_extension *)peer, "", &(rpc_outcome){.ending = PLW_RPC_GONE});
}

static const rpc_method requests[] = {{"registerDetector", register_detector},
                                      {"unregisterDetector", unregister_detector},
                                      {"getConfiguration", get_configuration},
                                      {"getSecret", use_secret},
                                      {"storeSecret", use_secret},
                                      {"deleteSecret", use_secret},
                                      {0}};
static const rpc_method notifications[] = {{"log", take_log}, {"showMessage", show_message}, {0}};

const rpc_handlers plw_roo_services = {.version = ROO_V1_VERSION,
                                       .requests = requests,
                                       .notifications = notifications,
                                       .on_agreed = on_agreed,
                                       .on_fault = on_fault,
                                       .on_gone = on_gone};
