/* What the host does with each message. */
#include "hivesync/host.h"

#include "common/target.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <utlist.h>

#define EMIT(core, ...) PLW_EMIT(core, plw_hivesync_host_event, __VA_ARGS__)

PLW_DEFINE_ROLE(plw_hivesync_host, PLW_HIVESYNC_HOST_LOG)

static hivesync_v1_host_message error_of(const char *code, plw_str message) {
    return (hivesync_v1_host_message){
        .kind = HIVESYNC_V1_HOST_MESSAGE_ERROR,
        .as.error.payload = {.code = plw_str_from(code), .message = message}};
}

hivesync_v1_host_message plw_hivesync_mismatch(plw_machine *core, plw_agreement why) {
    bool plugin_is_old = why == PLW_VERSION_PEER_TOO_OLD;
    hivesync_v1_host_message refusal =
        error_of("version_mismatch",
                 plw_core_format(core, "The desktop speaks protocol %s. Update the %s.",
                                 plw_hivesync_handshake(core).payload.protocol_version.data,
                                 plugin_is_old ? "plugin" : "desktop"));
    refusal.as.error.payload.has_update = true;
    refusal.as.error.payload.update = plugin_is_old ? HIVESYNC_V1_ERROR_PAYLOAD_UPDATE_PLUGIN
                                                    : HIVESYNC_V1_ERROR_PAYLOAD_UPDATE_HOST;
    return refusal;
}

static void take_handshake(address from, const hivesync_v1_handshake *theirs) {
    plw_machine *core = &from.peer->host->core;
    plw_version agreed;
    plw_agreement result = plw_hivesync_agree(&agreed, theirs);
    if (result == PLW_VERSION_AGREED) {
        EMIT(core, PLW_HIVESYNC_HOST_VERSION_AGREED, .as.version = agreed);
        from.peer->mismatch = result;
        plw_hivesync_send(from,
                          (hivesync_v1_host_message){.kind = HIVESYNC_V1_HOST_MESSAGE_HANDSHAKE,
                                                     .as.handshake = plw_hivesync_handshake(core)});
        return;
    }
    plw_core_log(core, "plugin %" PRIu64 " has another major version", from.peer->number);
    if (from.peer->socket) {
        plw_hivesync_dismiss(from, plw_hivesync_mismatch(core, result), WEBSOCKET_POLICY);
        return;
    }
    /* Requests without `client` may be anybody's, so they cannot be held to one's version. */
    from.peer->mismatch = from.peer->name_size ? result : PLW_VERSION_AGREED;
    plw_hivesync_send(from, plw_hivesync_mismatch(core, result));
    if (from.peer->poll && from.peer->name_size)
        plw_hivesync_send((address){.peer = from.peer}, plw_hivesync_mismatch(core, result));
}

static uint64_t begin_task(address from, const hivesync_v1_plugin_message *message, plw_str text) {
    host *self = from.peer->host;
    plw_machine *core = &self->core;
    size_t cost = sizeof(task) + text.size;
    if (from.peer->task_count >= core->config.max_calls ||
        (self->tasks && self->task_bytes + cost > core->config.max_queued)) {
        plw_hivesync_send(from, error_of("busy", PLW_STR("Too many requests are open.")));
        return 0;
    }
    task *added = plw_core_check(core, malloc(sizeof *added + from.id.size));
    if (!added)
        return 0;
    *added = (task){
        .number = ++self->last_task, .peer = from.peer->number, .post = from.post, .cost = cost};
    if (from.id.data)
        added->id = (plw_str){memcpy(added->id_text, from.id.data, from.id.size), from.id.size};
    DL_APPEND(self->tasks, added);
    core->exhausted |= !plw_map_put(&self->tasks_by_number, PLW_KEY_OF(added->number), added);
    from.peer->task_count++;
    self->task_bytes += cost;
    plw_core_log(core, "plugin %" PRIu64 " sent request %" PRIu64 ", of %zu bytes",
                 from.peer->number, added->number, text.size);
    EMIT(core, PLW_HIVESYNC_HOST_REQUEST,
         .as.request = {added->number, *message, plw_core_copy(core, text)});
    return added->number;
}

static void refuse_invalid(address from, plw_str text, const plw_error *err) {
    plw_machine *core = &from.peer->host->core;
    hivesync_v1_host_message refusal = error_of("invalid_payload", plw_str_from(err->reason));
    plw_str pointer = plw_str_from(err->pointer);
    core->exhausted |= err->code == PLW_ERR_MEMORY;
    refusal.as.error.payload.has_pointer = true;
    refusal.as.error.payload.pointer = plw_utf8_valid(pointer) ? pointer : PLW_STR("");
    plw_core_log(core, "plugin %" PRIu64 " sent an invalid message of %zu bytes: %s",
                 from.peer->number, text.size, err->reason);
    plw_hivesync_send(from, refusal);
}

/* Its `data` is NULL if there is none. */
static plw_str id_in(const hivesync_v1_plugin_message *message) {
    plw_str id;
    return PLW_GET(hivesync_v1_plugin_message, message, PLW_STR("request_id"), plw_str, &id) ==
                   PLW_OK
               ? id
               : (plw_str){0};
}

uint64_t plw_hivesync_take(peer *from, plw_link post, plw_str text) {
    plw_machine *core = &from->host->core;
    hivesync_v1_plugin_message message;
    hivesync_v1_unknown unknown;
    plw_error err;
    if (hivesync_v1_plugin_message_decode(&message, text, &core->scratch, &err) != PLW_OK ||
        (message.kind == HIVESYNC_V1_PLUGIN_MESSAGE_UNKNOWN &&
         hivesync_v1_unknown_decode(&unknown, text, &core->scratch, &err) != PLW_OK)) {
        refuse_invalid((address){from, post, plw_hivesync_id_of(core, text)}, text, &err);
        return 0;
    }
    bool is_known = message.kind != HIVESYNC_V1_PLUGIN_MESSAGE_UNKNOWN;
    address back = {from, post, is_known ? id_in(&message) : plw_hivesync_id_of(core, text)};
    if (message.kind == HIVESYNC_V1_PLUGIN_MESSAGE_HANDSHAKE)
        take_handshake(back, &message.as.handshake);
    else if (from->mismatch != PLW_VERSION_AGREED)
        plw_hivesync_send(back, plw_hivesync_mismatch(core, from->mismatch));
    else if (message.kind == HIVESYNC_V1_PLUGIN_MESSAGE_PING)
        plw_hivesync_send(back, (hivesync_v1_host_message){.kind = HIVESYNC_V1_HOST_MESSAGE_PONG});
    else if (is_known)
        return begin_task(back, &message, text);
    return 0;
}

static void end_task(host *self, task *over) {
    plw_map_remove(&self->tasks_by_number, PLW_KEY_OF(over->number));
    DL_DELETE(self->tasks, over);
    self->task_bytes -= over->cost;
    free(over);
}

static void send_replies(peer *to, const task *done, const hivesync_v1_host_message *replies,
                         size_t count) {
    host *self = to->host;
    address back = {to, plw_hivesync_http_post_of(self, done), done->id};
    size_t sent = 0;
    size_t bytes = 0;
    to->task_count--;
    /* Each reply repeats the id, which may be as large as a message. */
    for (; sent < count && bytes <= self->core.config.max_queued; sent++)
        bytes += plw_hivesync_send(back, replies[sent]);
    plw_hivesync_http_settle(self, back.post);
    if (sent < count)
        plw_hivesync_dismiss((address){.peer = to}, plw_hivesync_status(self, false),
                             WEBSOCKET_POLICY);
}

static plw_status finish_task(host *self, uint64_t number, const hivesync_v1_host_message *replies,
                              size_t count, plw_error *err) {
    task *done = plw_map_get(&self->tasks_by_number, PLW_KEY_OF(number));
    if (!done)
        return plw_error_set(err, PLW_ERR_STATE, "no such request is open");
    peer *to = plw_map_get(&self->peers_by_number, PLW_KEY_OF(done->peer));
    if (to)
        send_replies(to, done, replies, count);
    end_task(self, done);
    return PLW_OK;
}

plw_status plw_hivesync_host_submit_replies(host *self, uint64_t task_number,
                                            const hivesync_v1_host_message *replies, size_t count,
                                            plw_ms now, plw_error *err) {
    return PLW_CALL(&self->core, finish_task(self, task_number, replies, count, err));
}

void plw_hivesync_host_set_preview_time(host *self, uint64_t unix_seconds) {
    self->last_preview_time = unix_seconds;
}

static plw_status suggest(host *self, const hivesync_v1_ai_suggestion_ready_payload *ready,
                          plw_error *err) {
    hivesync_v1_host_message push = {.kind = HIVESYNC_V1_HOST_MESSAGE_AI_SUGGESTION_READY,
                                     .as.ai_suggestion_ready.payload = *ready};
    plw_str text;
    if (hivesync_v1_host_message_encode(&text, &push, &self->core.scratch, err) != PLW_OK ||
        plw_hivesync_refuse_jwt(text, err) != PLW_OK)
        return err->code;
    for (peer *each = self->peers; each; each = each->next)
        if (each->mismatch == PLW_VERSION_AGREED)
            plw_hivesync_send((address){.peer = each}, push);
    return PLW_OK;
}

plw_status plw_hivesync_host_submit_suggestion(host *self,
                                               const hivesync_v1_ai_suggestion_ready_payload *ready,
                                               plw_ms now, plw_error *err) {
    return PLW_CALL(&self->core, suggest(self, ready, err));
}

static void take_request(host *self, const plw_input *request) {
    if (!plw_str_equal(plw_target_path(request->target), PLW_STR(HIVESYNC_V1_PATH)))
        plw_hivesync_refuse(self, request->link, 404, "The bridge is at " HIVESYNC_V1_PATH ".");
    else if (self->core.stopped)
        plw_hivesync_refuse(self, request->link, 503, "The host is shutting down.");
    else if (request->kind == PLW_INPUT_REQUEST)
        plw_hivesync_http_request(self, request);
    else if (plw_hivesync_admit(self, request->link, NULL))
        plw_core_output(&self->core,
                        (plw_output){.kind = PLW_OUTPUT_ACCEPT, .link = request->link});
}

static void receive(void *owner, const plw_input *input) {
    host *self = owner;
    peer *from = plw_map_get(&self->peers_by_socket, PLW_KEY_OF(input->link));
    if (plw_core_is_request(input)) {
        take_request(self, input);
    } else if (!from && (input->kind == PLW_INPUT_SENT || input->kind == PLW_INPUT_CLOSED)) {
        plw_hivesync_http_ended(self, input->link, input->kind == PLW_INPUT_SENT);
    } else if (from && input->kind == PLW_INPUT_CLOSED) {
        plw_hivesync_forget(from);
    } else if (from && (input->kind == PLW_INPUT_TEXT || input->kind == PLW_INPUT_BINARY)) {
        plw_hivesync_heard(from);
        plw_hivesync_take(from, 0, input->data);
    }
}

static void dismiss_all(host *self, hivesync_v1_host_message last, unsigned code) {
    while (self->peers)
        plw_hivesync_dismiss((address){.peer = self->peers}, last, code);
}

static void stop(void *owner) {
    dismiss_all(owner, plw_hivesync_status(owner, false), WEBSOCKET_GOING_AWAY);
}

plw_status plw_hivesync_host_submit_crash(host *self, plw_ms now) {
    plw_core_enter(&self->core, now);
    self->core.stopped = true;
    dismiss_all(self, error_of("desktop_crash", PLW_STR("The desktop cannot go on.")),
                WEBSOCKET_FAULT);
    return plw_core_leave(&self->core);
}

static void destroy(void *owner) {
    host *self = owner;
    while (self->peers)
        plw_hivesync_forget(self->peers);
    for (task *each = self->tasks, *next; each; each = next) {
        next = each->next;
        free(each);
    }
    plw_map_free(&self->peers_by_number);
    plw_map_free(&self->peers_by_socket);
    plw_map_free(&self->peers_by_name);
    plw_map_free(&self->exchanges_by_link);
    plw_map_free(&self->tasks_by_number);
}

host *plw_hivesync_host_create(const plw_config *config, const char *program_version,
                               plw_error *err) {
    static const plw_behaviour behaviour = {"plw_hivesync_host", receive, stop, destroy,
                                            .http = PLW_SERVES_HTTP};
    if (!program_version) {
        plw_error_set(err, PLW_ERR_MISSING, "the host needs its program's version");
        return NULL;
    }
    host *self = plw_core_new(sizeof *self, &behaviour, config, PLW_DEFAULT_MAX_SIZE, err);
    if (self)
        self->program_version = program_version;
    return self;
}
