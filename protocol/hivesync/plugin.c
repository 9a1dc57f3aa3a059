/* The plugin's heartbeat, retries, version check and open requests. */
#include "common/calls.h"
#include "hivesync/channel.h"

#include "plugwire/internal/number.h"

#include <inttypes.h>
#include <string.h>

#define EMIT(core, ...) PLW_EMIT(core, plw_hivesync_plugin_event, __VA_ARGS__)

typedef struct plw_hivesync_plugin {
    plw_machine core;
    hivesync_channel channel;
    plw_calls open; /* The tag of each is its request's number. */
    plw_timer ping;
    plw_timer pong;
    plw_timer retry;
    unsigned retries; /* Since the host was last heard. */
    bool connected;
} plugin;

PLW_DEFINE_ROLE(plw_hivesync_plugin, PLW_HIVESYNC_PLUGIN_LOG)

static plw_str id_of_call(plw_machine *core, uint64_t number) {
    return plw_core_format(core, "%" PRIu64, number);
}

static plw_call *call_of(plugin *self, plw_str id) {
    uint64_t number;
    bool is_ours = id.size && strspn(id.data, "0123456789") == id.size &&
                   plw_number_to_uint(id, &number) &&
                   plw_str_equal(id, id_of_call(&self->core, number));
    return is_ours ? plw_call_find(&self->open, number) : NULL;
}

static void leave(plugin *self, unsigned code) {
    plw_hivesync_channel_close(&self->channel, code);
    plw_timer_cancel(&self->core.timers, &self->ping);
    plw_timer_cancel(&self->core.timers, &self->pong);
    plw_timer_cancel(&self->core.timers, &self->retry);
    while (self->open.oldest)
        EMIT(&self->core, PLW_HIVESYNC_PLUGIN_LOST, .as.request = plw_call_end(self->open.oldest));
    if (self->connected)
        EMIT(&self->core, .kind = PLW_HIVESYNC_PLUGIN_DISCONNECTED);
    self->connected = false;
}

static void on_lost(plw_machine *core) {
    plugin *self = (plugin *)core;
    bool was_connected = self->connected;
    bool given_up = self->retries >= HIVESYNC_V1_QUICK_RETRIES;
    leave(self, WEBSOCKET_GOING_AWAY);
    if (given_up && (was_connected || self->retries == HIVESYNC_V1_QUICK_RETRIES))
        EMIT(core, .kind = PLW_HIVESYNC_PLUGIN_UNAVAILABLE);
    if (self->retries <= HIVESYNC_V1_QUICK_RETRIES)
        self->retries++;
    plw_core_after(
        core, &self->retry,
        plw_core_scaled(core, given_up ? HIVESYNC_V1_SLOW_RETRY_MS : HIVESYNC_V1_QUICK_RETRY_MS));
}

static void on_retry(void *owner) {
    plw_hivesync_channel_open(&((plugin *)owner)->channel);
}

static void send_own(plugin *self, hivesync_v1_plugin_message message) {
    plw_hivesync_channel_send(&self->channel,
                              PLW_JSON(&self->core, hivesync_v1_plugin_message, &message),
                              message.kind == HIVESYNC_V1_PLUGIN_MESSAGE_PING);
}

static void await_ping(plugin *self) {
    plw_core_after(&self->core, &self->ping,
                   plw_core_scaled(&self->core, HIVESYNC_V1_PING_INTERVAL_MS));
}

static void on_ping(void *owner) {
    plugin *self = owner;
    await_ping(self);
    plw_core_after(&self->core, &self->pong,
                   plw_core_scaled(&self->core, HIVESYNC_V1_PONG_TIMEOUT_MS));
    send_own(self, (hivesync_v1_plugin_message){.kind = HIVESYNC_V1_PLUGIN_MESSAGE_PING});
}

static void on_no_pong(void *owner) {
    plw_core_log(owner, "the host did not answer a ping");
    on_lost(owner);
}

static void on_open(plw_machine *core) {
    send_own((plugin *)core,
             (hivesync_v1_plugin_message){.kind = HIVESYNC_V1_PLUGIN_MESSAGE_HANDSHAKE,
                                          .as.handshake = plw_hivesync_handshake(core)});
}

static void on_reach(plw_machine *core) {
    plugin *self = (plugin *)core;
    self->connected = true;
    await_ping(self);
    EMIT(core, .kind = PLW_HIVESYNC_PLUGIN_CONNECTED);
}

static void give_up_on_version(plugin *self, plw_hivesync_outdated outdated) {
    plw_core_log(&self->core, "the host has another major version, so there are no retries");
    leave(self, WEBSOCKET_NORMAL);
    EMIT(&self->core, PLW_HIVESYNC_PLUGIN_MISMATCH, .as.outdated = outdated);
}

static void take_handshake(plugin *self, const hivesync_v1_handshake *theirs) {
    plw_version agreed;
    plw_agreement result = plw_hivesync_agree(&agreed, theirs);
    if (result == PLW_VERSION_AGREED)
        EMIT(&self->core, PLW_HIVESYNC_PLUGIN_VERSION_AGREED, .as.version = agreed);
    else
        give_up_on_version(self, result == PLW_VERSION_PEER_TOO_OLD ? PLW_HIVESYNC_OUTDATED_HOST
                                                                    : PLW_HIVESYNC_OUTDATED_PLUGIN);
}

static plw_hivesync_outdated outdated_in(const hivesync_v1_error_payload *error) {
    if (!error->has_update)
        return PLW_HIVESYNC_OUTDATED_UNKNOWN;
    return error->update == HIVESYNC_V1_ERROR_PAYLOAD_UPDATE_HOST ? PLW_HIVESYNC_OUTDATED_HOST
                                                                  : PLW_HIVESYNC_OUTDATED_PLUGIN;
}

/* Empty for a message that answers no request. */
static plw_str answered_by(const hivesync_v1_host_message *reply) {
    switch (reply->kind) {
    case HIVESYNC_V1_HOST_MESSAGE_PREVIEW_READY:
        return reply->as.preview_ready.request_id;
    case HIVESYNC_V1_HOST_MESSAGE_REFACTOR_APPLIED:
        return reply->as.refactor_applied.request_id;
    case HIVESYNC_V1_HOST_MESSAGE_REFACTOR_FAILED:
        return reply->as.refactor_failed.request_id;
    case HIVESYNC_V1_HOST_MESSAGE_ERROR:
        return reply->as.error.request_id;
    default:
        return PLW_STR("");
    }
}

static void on_message(plw_machine *core, plw_str text) {
    plugin *self = (plugin *)core;
    hivesync_v1_host_message message;
    plw_error err;
    if (!plw_core_succeeds(core,
                           hivesync_v1_host_message_decode(&message, text, &core->scratch, &err))) {
        plw_core_log(core, "an invalid message of %zu bytes: %s", text.size, err.reason);
        return;
    }
    /* Not on connecting, or a host that only accepts and closes would be tried quickly for ever. */
    self->retries = self->connected ? 0 : self->retries;
    if (message.kind == HIVESYNC_V1_HOST_MESSAGE_PONG) {
        plw_timer_cancel(&core->timers, &self->pong);
    } else if (message.kind == HIVESYNC_V1_HOST_MESSAGE_HANDSHAKE) {
        take_handshake(self, &message.as.handshake);
    } else if (message.kind == HIVESYNC_V1_HOST_MESSAGE_ERROR &&
               plw_str_equal(message.as.error.payload.code, PLW_STR("version_mismatch"))) {
        give_up_on_version(self, outdated_in(&message.as.error.payload));
    } else if (message.kind != HIVESYNC_V1_HOST_MESSAGE_UNKNOWN) {
        plw_call *call = call_of(self, answered_by(&message));
        EMIT(core, PLW_HIVESYNC_PLUGIN_MESSAGE,
             .as.received = {message, call ? plw_call_end(call) : 0});
    }
}

static void on_refused(plw_machine *core, plw_str text) {
    plw_call *call = call_of((plugin *)core, plw_hivesync_id_of(core, text));
    if (call)
        EMIT(core, PLW_HIVESYNC_PLUGIN_REFUSED, .as.request = plw_call_end(call));
}

#define PUT_ID(KIND, member)                                                                       \
    case HIVESYNC_V1_PLUGIN_MESSAGE_##KIND:                                                        \
        message.as.member.has_request_id = true;                                                   \
        message.as.member.request_id = id_of_call(core, self->open.next_number);                   \
        break

static plw_status compose(plugin *self, hivesync_v1_plugin_message message, plw_str *text,
                          plw_error *err) {
    plw_machine *core = &self->core;
    switch (message.kind) {
        PUT_ID(REQUEST_PREVIEW, request_preview);
        PUT_ID(APPLY_REFACTOR, apply_refactor);
        PUT_ID(OPEN_EXTERNAL_DIFF, open_external_diff);
    default:
        return plw_error_set(err, PLW_ERR_VALUE,
                             "expected request_preview, apply_refactor or open_external_diff");
    }
    if (hivesync_v1_plugin_message_encode(text, &message, &core->scratch, err) != PLW_OK)
        return err->code;
    if (text->size > core->config.max_message)
        return plw_error_set(err, PLW_ERR_LIMIT, "the message is larger than the size limit");
    return plw_hivesync_refuse_jwt(*text, err);
}

static plw_status ask(plugin *self, const hivesync_v1_plugin_message *message, uint64_t *request,
                      plw_error *err) {
    plw_machine *core = &self->core;
    plw_str text = {0};
    if (compose(self, *message, &text, err) != PLW_OK)
        return err->code;
    if (!self->connected) {
        EMIT(core, PLW_HIVESYNC_PLUGIN_LOST, .as.request = plw_core_number(core, request));
        return PLW_OK;
    }
    plw_call *call = plw_call_begin_tagged(&self->open, 0, PLW_NEVER);
    if (!call || !plw_hivesync_channel_send(&self->channel, text, false)) {
        if (call)
            plw_call_end(call);
        return plw_error_set(err, PLW_ERR_LIMIT, "too many requests are open");
    }
    call->tag = plw_core_number(core, request);
    if (message->kind == HIVESYNC_V1_PLUGIN_MESSAGE_OPEN_EXTERNAL_DIFF)
        EMIT(core, PLW_HIVESYNC_PLUGIN_SENT, .as.request = plw_call_end(call));
    return PLW_OK;
}

plw_status plw_hivesync_plugin_submit_request(plugin *self,
                                              const hivesync_v1_plugin_message *message, plw_ms now,
                                              uint64_t *request, plw_error *err) {
    return PLW_CALL(&self->core, ask(self, message, request, err));
}

static plw_status reconnect(plugin *self, plw_error *err) {
    if (self->core.stopped)
        return plw_error_set(err, PLW_ERR_STATE, "the plugin has been deactivated");
    leave(self, WEBSOCKET_NORMAL);
    self->retries = 0;
    plw_core_after(&self->core, &self->retry, 0);
    return PLW_OK;
}

plw_status plw_hivesync_plugin_reconnect(plugin *self, plw_ms now, plw_error *err) {
    return PLW_CALL(&self->core, reconnect(self, err));
}

static void receive(void *self, const plw_input *input) {
    plw_hivesync_channel_receive(&((plugin *)self)->channel, input);
}

static void stop(void *self) {
    leave(self, WEBSOCKET_NORMAL);
}

static void destroy(void *self) {
    stop(self);
    plw_calls_clear(&((plugin *)self)->open);
}

plugin *plw_hivesync_plugin_create(const plw_config *config, unsigned port,
                                   plw_hivesync_transport transport, plw_error *err) {
    static const plw_behaviour behaviour = {"plw_hivesync_plugin", receive, stop, destroy,
                                            .http = PLW_NO_HTTP};
    if (plw_core_check_port(port, err) != PLW_OK)
        return NULL;
    plugin *self = plw_core_new(sizeof *self, &behaviour, config, PLW_DEFAULT_MAX_SIZE, err);
    if (!self)
        return NULL;
    self->channel = (hivesync_channel){.core = &self->core,
                                       .port = port,
                                       .transport = transport,
                                       .on_open = on_open,
                                       .on_reach = on_reach,
                                       .on_message = on_message,
                                       .on_refused = on_refused,
                                       .on_lost = on_lost};
    self->open = (plw_calls){.core = &self->core, .next_number = 1};
    self->ping = (plw_timer){.fire = on_ping, .owner = self};
    self->pong = (plw_timer){.fire = on_no_pong, .owner = self};
    self->retry = (plw_timer){.fire = on_retry, .owner = self};
    plw_core_after(&self->core, &self->retry, 0);
    return self;
}
