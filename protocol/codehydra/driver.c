#include "codehydra/driver.h"

#include "codehydra_driver.h"
#include "common/base64.h"
#include "driver_v1.h"

plw_status plw_codehydra_read_attachments(plw_order *order,
                                          plw_codehydra_attachments *attachments) {
    return plw_base64_each(plw_base64_decode, &attachments->items, attachments->items,
                           attachments->count, order->arena) == PLW_OK
               ? PLW_OK
               : plw_error_set(order->err, PLW_ERR_VALUE, "an attachment is not base64");
}

const plw_str *plw_codehydra_spell_attachments(plw_telling *out, plw_codehydra_attachments given) {
    const plw_str *spelled = NULL;
    plw_telling_has(
        out, plw_base64_each(plw_base64_encode, &spelled, given.items, given.count, out->arena));
    return spelled;
}

plw_status plw_codehydra_send_command(plw_order *order) {
    PLW_READ(order, codehydra_driver_send_command, asked, order->line);
    plw_codehydra_delivery delivery = {
        asked.workspace, {asked.attachments.items, asked.attachments.count}, asked.timeout_ms};
    codehydra_v1_command_request command = {.command = asked.command,
                                            .has_args = asked.has_args,
                                            .args = {asked.args.items, asked.args.count}};
    if (plw_codehydra_read_attachments(order, &delivery.attachments) != PLW_OK)
        return order->err->code;
    return plw_codehydra_host_submit_command(order->owner, &delivery, &command, order->now,
                                             &order->request, order->err);
}

plw_status plw_codehydra_is_connected(plw_order *order) {
    PLW_READ(order, codehydra_driver_is_connected, asked, order->line);
    return PLW_DETAILS(
        order, codehydra_driver_connection_state,
        .connected = plw_codehydra_host_is_connected(order->owner, asked.workspace, order->now));
}

plw_status plw_codehydra_set_path_style(plw_order *order) {
    PLW_READ(order, codehydra_driver_set_path_style, asked, order->line);
    bool is_windows = asked.style == CODEHYDRA_DRIVER_SET_PATH_STYLE_STYLE_WINDOWS;
    return plw_codehydra_host_set_path_style(
        order->owner, is_windows ? PLW_PATH_WINDOWS : PLW_PATH_POSIX, order->err);
}

static void tell_presence(plw_telling *out, bool is_connected, plw_str workspace) {
    PLW_REPORT(out, codehydra_driver_presence, .workspace = workspace,
               .event = is_connected ? CODEHYDRA_DRIVER_PRESENCE_EVENT_CONNECTED
                                     : CODEHYDRA_DRIVER_PRESENCE_EVENT_DISCONNECTED);
}

static void tell_outcome(plw_telling *out, const plw_codehydra_outcome *outcome) {
    size_t count = outcome->attachments.count;
    const plw_str *attachments = plw_codehydra_spell_attachments(out, outcome->attachments);
    plw_raw result;
    if (plw_telling_has(out,
                        codehydra_v1_result_encode(&result, &outcome->result, out->arena, NULL)))
        PLW_TELL(out, PLW_EVENT_ANSWER, outcome->request, codehydra_driver_command_outcome,
                 .result = result, .has_attachments = count > 0,
                 .attachments = {attachments, count});
}

void plw_codehydra_tell_host(plw_telling *out, const void *event) {
    const plw_codehydra_host_event *told = event;
    if (told->kind == PLW_CODEHYDRA_HOST_OUTCOME)
        tell_outcome(out, &told->as.outcome);
    else
        tell_presence(out, told->kind == PLW_CODEHYDRA_HOST_CONNECTED, told->as.workspace);
}

static void tell_command(plw_telling *out, const plw_codehydra_command *command) {
    size_t count = command->attachments.count;
    const plw_str *attachments = plw_codehydra_spell_attachments(out, command->attachments);
    if (!out->has_failed)
        PLW_REPORT(out, driver_v1_command, .command = command->request.command,
                   .args = {command->request.args.items, command->request.args.count},
                   .has_attachments = count > 0, .attachments = {attachments, count},
                   .has_call = true, .call = command->call);
}

void plw_codehydra_tell_plugin(plw_telling *out, const void *event) {
    const plw_codehydra_plugin_event *told = event;
    if (told->kind == PLW_CODEHYDRA_PLUGIN_COMMAND)
        tell_command(out, &told->as.command);
    else if (told->kind == PLW_CODEHYDRA_PLUGIN_OUTCOME)
        tell_outcome(out, &told->as.outcome);
    else
        tell_presence(out, told->kind == PLW_CODEHYDRA_PLUGIN_CONNECTED, told->as.workspace);
}

plw_machine *plw_codehydra_host_new(const plw_config *config, plw_path_style style) {
    static const plw_action actions[] = {{"send_command", plw_codehydra_send_command},
                                         {"is_connected", plw_codehydra_is_connected},
                                         {"set_path_style", plw_codehydra_set_path_style},
                                         {0}};
    static const char *const events[] = {"connected", "disconnected", NULL};
    static const plw_dialect dialect = {actions, events, plw_codehydra_tell_host, NULL};
    return plw_driver_attach(plw_codehydra_host_create(config, style, NULL), &dialect);
}

plw_machine *plw_codehydra_plugin_new(const plw_config *config, unsigned port, plw_str workspace) {
    static const char *const events[] = {"connected", "disconnected", "command", NULL};
    static const plw_dialect dialect = {NULL, events, plw_codehydra_tell_plugin, NULL};
    return plw_driver_attach(plw_codehydra_plugin_create(config, port, workspace, NULL), &dialect);
}

plw_status plw_codehydra_plugin_finish(plw_machine *machine, uint64_t call,
                                       const codehydra_v1_result *result,
                                       const plw_str *attachments, size_t attachment_count,
                                       plw_ms now) {
    static const codehydra_v1_result unsendable = {
        .kind = CODEHYDRA_V1_RESULT_FAILURE,
        .as.failure.error = PLW_STR_INIT("The result cannot be sent: an attachment is not base64")};
    plw_codehydra_attachments bytes = {.count = attachment_count};
    plw_core_enter(machine, now);
    bool are_read = plw_base64_each(plw_base64_decode, &bytes.items, attachments, attachment_count,
                                    &machine->scratch) == PLW_OK;
    plw_status status = plw_codehydra_plugin_submit_result(plw_codehydra_plugin_of(machine), call,
                                                           are_read ? result : &unsendable,
                                                           are_read ? &bytes : NULL, now, NULL);
    return plw_core_leave_with(machine, status, NULL);
}
