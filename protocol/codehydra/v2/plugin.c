#include "codehydra/v2/plugin.h"

/* A change while there was no connection is told on the next. */
static void tell_agent_state(plugin_v2 *self) {
    plw_machine *core = &self->base.core;
    codehydra_v2_api_workspace_agent_lifecycle note = {
        .request.event = self->agent_open
                             ? CODEHYDRA_V2_API_WORKSPACE_AGENT_LIFECYCLE_REQUEST_EVENT_OPEN
                             : CODEHYDRA_V2_API_WORKSPACE_AGENT_LIFECYCLE_REQUEST_EVENT_CLOSE};
    if (self->agent_open == self->agent_open_as_told || self->base.client.state != SIO_JOINED)
        return;
    sio_packet packet = {.type = SIO_EVENT,
                         .payload =
                             PLW_JSON(core, codehydra_v2_api_workspace_agent_lifecycle, &note)};
    if (plw_sio_client_send(&self->base.client, &packet))
        self->agent_open_as_told = self->agent_open;
}

static void close_agent(plugin_v2 *self) {
    self->agent_open = false;
    EMIT(&self->base.core, .kind = PLW_CODEHYDRA_PLUGIN_TERMINAL_CLOSED);
    tell_agent_state(self);
}

static void open_agent(plugin_v2 *self, const codehydra_v2_settings *settings) {
    self->agent_open = true;
    EMIT(&self->base.core, PLW_CODEHYDRA_PLUGIN_OPEN_TERMINAL,
         .as.terminal = {settings->agentType.as.string, settings->env});
    tell_agent_state(self);
}

static void reset_layout(plugin_v2 *self) {
    static const char *const commands[] = {
        "workbench.action.closeSidebar", "workbench.action.closeAuxiliaryBar",
        "workbench.action.editorLayoutSingle", "workbench.action.closeAllEditors"};
    for (size_t i = 0; i < PLW_COUNT_OF(commands); i++)
        plw_codehydra_run(&self->base,
                          &(codehydra_v1_command_request){.command = plw_str_from(commands[i])},
                          &(sio_packet){.has_id = false});
}

static void configure(plugin_v2 *self, const codehydra_v2_settings *settings) {
    tell_agent_state(self);
    if (self->configured)
        return;
    self->configured = true;
    if (settings->resetWorkspace)
        reset_layout(self);
    if (settings->env.kind != CODEHYDRA_V2_ENVIRONMENT_NULL &&
        settings->agentType.kind != CODEHYDRA_V2_SETTINGS_AGENTTYPE_NULL)
        open_agent(self, settings);
}

static void shut_down(plugin_v2 *self, const sio_packet *event) {
    if (self->agent_open)
        close_agent(self);
    plw_codehydra_ack_event(self, event,
                            (codehydra_v1_result){.kind = CODEHYDRA_V1_RESULT_SUCCESS});
    plw_codehydra_plugin_stop(self);
    EMIT(&self->base.core, .kind = PLW_CODEHYDRA_PLUGIN_SHUT_DOWN);
}

static void run_command(plugin_v2 *self, const codehydra_v2_command_request *request,
                        const sio_packet *event) {
    codehydra_v1_command_request same = {.command = request->command,
                                         .has_args = request->has_args,
                                         .args = {request->args.items, request->args.count}};
    plw_codehydra_run(&self->base, &same, event);
}

static void on_event(plw_machine *core, const sio_packet *event) {
    plugin_v2 *self = (plugin_v2 *)core;
    codehydra_v2_host_message message;
    plw_error err;
    if (codehydra_v2_host_message_decode(&message, event->payload, &core->scratch, &err) !=
        PLW_OK) {
        plw_codehydra_place_missing_argument(&err);
        plw_codehydra_refuse_request(&self->base, event, &err);
    } else if (message.kind == CODEHYDRA_V2_HOST_MESSAGE_COMMAND) {
        run_command(self, &message.as.command.request, event);
    } else if (message.kind == CODEHYDRA_V2_HOST_MESSAGE_CONFIG) {
        configure(self, &message.as.config.request);
    } else if (message.kind == CODEHYDRA_V2_HOST_MESSAGE_SHUTDOWN) {
        shut_down(self, event);
    } else {
        plw_codehydra_show(self, &message, event);
    }
}

static void on_ack(plw_machine *core, const sio_packet *ack) {
    plw_codehydra_settle(&((plugin_v2 *)core)->sent, ack);
}

static void on_leave(plw_machine *core) {
    plugin_v2 *self = (plugin_v2 *)core;
    plw_calls_clear(&self->prompts);
    plw_codehydra_disconnect(&self->sent, PLW_STR("Host disconnected"));
    plw_codehydra_plugin_leave(core);
}

static plw_status close_terminal(plugin_v2 *self, plw_error *err) {
    if (!self->base.is_v2 || !self->agent_open)
        return plw_error_set(err, PLW_ERR_STATE, "no such terminal is open");
    close_agent(self);
    return PLW_OK;
}

plw_status plw_codehydra_v2_plugin_close_terminal(plugin *self, plw_ms now, plw_error *err) {
    return PLW_CALL(&self->core, close_terminal((plugin_v2 *)self, err));
}

static void on_outcome(plw_machine *core, plw_codehydra_outcome outcome) {
    EMIT(core, PLW_CODEHYDRA_PLUGIN_OUTCOME, .as.outcome = outcome);
}

static plw_status send_call(plugin_v2 *self, const codehydra_v2_plugin_message *message,
                            uint64_t *request, plw_error *err) {
    plw_machine *core = &self->base.core;
    const request_kind *kind = plw_codehydra_call_of(message->kind);
    if (!kind)
        return plw_error_set(err, PLW_ERR_VALUE, "expected one of the api: messages");
    sio_packet packet = {.type = SIO_EVENT, .has_id = kind->timed_out};
    if (plw_codehydra_need_v2(self->base.is_v2, err) != PLW_OK ||
        codehydra_v2_plugin_message_encode(&packet.payload, message, &core->scratch, err) != PLW_OK)
        return err->code;
    if (self->base.client.state != SIO_JOINED) {
        on_outcome(core, (plw_codehydra_outcome){
                             plw_core_number(core, request), PLW_CODEHYDRA_NOT_CONNECTED,
                             .result = plw_codehydra_failure(PLW_STR("Host not connected"))});
        return PLW_OK;
    }
    plw_call *call = NULL;
    if (packet.has_id) {
        call = plw_call_begin_tagged(&self->sent.calls, 0,
                                     plw_core_scaled(core, CODEHYDRA_V2_CALL_TIMEOUT_MS));
        if (!call)
            return plw_error_set(err, PLW_ERR_LIMIT, "Too many calls are open");
        call->about = kind;
        packet.id = call->number;
    }
    if (!plw_sio_client_send(&self->base.client, &packet)) {
        if (call)
            plw_call_end(call);
        return plw_error_set(err, PLW_ERR_LIMIT, "The call is larger than the host takes");
    }
    if (call)
        call->tag = plw_core_number(core, request);
    else
        on_outcome(core, (plw_codehydra_outcome){.request = plw_core_number(core, request)});
    return PLW_OK;
}

plw_status plw_codehydra_v2_plugin_submit_call(plugin *self,
                                               const codehydra_v2_plugin_message *message,
                                               plw_ms now, uint64_t *request, plw_error *err) {
    return PLW_CALL(&self->core, send_call((plugin_v2 *)self, message, request, err));
}

plugin *plw_codehydra_v2_plugin_create(const plw_config *config, unsigned port, plw_str workspace,
                                       plw_error *err) {
    static const plw_behaviour behaviour = {"plw_codehydra_plugin", plw_codehydra_plugin_receive,
                                            plw_codehydra_plugin_stop, plw_codehydra_plugin_destroy,
                                            .http = PLW_NO_HTTP};
    plugin_v2 *self =
        plw_codehydra_plugin_make(sizeof *self, &behaviour, config, port, workspace, err);
    if (!self)
        return NULL;
    plw_codehydra_requests_init(&self->sent, &self->base.core, on_outcome);
    self->prompts.core = &self->base.core;
    self->base.is_v2 = true;
    self->base.client.on_event = on_event;
    self->base.client.on_ack = on_ack;
    self->base.client.on_leave = on_leave;
    return &self->base;
}
