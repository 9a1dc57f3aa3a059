/* What version 2 adds to the driver's lines. */
#include "codehydra/driver.h"

#include "codehydra/v2/events.h"
#include "codehydra2_driver.h"
#include "driver_v1.h"
#include "window_driver.h"

/* The only one that this plugin opens. */
#define AGENT_TERMINAL 0

plw_raw plw_codehydra_event(plw_arena *arena, const char *name, plw_raw argument) {
    return argument.size ? plw_driver_format(arena, "[\"%s\",%.*s]", name, PLW_SPAN(argument))
                         : plw_driver_format(arena, "[\"%s\"]", name);
}

/* Moves an error in an `item` of a payload to the `member` of the action that it came from. */
static plw_status blame(plw_order *order, plw_status status, const char *item, const char *member) {
    plw_error *err = order->err;
    if (status == PLW_OK || strncmp(err->pointer, item, strlen(item)) != 0)
        return status;
    plw_str moved = plw_driver_format(order->arena, "%s%s", member, err->pointer + strlen(item));
    return plw_core_fault(err, status, moved.size < sizeof err->pointer ? moved.data : member,
                          err->reason);
}

static plw_status send_config(plw_order *order) {
    PLW_READ(order, codehydra2_driver_send_config, asked, order->line);
    codehydra_v2_settings settings;
    if (codehydra_v2_settings_decode(&settings, asked.config, order->arena, order->err) != PLW_OK)
        return blame(order, order->err->code, "", "/config");
    return blame(order,
                 plw_codehydra_v2_host_submit_config(order->owner, asked.workspace, &settings,
                                                     order->now, order->err),
                 "/1", "/config");
}

static const request_kind *request_named(plw_str name) {
    for (codehydra_v2_host_message_kind each = 0; each < CODEHYDRA_V2_HOST_MESSAGE_UNKNOWN;
         each++) {
        const request_kind *kind = plw_codehydra_request_of(each);
        if (kind && plw_str_equal(name, plw_str_from(kind->name)))
            return kind;
    }
    return NULL;
}

static plw_status send_request(plw_order *order) {
    PLW_READ(order, codehydra2_driver_send_request, asked, order->line);
    const request_kind *kind = request_named(asked.name);
    plw_codehydra_delivery delivery = {asked.workspace, .timeout = asked.timeout_ms};
    codehydra_v2_host_message message;
    if (!kind)
        return plw_core_fault(order->err, PLW_ERR_VALUE, "/name",
                              "expected shutdown or one of the ui: requests");
    plw_raw payload = plw_codehydra_event(order->arena, kind->name, asked.request);
    if (codehydra_v2_host_message_decode(&message, payload, order->arena, order->err) != PLW_OK) {
        plw_codehydra_place_missing_argument(order->err);
        return blame(order, order->err->code, "/1", "/request");
    }
    return blame(order,
                 plw_codehydra_v2_host_submit_request(order->owner, &delivery, &message, order->now,
                                                      &order->request, order->err),
                 "/1", "/request");
}

static plw_status answer_call(plw_order *order) {
    PLW_READ(order, codehydra2_driver_answer_call, asked, order->line);
    plw_codehydra_delivery delivery = {
        asked.workspace, .attachments = {asked.attachments.items, asked.attachments.count}};
    codehydra_v1_result result;
    if (codehydra_v1_result_decode(&result, asked.result, order->arena, order->err) != PLW_OK)
        return blame(order, order->err->code, "", "/result");
    if (plw_codehydra_read_attachments(order, &delivery.attachments) != PLW_OK)
        return order->err->code;
    return blame(order,
                 plw_codehydra_v2_host_submit_result(order->owner, &delivery, asked.call, &result,
                                                     order->now, order->err),
                 "/0", "/result");
}

static void tell_host(plw_telling *out, const void *event) {
    const plw_codehydra_host_event *told = event;
    const plw_codehydra_call *call = &told->as.call;
    driver_v1_arguments parts;
    if (told->kind != PLW_CODEHYDRA_HOST_CALL) {
        plw_codehydra_tell_host(out, event);
        return;
    }
    const plw_str *attachments = plw_codehydra_spell_attachments(out, call->attachments);
    if (plw_telling_has(out, driver_v1_arguments_decode(&parts, call->text, out->arena, NULL)))
        PLW_REPORT(out, codehydra2_driver_api_call, .workspace = call->workspace,
                   .name = plw_str_from(plw_codehydra_call_of(call->message.kind)->name),
                   .has_request = parts.count > 1, .request = parts.items[parts.count - 1],
                   .has_attachments = call->attachments.count > 0,
                   .attachments = {attachments, call->attachments.count},
                   .has_call = call->wants_result, .call = call->number);
}

plw_machine *plw_codehydra_v2_host_new(const plw_config *config, plw_path_style style) {
    static const plw_action actions[] = {{"send_command", plw_codehydra_send_command},
                                         {"is_connected", plw_codehydra_is_connected},
                                         {"set_path_style", plw_codehydra_set_path_style},
                                         {"send_config", send_config},
                                         {"send_request", send_request},
                                         {"answer_call", answer_call},
                                         {0}};
    static const char *const events[] = {"connected", "disconnected", "api_call", NULL};
    static const plw_dialect dialect = {actions, events, tell_host, NULL};
    return plw_driver_attach(plw_codehydra_v2_host_create(config, style, NULL), &dialect);
}

static plw_status answer_prompt(plw_order *order) {
    PLW_READ(order, window_driver_answer_prompt, asked, order->line);
    return plw_codehydra_v2_plugin_submit_answer(order->owner, asked.prompt,
                                                 asked.has_answer ? &asked.answer : NULL,
                                                 order->now, order->err);
}

static plw_status close_terminal(plw_order *order) {
    PLW_READ(order, window_driver_close_terminal, asked, order->line);
    if (asked.terminal != AGENT_TERMINAL)
        return plw_error_set(order->err, PLW_ERR_STATE, "no such terminal is open");
    return plw_codehydra_v2_plugin_close_terminal(order->owner, order->now, order->err);
}

static void tell_terminal(plw_telling *out, const plw_codehydra_terminal *opened) {
    bool is_claude = opened->agent == CODEHYDRA_V2_SETTINGS_AGENTTYPE_STRING_CLAUDE;
    plw_raw variables;
    if (plw_telling_has(out, codehydra_v2_environment_encode(&variables, &opened->environment,
                                                             out->arena, NULL)))
        PLW_REPORT(out, window_driver_terminal, .terminal = AGENT_TERMINAL, .open = true,
                   .has_name = true, .name = is_claude ? PLW_STR("claude") : PLW_STR("opencode"),
                   .has_env = true, .env = variables);
}

static void tell_plugin(plw_telling *out, const void *event) {
    const plw_codehydra_plugin_event *told = event;
    if (told->kind == PLW_CODEHYDRA_PLUGIN_UI)
        plw_codehydra_tell_ui(out, &told->as.ui);
    else if (told->kind == PLW_CODEHYDRA_PLUGIN_OPEN_TERMINAL)
        tell_terminal(out, &told->as.terminal);
    else if (told->kind == PLW_CODEHYDRA_PLUGIN_TERMINAL_CLOSED)
        PLW_REPORT(out, window_driver_terminal, .terminal = AGENT_TERMINAL);
    else if (told->kind == PLW_CODEHYDRA_PLUGIN_SHUT_DOWN)
        plw_tell_task(out, 0, PLW_STR("shutdown"));
    else
        plw_codehydra_tell_plugin(out, event);
}

plw_machine *plw_codehydra_v2_plugin_new(const plw_config *config, unsigned port,
                                         plw_str workspace) {
    static const plw_action actions[] = {{"answer_prompt", answer_prompt},
                                         {"close_terminal", close_terminal},
                                         {"call_api", plw_codehydra_call_api},
                                         {0}};
    static const char *const events[] = {"connected",  "disconnected", "command", "prompt",
                                         "status_bar", "terminal",     NULL};
    static const plw_dialect dialect = {actions, events, tell_plugin, NULL};
    return plw_driver_attach(plw_codehydra_v2_plugin_create(config, port, workspace, NULL),
                             &dialect);
}
