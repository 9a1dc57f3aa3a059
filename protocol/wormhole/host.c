/* The host's two ways in: HTTP requests, and its owner's calls. */
#include "plugwire/wormhole.h"

#include "common/target.h"
#include "wormhole/consumers.h"

typedef struct plw_wormhole_host {
    plw_machine core;
    wh_consumers consumers;
} host;

PLW_DEFINE_ROLE(plw_wormhole_host, PLW_WORMHOLE_HOST_LOG)

/* Returns the HTTP status, and unless that is 200, *err says why. */
static unsigned publish(host *self, plw_str project, plw_str body, uint64_t *reached,
                        plw_error *err) {
    plw_arena *scratch = &self->core.scratch;
    wormhole_v1_publish checked;
    wormhole_v1_envelope envelope;
    if (wormhole_v1_publish_decode(&checked, body, scratch, err) != PLW_OK ||
        wormhole_v1_envelope_decode(&envelope, body, scratch, err) != PLW_OK)
        return err->code == PLW_ERR_MEMORY ? 503 : 400;
    if (!plw_lp_fits_a_batch(&self->consumers.server, envelope.message.size)) {
        plw_error_set(err, PLW_ERR_LIMIT, "the message is larger than the size limit");
        return 413;
    }
    const char *refusal =
        plw_wh_route(&self->consumers, project, envelope.target, envelope.message, reached);
    if (!refusal)
        return 200;
    plw_error_set(err, PLW_ERR_LIMIT, refusal);
    return 429;
}

static void refuse(host *self, const plw_input *request, unsigned status, const char *reason) {
    plw_lp_refuse(&self->consumers.server, request->link, status, &(plw_error){.reason = reason},
                  status == 405 ? PLW_STR("Allow: GET, POST\r\n") : PLW_STR(""));
}

/* False unless it is UTF-8. */
static bool decode(host *self, plw_str *text, bool in_query) {
    *text = plw_percent_decode(*text, in_query, &self->core.scratch);
    return plw_core_check(&self->core, (void *)text->data) && plw_utf8_valid(*text);
}

static void serve_poll(host *self, const plw_input *request, plw_str project) {
    wh_identity who = {project, plw_target_parameter(request->target, "role"),
                       plw_target_parameter(request->target, "consumer")};
    who.role = who.role.size ? who.role : PLW_STR(WORMHOLE_V1_EDITOR_ROLE);
    if (!decode(self, &who.role, true) || !decode(self, &who.id, true))
        refuse(self, request, 400, "the role or the consumer is not UTF-8");
    else if (!plw_wh_poll(&self->consumers, &who, request))
        refuse(self, request, 429, "there are too many consumers");
}

static void serve_publish(host *self, const plw_input *request, plw_str project) {
    uint64_t reached;
    plw_error err;
    unsigned status = publish(self, project, request->data, &reached, &err);
    if (status == 200)
        plw_core_output(&self->core, (plw_output){.kind = PLW_OUTPUT_RESPOND,
                                                  .link = request->link,
                                                  .code = 200,
                                                  .content_type = "text/plain",
                                                  .data = PLW_STR("")});
    else
        plw_lp_refuse(&self->consumers.server, request->link, status, &err, PLW_STR(""));
}

/* Empty if the path is another. */
static plw_str project_in(plw_str target) {
    plw_str prefix = PLW_STR(WORMHOLE_V1_PATH);
    plw_str path = plw_target_path(target);
    if (path.size < prefix.size || !plw_str_equal((plw_str){path.data, prefix.size}, prefix))
        return PLW_STR("");
    return (plw_str){path.data + prefix.size, path.size - prefix.size};
}

static void receive(void *owner, const plw_input *input) {
    host *self = owner;
    plw_lp_observe(&self->consumers.server, input);
    if (!plw_core_is_request(input))
        return;
    plw_str project = project_in(input->target);
    if (self->core.stopped)
        refuse(self, input, 503, "the host is shutting down");
    else if (input->kind == PLW_INPUT_UPGRADE)
        refuse(self, input, 400, "this host has no WebSocket");
    else if (project.size == 0)
        refuse(self, input, 404, "the path is not " WORMHOLE_V1_PATH "NAME");
    else if (!decode(self, &project, false))
        refuse(self, input, 400, "the project's name is not UTF-8");
    else if (plw_str_equal(input->method, PLW_STR("GET")))
        serve_poll(self, input, project);
    else if (plw_str_equal(input->method, PLW_STR("POST")))
        serve_publish(self, input, project);
    else
        refuse(self, input, 405, "the method is neither GET nor POST");
}

/* It goes the way of a POST, so that the same rules and limits hold. */
static plw_status submit(host *self, plw_str project, wormhole_v1_envelope envelope,
                         size_t *reached, plw_error *err) {
    uint64_t count = 0;
    plw_str body;
    if (self->core.stopped)
        return plw_error_set(err, PLW_ERR_STATE, "the host is shutting down");
    if (wormhole_v1_envelope_encode(&body, &envelope, &self->core.scratch, err) != PLW_OK ||
        publish(self, project, body, &count, err) != 200)
        return err->code;
    if (reached)
        *reached = (size_t)count;
    return PLW_OK;
}

plw_status plw_wormhole_host_submit_intent(host *self, plw_str project, plw_str target,
                                           const wormhole_v1_host_message *intent, plw_ms now,
                                           size_t *reached, plw_error *err) {
    wormhole_v1_envelope envelope = {.target = target};
    return PLW_CALL(&self->core, wormhole_v1_host_message_encode(&envelope.message, intent,
                                                                 &self->core.scratch, err) == PLW_OK
                                     ? submit(self, project, envelope, reached, err)
                                     : err->code);
}

plw_status plw_wormhole_host_submit_notification(host *self, plw_str project, plw_str target,
                                                 const wormhole_v1_notification *notification,
                                                 plw_ms now, size_t *reached, plw_error *err) {
    wormhole_v1_envelope envelope = {.target = target};
    return PLW_CALL(&self->core, wormhole_v1_notification_encode(&envelope.message, notification,
                                                                 &self->core.scratch, err) == PLW_OK
                                     ? submit(self, project, envelope, reached, err)
                                     : err->code);
}

bool plw_wormhole_host_has_consumer(host *self, plw_str project, plw_str role, plw_ms now) {
    plw_machine_advance(&self->core, now);
    return plw_wh_has(&self->consumers, project, role);
}

static void clear(void *self) {
    plw_wh_clear(&((host *)self)->consumers);
}

host *plw_wormhole_host_create(const plw_config *config, plw_error *err) {
    static const plw_behaviour behaviour = {"plw_wormhole_host", receive, clear, clear,
                                            .http = PLW_SERVES_HTTP};
    host *self = plw_core_new(sizeof *self, &behaviour, config, PLW_DEFAULT_MAX_SIZE, err);
    if (self)
        plw_wh_init(&self->consumers, &self->core);
    return self;
}
