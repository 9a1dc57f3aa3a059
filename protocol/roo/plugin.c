/* The reference extension. */
#include "roo/json_syntax.h"
#include "stdio/peer.h"

#include "roo_plugin_manifest.h"

#include "plugwire/roo.h"

#define DETECTOR "json-syntax"

typedef struct roo_plugin {
    plw_machine core;
    rpc_peer peer;
    plw_arena arena;
    plw_str id;
    bool has_had_host;
    bool is_registered;
} roo_plugin;

static plw_status initialize(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    roo_plugin *self = (roo_plugin *)peer->core;
    roo_v1_initialize asked;
    plw_arena_reset(&self->arena);
    if (roo_v1_initialize_decode(&asked, message->text, &self->arena, err) != PLW_OK)
        return err->code;
    self->id = asked.params.extensionId;
    plw_rpc_respond(
        peer, message->ticket,
        PLW_STR("{\"protocolVersion\":\"" ROO_V1_VERSION "\",\"manifest\":" PLUGIN_MANIFEST "}"));
    return PLW_OK;
}

/* The context is the ticket of the request that has waited for this. */
static void on_registration(rpc_peer *peer, const rpc_outcome *outcome) {
    rpc_ticket ticket = *(const rpc_ticket *)(const void *)outcome->context.data;
    if (outcome->kind == RPC_RESULT) {
        plw_rpc_respond(peer, ticket, PLW_STR("{}"));
        return;
    }
    ((roo_plugin *)peer->core)->is_registered = false;
    plw_rpc_fail(peer, ticket, ROO_V1_EXTENSION_ERROR, outcome->message, PLW_STR(""));
}

static plw_status set_registered(rpc_peer *peer, rpc_ticket ticket, bool wanted, plw_error *err) {
    roo_plugin *self = (roo_plugin *)peer->core;
    rpc_request request = {wanted ? "registerDetector" : "unregisterDetector",
                           PLW_STR("{\"detectorId\":\"" DETECTOR "\"}"), 0, on_registration,
                           (plw_str){(const char *)&ticket, sizeof ticket}};
    if (self->is_registered == wanted) {
        plw_rpc_respond(peer, ticket, PLW_STR("{}"));
        return PLW_OK;
    }
    self->is_registered = wanted;
    return plw_rpc_call(peer, &request, NULL, err);
}

static plw_status activate(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    roo_v1_activate asked;
    if (roo_v1_activate_decode(&asked, message->text, &peer->core->scratch, err) != PLW_OK)
        return err->code;
    return set_registered(peer, message->ticket, true, err);
}

static plw_status deactivate(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    roo_v1_deactivate asked;
    if (roo_v1_deactivate_decode(&asked, message->text, &peer->core->scratch, err) != PLW_OK)
        return err->code;
    return set_registered(peer, message->ticket, false, err);
}

static plw_status status(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    roo_v1_status asked;
    if (roo_v1_status_decode(&asked, message->text, &peer->core->scratch, err) != PLW_OK)
        return err->code;
    plw_rpc_respond(peer, message->ticket,
                    ((roo_plugin *)peer->core)->is_registered
                        ? PLW_STR("{\"detectors\":[\"" DETECTOR "\"]}")
                        : PLW_STR("{\"detectors\":[]}"));
    return PLW_OK;
}

/* Empty text if memory runs out. */
static plw_raw examine(roo_plugin *self, const roo_v1_analysis_target *target) {
    plw_machine *core = &self->core;
    syntax_fault fault;
    plw_raw result;
    if (!target->has_languageId || !plw_str_equal(target->languageId, PLW_STR("json")) ||
        target->targetType == ROO_V1_TARGET_TYPE_CODE_DIFF)
        return PLW_STR("null");
    if (!plw_roo_find_syntax_fault(&fault, target->content, &core->scratch))
        return PLW_STR("");
    if (!fault.reason)
        return PLW_STR("[]");
    roo_v1_detected_error error = {.extensionId = self->id,
                                   .errorCode = PLW_STR("JSON_SYNTAX_ERROR"),
                                   .description = plw_str_from(fault.reason),
                                   .severity = ROO_V1_SEVERITY_ERROR,
                                   .confidenceScore = 1,
                                   .has_filePath = target->has_filePath,
                                   .filePath = target->filePath,
                                   .has_range = true,
                                   .range = fault.range};
    roo_v1_findings findings = {ROO_V1_FINDINGS_ARRAY, {.array = {&error, 1}}};
    return roo_v1_findings_encode(&result, &findings, &core->scratch, NULL) == PLW_OK ? result
                                                                                      : PLW_STR("");
}

static plw_status detect(rpc_peer *peer, const rpc_message *message, plw_error *err) {
    roo_plugin *self = (roo_plugin *)peer->core;
    roo_v1_detect asked;
    if (roo_v1_detect_decode(&asked, message->text, &peer->core->scratch, err) != PLW_OK)
        return err->code;
    if (self->is_registered && plw_str_equal(asked.params.detectorId, PLW_STR(DETECTOR)))
        plw_rpc_respond(peer, message->ticket, examine(self, &asked.params.analysisTarget));
    else
        plw_rpc_fail(peer, message->ticket, ROO_V1_REFUSED,
                     PLW_STR("no such detector is registered"), PLW_STR(""));
    return PLW_OK;
}

static void on_gone(rpc_peer *peer) {
    plw_core_task(peer->core, 0, PLW_STR("{\"task\":\"quit\"}"));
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

plw_machine *plw_roo_plugin_new(const plw_config *config) {
    static const rpc_method requests[] = {{"initialize", initialize}, {"activate", activate},
                                          {"detect", detect},         {"status", status},
                                          {"deactivate", deactivate}, {0}};
    static const rpc_handlers handlers = {
        .version = ROO_V1_VERSION, .requests = requests, .on_gone = on_gone};
    static const plw_action actions[] = {{0}};
    static const char *const events[] = {"version_agreed", NULL};
    static const plw_behaviour behaviour = {receive, stop, destroy, actions, events, PLW_NO_HTTP};
    roo_plugin *self = plw_core_new(sizeof *self, &behaviour, config, PLW_DEFAULT_MAX_SIZE);
    if (!self)
        return NULL;
    plw_rpc_init(&self->peer, &self->core, &handlers, false);
    plw_arena_init(&self->arena);
    return &self->core;
}
