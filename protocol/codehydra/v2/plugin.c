#include "codehydra/v2/plugin.h"

#include "plugwire/internal/text.h"

/* The only one that this plugin opens. */
#define AGENT_TERMINAL 0

/* A change while there was no connection is told on the next. */
static void tell_agent_state(plugin_v2 *self) {
    plw_machine *core = &self->base.core;
    codehydra_v2_api_workspace_agent_lifecycle note = {
        .request.event = self->agent_open
                             ? CODEHYDRA_V2_API_WORKSPACE_AGENT_LIFECYCLE_REQUEST_EVENT_OPEN
                             : CODEHYDRA_V2_API_WORKSPACE_AGENT_LIFECYCLE_REQUEST_EVENT_CLOSE};
    sio_packet packet = {.type = SIO_EVENT};
    if (self->agent_open == self->agent_open_as_told || self->base.client.state != SIO_JOINED)
        return;
    if (codehydra_v2_api_workspace_agent_lifecycle_encode(&packet.payload, &note, &core->scratch,
                                                          NULL) != PLW_OK)
        core->exhausted = true;
    else if (plw_sio_client_send(&self->base.client, &packet))
        self->agent_open_as_told = self->agent_open;
}

static void change_terminal(plugin_v2 *self, window_driver_terminal terminal) {
    plw_machine *core = &self->base.core;
    plw_str line;
    terminal.terminal = AGENT_TERMINAL;
    self->agent_open = terminal.open;
    plw_core_use_driver_limits(core);
    plw_core_report(core, window_driver_terminal_encode(&line, &terminal, &core->scratch, NULL),
                    &line);
    tell_agent_state(self);
}

static void open_agent(plugin_v2 *self, const codehydra_v2_settings *settings) {
    plw_machine *core = &self->base.core;
    bool claude = settings->agentType.as.string == CODEHYDRA_V2_SETTINGS_AGENTTYPE_STRING_CLAUDE;
    window_driver_terminal terminal = {.open = true,
                                       .has_name = true,
                                       .name = claude ? PLW_STR("claude") : PLW_STR("opencode"),
                                       .has_env = true};
    if (codehydra_v2_environment_encode(&terminal.env, &settings->env, &core->scratch, NULL) ==
        PLW_OK)
        change_terminal(self, terminal);
    else
        core->exhausted = true;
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
        change_terminal(self, (window_driver_terminal){.open = false});
    plw_codehydra_ack_event(self, event,
                            (codehydra_v1_result){.kind = CODEHYDRA_V1_RESULT_SUCCESS});
    plw_codehydra_plugin_stop(self);
    plw_core_task(&self->base.core, 0, PLW_STR("shutdown"));
}

static void run_command(plugin_v2 *self, const codehydra_v2_command_request *request,
                        const sio_packet *event) {
    codehydra_v1_command_request same = {.command = request->command,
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
    plw_codehydra_settle(&((plugin_v2 *)core)->calls, ack);
}

static void on_leave(plw_machine *core) {
    plugin_v2 *self = (plugin_v2 *)core;
    plw_calls_clear(&self->prompts);
    plw_codehydra_fail_all(&self->calls, PLW_STR("Host disconnected"));
    plw_codehydra_plugin_leave(core);
}

static plw_status close_terminal(void *owner, plw_raw id, plw_str line, plw_error *err) {
    plugin_v2 *self = owner;
    window_driver_close_terminal asked;
    if (window_driver_close_terminal_decode(&asked, line, &self->base.core.scratch, err) != PLW_OK)
        return err->code;
    if (!self->agent_open || asked.terminal != AGENT_TERMINAL)
        return plw_error_set(err, PLW_ERR_STATE, "no such terminal is open");
    change_terminal(self, (window_driver_terminal){.open = false});
    plw_core_answer(&self->base.core, id, PLW_STR(""));
    return PLW_OK;
}

plw_machine *plw_codehydra_v2_plugin_new(const plw_config *config, unsigned port,
                                         plw_str workspace) {
    static const plw_action actions[] = {{"answer_prompt", plw_codehydra_answer_prompt},
                                         {"close_terminal", close_terminal},
                                         {"call_api", plw_codehydra_call_api},
                                         {0}};
    static const char *const events[] = {"connected",  "disconnected", "command", "prompt",
                                         "status_bar", "terminal",     NULL};
    static const plw_behaviour behaviour = {plw_codehydra_plugin_receive,
                                            plw_codehydra_plugin_stop,
                                            plw_codehydra_plugin_destroy,
                                            actions,
                                            events,
                                            PLW_NO_HTTP};
    plugin_v2 *self = plw_codehydra_plugin_make(sizeof *self, &behaviour, config, port, workspace);
    if (!self)
        return NULL;
    self->calls = (plw_calls){.core = &self->base.core, .on_timeout = plw_codehydra_time_out};
    self->prompts.core = &self->base.core;
    self->base.client.on_event = on_event;
    self->base.client.on_ack = on_ack;
    self->base.client.on_leave = on_leave;
    return &self->base.core;
}
