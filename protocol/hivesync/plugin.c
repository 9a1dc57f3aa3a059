/* The plugin's heartbeat, retries, version check and open requests. */
#include "common/calls.h"
#include "hivesync/channel.h"
#include "hivesync/reactions.h"

#include "plugwire/internal/number.h"
#include "plugwire/internal/text.h"

#include <inttypes.h>
#include <string.h>

typedef struct plugin {
    plw_machine core;
    hivesync_channel channel;
    plw_calls open; /* The caller of each is its action's id. */
    plw_timer ping;
    plw_timer pong;
    plw_timer retry;
    unsigned retries; /* Since the host was last heard. */
    bool connected;
} plugin;

static void answer(plugin *self, plw_raw id, hivesync_driver_ending ending) {
    plw_str details;
    if (hivesync_driver_ending_encode(&details, &ending, &self->core.scratch, NULL) == PLW_OK)
        plw_core_answer(&self->core, id, details);
    else
        self->core.exhausted = true;
}

static void settle(plugin *self, plw_call *call, hivesync_driver_ending ending) {
    if (!call)
        return;
    answer(self, call->caller, ending);
    plw_call_end(call);
}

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
        settle(self, self->open.oldest,
               (hivesync_driver_ending){.outcome = HIVESYNC_DRIVER_ENDING_OUTCOME_LOST});
    if (self->connected)
        plw_hivesync_show_status(&self->core, HIVESYNC_DRIVER_STATUS_STATE_DISCONNECTED);
    self->connected = false;
}

static void on_lost(plw_machine *core) {
    plugin *self = (plugin *)core;
    bool was_connected = self->connected;
    bool given_up = self->retries >= HIVESYNC_V1_QUICK_RETRIES;
    leave(self, WEBSOCKET_GOING_AWAY);
    if (given_up && (was_connected || self->retries == HIVESYNC_V1_QUICK_RETRIES))
        plw_hivesync_show_status(core, HIVESYNC_DRIVER_STATUS_STATE_UNAVAILABLE);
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
    plw_str text;
    if (hivesync_v1_plugin_message_encode(&text, &message, &self->core.scratch, NULL) == PLW_OK)
        plw_hivesync_channel_send(&self->channel, text,
                                  message.kind == HIVESYNC_V1_PLUGIN_MESSAGE_PING);
    else
        self->core.exhausted = true;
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
    plw_hivesync_show_status(core, HIVESYNC_DRIVER_STATUS_STATE_CONNECTED);
}

static void give_up_on_version(plugin *self, bool side_known, bool update_host) {
    plw_core_log(&self->core, "the host has another major version, so there are no retries");
    leave(self, WEBSOCKET_NORMAL);
    plw_hivesync_show_upgrade_notice(&self->core, side_known, update_host);
}

/* False for a message that answers no request. */
static bool ending_of(const hivesync_v1_host_message *reply, hivesync_driver_ending *ending,
                      plw_str *id) {
    switch (reply->kind) {
    case HIVESYNC_V1_HOST_MESSAGE_PREVIEW_READY:
        *id = reply->as.preview_ready.request_id;
        ending->outcome = HIVESYNC_DRIVER_ENDING_OUTCOME_PREVIEW_READY;
        ending->has_preview_token = true;
        ending->preview_token = reply->as.preview_ready.payload.preview_token;
        return true;
    case HIVESYNC_V1_HOST_MESSAGE_REFACTOR_APPLIED:
        *id = reply->as.refactor_applied.request_id;
        ending->outcome = reply->as.refactor_applied.payload.success
                              ? HIVESYNC_DRIVER_ENDING_OUTCOME_REFACTOR_APPLIED
                              : HIVESYNC_DRIVER_ENDING_OUTCOME_REFACTOR_FAILED;
        return true;
    case HIVESYNC_V1_HOST_MESSAGE_REFACTOR_FAILED:
        *id = reply->as.refactor_failed.request_id;
        ending->outcome = HIVESYNC_DRIVER_ENDING_OUTCOME_REFACTOR_FAILED;
        return true;
    case HIVESYNC_V1_HOST_MESSAGE_ERROR:
        *id = reply->as.error.request_id;
        ending->outcome = HIVESYNC_DRIVER_ENDING_OUTCOME_ERROR;
        return true;
    default:
        return false;
    }
}

static void on_message(plw_machine *core, plw_str text) {
    plugin *self = (plugin *)core;
    hivesync_v1_host_message message;
    hivesync_driver_ending ending = {0};
    plw_error err;
    if (hivesync_v1_host_message_decode(&message, text, &core->scratch, &err) != PLW_OK) {
        core->exhausted |= err.code == PLW_ERR_MEMORY;
        plw_core_log(core, "an invalid message of %zu bytes: %s", text.size, err.reason);
        return;
    }
    const hivesync_v1_error_payload *error = &message.as.error.payload;
    /* Not on connecting, or a host that only accepts and closes would be tried quickly for ever. */
    self->retries = self->connected ? 0 : self->retries;
    if (message.kind == HIVESYNC_V1_HOST_MESSAGE_PONG) {
        plw_timer_cancel(&core->timers, &self->pong);
    } else if (message.kind == HIVESYNC_V1_HOST_MESSAGE_HANDSHAKE) {
        plw_agreement result = plw_hivesync_agree(core, &message.as.handshake);
        if (result != PLW_VERSION_AGREED)
            give_up_on_version(self, true, result == PLW_VERSION_PEER_TOO_OLD);
    } else if (message.kind == HIVESYNC_V1_HOST_MESSAGE_ERROR &&
               plw_str_equal(error->code, PLW_STR("version_mismatch"))) {
        give_up_on_version(self, error->has_update,
                           error->update == HIVESYNC_V1_ERROR_PAYLOAD_UPDATE_HOST);
    } else {
        plw_str id;
        plw_hivesync_react(core, &message);
        if (ending_of(&message, &ending, &id))
            settle(self, call_of(self, id), ending);
    }
}

static void on_refused(plw_machine *core, plw_str text) {
    plugin *self = (plugin *)core;
    plw_call *call = call_of(self, plw_hivesync_id_of(core, text));
    if (call)
        plw_hivesync_show_error(core,
                                &(hivesync_v1_error_payload){.code = PLW_STR("invalid_payload")});
    settle(self, call, (hivesync_driver_ending){.outcome = HIVESYNC_DRIVER_ENDING_OUTCOME_ERROR});
}

/* The payload goes through the message's own codec, so that nothing invalid is ever sent. */
static plw_status compose(plugin *self, const hivesync_driver_ask *asked, plw_str *text,
                          plw_error *err) {
    static const char *const types[] = {
        [HIVESYNC_DRIVER_ASK_ACTION_REQUEST_PREVIEW] = "request_preview",
        [HIVESYNC_DRIVER_ASK_ACTION_APPLY_REFACTOR] = "apply_refactor",
        [HIVESYNC_DRIVER_ASK_ACTION_OPEN_EXTERNAL_DIFF] = "open_external_diff"};
    plw_machine *core = &self->core;
    hivesync_v1_plugin_message message;
    plw_str payload;
    if (hivesync_driver_payload_encode(&payload, &asked->payload, &core->scratch, err) != PLW_OK)
        return err->code;
    plw_str head = plw_core_format(
        core, "{\"type\":\"%s\",\"request_id\":\"%s\",\"payload\":", types[asked->action],
        id_of_call(core, self->open.next_number).data);
    plw_core_use_wire_limits(core);
    if (hivesync_v1_plugin_message_decode(
            &message, plw_core_join(core, plw_core_join(core, head, payload), PLW_STR("}")),
            &core->scratch, err) != PLW_OK ||
        hivesync_v1_plugin_message_encode(text, &message, &core->scratch, err) != PLW_OK)
        return err->code;
    if (text->size > core->config.max_message)
        return plw_error_set(err, PLW_ERR_LIMIT, "the message is larger than the size limit");
    return plw_hivesync_holds_jwt(*text)
               ? plw_error_set(err, PLW_ERR_VALUE, "it holds a JWT, which may not go on the wire")
               : PLW_OK;
}

static plw_status ask(void *owner, plw_raw id, plw_str line, plw_error *err) {
    plugin *self = owner;
    hivesync_driver_ask asked;
    plw_str text = {0};
    if (hivesync_driver_ask_decode(&asked, line, &self->core.scratch, err) != PLW_OK ||
        compose(self, &asked, &text, err) != PLW_OK)
        return err->code;
    if (!self->connected) {
        answer(self, id, (hivesync_driver_ending){.outcome = HIVESYNC_DRIVER_ENDING_OUTCOME_LOST});
        return PLW_OK;
    }
    plw_call *call = plw_call_begin(&self->open, id, PLW_NEVER);
    if (!call || !plw_hivesync_channel_send(&self->channel, text, false)) {
        if (call)
            plw_call_end(call);
        return plw_error_set(err, PLW_ERR_LIMIT, "too many requests are open");
    }
    if (asked.action == HIVESYNC_DRIVER_ASK_ACTION_OPEN_EXTERNAL_DIFF)
        settle(self, call,
               (hivesync_driver_ending){.outcome = HIVESYNC_DRIVER_ENDING_OUTCOME_SENT});
    return PLW_OK;
}

static plw_status reconnect(void *owner, plw_raw id, plw_str line, plw_error *err) {
    plugin *self = owner;
    (void)line;
    if (self->core.stopped)
        return plw_error_set(err, PLW_ERR_STATE, "the plugin has been deactivated");
    leave(self, WEBSOCKET_NORMAL);
    self->retries = 0;
    plw_core_after(&self->core, &self->retry, 0);
    plw_core_answer(&self->core, id, PLW_STR(""));
    return PLW_OK;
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

plw_machine *plw_hivesync_plugin_new(const plw_config *config, unsigned port,
                                     plw_hivesync_transport transport) {
    static const plw_action actions[] = {{"request_preview", ask},
                                         {"apply_refactor", ask},
                                         {"open_external_diff", ask},
                                         {"reconnect", reconnect},
                                         {0}};
    static const char *const events[] = {
        "status",      "version_agreed",      "show_preview",
        "reload_file", "open_suggestion",     "show_refactor_failure",
        "show_error",  "show_upgrade_notice", NULL};
    static const plw_behaviour behaviour = {receive, stop, destroy, actions, events, PLW_NO_HTTP};
    plugin *self = plw_core_new(sizeof *self, &behaviour, config, PLW_DEFAULT_MAX_SIZE);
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
    return &self->core;
}
