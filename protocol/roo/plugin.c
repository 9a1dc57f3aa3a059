/* An extension's side of the protocol. Its owner has the detectors. */
#include "stdio/peer.h"

#include "plugwire/roo.h"

#define EMIT(core, ...) PLW_EMIT(core, plw_roo_plugin_event, __VA_ARGS__)
#define NOTHING PLW_STR("{}")

typedef struct plw_roo_plugin {
    plw_machine core;
    rpc_peer peer;
    plw_arena arena; /* Of the next three. */
    plw_raw greeting;
    roo_v1_strings detectors;
    plw_str id;
    bool has_had_host;
    bool is_registered;
} roo_plugin;

/* The registering of one detector after another, for which a request of the host's waits. */
typedef struct enrolment {
    rpc_ticket ticket;
    size_t done;
    bool registers;
} enrolment;

/* The context of one of the owner's requests. */
typedef struct asking {
    uint64_t request;
    roo_v1_plugin_message_kind kind;
} asking;

PLW_DEFINE_ROLE(plw_roo_plugin, PLW_ROO_PLUGIN_LOG)

static roo_plugin *plugin_of(const rpc_peer *peer) {
    return (roo_plugin *)peer->core;
}

static plw_status initialize(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    roo_plugin *self = plugin_of(peer);
    RPC_READ(roo_v1_initialize, asked);
    const char *id = plw_arena_copy(&self->arena, asked.params.extensionId);
    if (!id)
        return plw_core_no_memory(err);
    self->id = (plw_str){id, asked.params.extensionId.size};
    plw_rpc_respond(peer, message->ticket, self->greeting);
    EMIT(peer->core, PLW_ROO_PLUGIN_INITIALIZED, .as.initialized = asked.params);
    return PLW_OK;
}

static void on_registration(rpc_peer *peer, rpc_outcome *outcome);

static void give_up(rpc_peer *peer, rpc_ticket ticket, plw_str message) {
    plugin_of(peer)->is_registered = false;
    plw_rpc_fail(peer, ticket, ROO_V1_EXTENSION_ERROR, message, PLW_STR(""));
}

static void go_on(rpc_peer *peer, enrolment next) {
    roo_v1_strings detectors = plugin_of(peer)->detectors;
    rpc_request request = {next.registers ? "registerDetector" : "unregisterDetector",
                           .on_outcome = on_registration, .context = PLW_KEY_OF(next)};
    plw_error err;
    if (next.done == detectors.count)
        plw_rpc_respond(peer, next.ticket, NOTHING);
    else if (roo_v1_detector_params_encode(
                 &request.params,
                 &(roo_v1_detector_params){.detectorId = detectors.items[next.done]},
                 &peer->core->scratch, &err) != PLW_OK ||
             plw_rpc_call(peer, &request, &err) != PLW_OK)
        give_up(peer, next.ticket, plw_str_from(err.reason));
}

static void on_registration(rpc_peer *peer, rpc_outcome *outcome) {
    const enrolment *last = (const void *)outcome->context.data;
    if (outcome->ending == PLW_RPC_RESULT)
        go_on(peer, (enrolment){last->ticket, last->done + 1, last->registers});
    else
        give_up(peer, last->ticket, outcome->message);
}

/* False if nothing changes. */
static bool set_registered(rpc_peer *peer, rpc_ticket ticket, bool wanted) {
    roo_plugin *self = plugin_of(peer);
    bool changes = self->is_registered != wanted;
    self->is_registered = wanted;
    go_on(peer, (enrolment){ticket, changes ? 0 : self->detectors.count, wanted});
    return changes;
}

static plw_status activate(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    RPC_READ(roo_v1_activate, asked);
    if (set_registered(peer, message->ticket, true))
        EMIT(peer->core, PLW_ROO_PLUGIN_ACTIVATED, .as.activated = asked.params.event);
    return PLW_OK;
}

static plw_status deactivate(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    RPC_READ(roo_v1_deactivate, asked);
    if (set_registered(peer, message->ticket, false))
        EMIT(peer->core, .kind = PLW_ROO_PLUGIN_DEACTIVATED);
    return PLW_OK;
}

static plw_status status(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    roo_plugin *self = plugin_of(peer);
    roo_v1_status_result told = {
        .detectors = {self->detectors.items, self->is_registered ? self->detectors.count : 0}};
    RPC_READ(roo_v1_status, asked);
    RPC_RESPOND(roo_v1_status_result, &told);
    return PLW_OK;
}

static plw_status detect(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    roo_plugin *self = plugin_of(peer);
    bool is_known = false;
    RPC_READ(roo_v1_detect, asked);
    for (size_t i = 0; i < self->detectors.count; i++)
        is_known |= plw_str_equal(asked.params.detectorId, self->detectors.items[i]);
    if (self->is_registered && is_known)
        EMIT(peer->core, PLW_ROO_PLUGIN_DETECT, .as.detect = {message->ticket, asked.params});
    else
        plw_rpc_fail(peer, message->ticket, ROO_V1_REFUSED,
                     PLW_STR("no such detector is registered"), PLW_STR(""));
    return PLW_OK;
}

static plw_status reconfigure(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    RPC_READ(roo_v1_configuration_changed, changed);
    EMIT(peer->core, PLW_ROO_PLUGIN_CONFIGURED, .as.configuration = changed.params.configuration);
    return PLW_OK;
}

static plw_status check_open(const roo_plugin *self, uint64_t task, plw_error *err) {
    return plw_rpc_is_open(&self->peer, task)
               ? PLW_OK
               : plw_error_set(err, PLW_ERR_STATE, "no call of a detector waits under that task");
}

static plw_status send_findings(roo_plugin *self, uint64_t task, const roo_v1_detected_error *given,
                                size_t count, plw_error *err) {
    plw_raw result;
    if (count > ROO_V1_MOST_FINDINGS)
        return plw_error_set(err, PLW_ERR_LIMIT,
                             "there are more findings than one result may have");
    roo_v1_detected_error *own = plw_arena_alloc(&self->core.scratch, (count + 1) * sizeof *own);
    if (!own)
        return plw_core_no_memory(err);
    for (size_t i = 0; given && i < count; i++) {
        own[i] = given[i];
        own[i].extensionId = self->id;
    }
    roo_v1_findings findings = {given ? ROO_V1_FINDINGS_ARRAY : ROO_V1_FINDINGS_NULL,
                                {.array = {own, count}}};
    if (check_open(self, task, err) != PLW_OK ||
        roo_v1_findings_encode(&result, &findings, &self->core.scratch, err) != PLW_OK)
        return err->code;
    plw_rpc_respond(&self->peer, task, result);
    return PLW_OK;
}

plw_status plw_roo_plugin_submit_findings(roo_plugin *self, uint64_t task,
                                          const roo_v1_detected_error *findings, size_t count,
                                          plw_ms now, plw_error *err) {
    return PLW_CALL(&self->core, send_findings(self, task, findings, count, err));
}

static plw_status send_failure(roo_plugin *self, uint64_t task, plw_str message, plw_error *err) {
    plw_status status = check_open(self, task, err);
    plw_rpc_fail(&self->peer, task, ROO_V1_EXTENSION_ERROR, message, PLW_STR(""));
    return status;
}

plw_status plw_roo_plugin_submit_failure(roo_plugin *self, uint64_t task, plw_str message,
                                         plw_ms now, plw_error *err) {
    return PLW_CALL(&self->core, send_failure(self, task, message, err));
}

static void on_outcome(rpc_peer *peer, rpc_outcome *outcome) {
    const asking *asked = (const void *)outcome->context.data;
    plw_arena *scratch = &peer->core->scratch;
    plw_roo_plugin_outcome told = {0};
    roo_v1_nothing nothing;
    plw_error err;
    if (outcome->ending == PLW_RPC_RESULT &&
        (asked->kind == ROO_V1_PLUGIN_MESSAGE_GET_CONFIGURATION
             ? roo_v1_section_result_decode(&told.section, outcome->result, scratch, &err)
         : asked->kind == ROO_V1_PLUGIN_MESSAGE_GET_SECRET
             ? roo_v1_secret_result_decode(&told.secret, outcome->result, scratch, &err)
             : roo_v1_nothing_decode(&nothing, outcome->result, scratch, &err)) != PLW_OK)
        plw_rpc_invalidate(peer->core, outcome, &err);
    told.rpc = plw_rpc_outcome_of(peer->core, asked->request, outcome);
    EMIT(peer->core, PLW_ROO_PLUGIN_OUTCOME, .as.outcome = told);
}

#define ENCODE(KIND, member, name, type)                                                           \
    case ROO_V1_PLUGIN_MESSAGE_##KIND:                                                             \
        out->method = name;                                                                        \
        return roo_v1_##type##_encode(&out->params, &message.as.member.params,                     \
                                      &self->core.scratch, err)

static plw_status compose(roo_plugin *self, rpc_request *out, roo_v1_plugin_message message,
                          plw_error *err) {
    if (message.kind == ROO_V1_PLUGIN_MESSAGE_LOG)
        message.as.log.params.extensionId = self->id;
    switch (message.kind) {
        ENCODE(LOG, log, "log", log_params);
        ENCODE(SHOW_MESSAGE, show_message, "showMessage", message_params);
        ENCODE(GET_CONFIGURATION, get_configuration, "getConfiguration", section_params);
        ENCODE(GET_SECRET, get_secret, "getSecret", key_params);
        ENCODE(STORE_SECRET, store_secret, "storeSecret", secret_params);
        ENCODE(DELETE_SECRET, delete_secret, "deleteSecret", key_params);
    default:
        return plw_error_set(err, PLW_ERR_UNKNOWN, "an extension's owner sends no such message");
    }
}

static plw_status send(roo_plugin *self, const roo_v1_plugin_message *message, uint64_t *request,
                       plw_error *err) {
    asking asked = {self->core.last_request + 1, message->kind};
    rpc_request call = {.on_outcome = on_outcome, .context = PLW_KEY_OF(asked)};
    if (self->peer.state != RPC_READY)
        return plw_error_set(err, PLW_ERR_STATE,
                             "the host has not initialised the extension, or has gone");
    if (compose(self, &call, *message, err) != PLW_OK)
        return err->code;
    if (message->kind == ROO_V1_PLUGIN_MESSAGE_LOG ||
        message->kind == ROO_V1_PLUGIN_MESSAGE_SHOW_MESSAGE)
        return plw_rpc_notify(&self->peer, call.method, call.params)
                   ? PLW_OK
                   : plw_error_set(err, PLW_ERR_LIMIT, "the message is larger than the size limit");
    if (plw_rpc_call(&self->peer, &call, err) != PLW_OK)
        return err->code;
    plw_core_number(&self->core, request);
    return PLW_OK;
}

plw_status plw_roo_plugin_submit_message(roo_plugin *self, const roo_v1_plugin_message *message,
                                         plw_ms now, uint64_t *request, plw_error *err) {
    return PLW_CALL(&self->core, send(self, message, request, err));
}

static void on_agreed(rpc_peer *peer) {
    EMIT(peer->core, PLW_ROO_PLUGIN_VERSION_AGREED, .as.version = peer->agreed);
}

static void on_gone(rpc_peer *peer) {
    EMIT(peer->core, .kind = PLW_ROO_PLUGIN_HOST_GONE);
}

static void receive(void *owner, const plw_input *input) {
    roo_plugin *self = owner;
    if (input->kind == PLW_INPUT_OPENED && !self->has_had_host)
        plw_rpc_open(&self->peer, input->link);
    else if (!plw_rpc_receive(&self->peer, input) && !self->has_had_host)
        on_gone(&self->peer);
    self->has_had_host = true;
}

static void stop(void *owner) {
    plw_rpc_close(&((roo_plugin *)owner)->peer);
}

static void destroy(void *owner) {
    roo_plugin *self = owner;
    plw_rpc_destroy(&self->peer);
    plw_arena_free(&self->arena);
}

static plw_status take_manifest(roo_plugin *self, plw_raw text, plw_error *err) {
    roo_v1_initialize_result greeting = {.protocolVersion = PLW_STR(ROO_V1_VERSION),
                                         .has_manifest = true};
    roo_v1_manifest manifest;
    roo_v1_nothing members;
    if (plw_roo_manifest_read(&manifest, text, &self->arena, err) != PLW_OK ||
        roo_v1_nothing_decode(&members, text, &self->arena, err) != PLW_OK)
        return err->code;
    greeting.manifest.extra = members.extra;
    size_t count = manifest.contributes.errorDetectors.count;
    plw_str *ids = plw_arena_alloc(&self->arena, (count + 1) * sizeof *ids);
    if (!ids)
        return plw_core_no_memory(err);
    for (size_t i = 0; i < count; i++)
        ids[i] = manifest.contributes.errorDetectors.items[i].id;
    self->detectors = (roo_v1_strings){ids, count};
    return roo_v1_initialize_result_encode(&self->greeting, &greeting, &self->arena, err);
}

roo_plugin *plw_roo_plugin_create(const plw_config *config, plw_raw manifest, plw_error *err) {
    static const rpc_method requests[] = {{"initialize", initialize}, {"activate", activate},
                                          {"detect", detect},         {"status", status},
                                          {"deactivate", deactivate}, {0}};
    static const rpc_method notifications[] = {{"configurationChanged", reconfigure}, {0}};
    static const rpc_handlers handlers = {ROO_V1_VERSION, requests, notifications, on_agreed,
                                          .on_gone = on_gone};
    static const plw_behaviour behaviour = {"plw_roo_plugin", receive, stop, destroy,
                                            .http = PLW_NO_HTTP};
    roo_plugin *self = plw_core_new(sizeof *self, &behaviour, config, PLW_DEFAULT_MAX_SIZE, err);
    if (!self)
        return NULL;
    plw_rpc_init(&self->peer, &self->core, &handlers, false);
    plw_arena_init(&self->arena);
    return plw_core_made(&self->core,
                         take_manifest(self, manifest, err ? err : &self->core.unwanted), err);
}
