#include "roo/driver.h"

#include "stdio_driver.h"

static plw_status run_command(plw_order *order) {
    PLW_READ(order, roo_driver_run_command, asked, order->line);
    return plw_roo_host_run_command(order->owner, asked.command, order->now) == PLW_OK
               ? PLW_OK
               : plw_core_no_memory(order->err);
}

static plw_status change_mode(plw_order *order) {
    PLW_READ(order, roo_driver_change_mode, asked, order->line);
    return plw_roo_host_change_mode(order->owner, asked.mode, order->now, order->err);
}

static plw_status start_task(plw_order *order) {
    PLW_READ(order, roo_driver_start_task, asked, order->line);
    PLW_READ(order, roo_v1_history, history, asked.has_history ? asked.history : PLW_STR("[]"));
    return plw_roo_host_start_task(order->owner, asked.taskId, asked.userPrompt, &history,
                                   order->now, order->err);
}

static plw_status open_file(plw_order *order) {
    PLW_READ(order, roo_driver_open_file, asked, order->line);
    return plw_roo_host_open_file(order->owner, asked.path, asked.languageId, order->now,
                                  order->err);
}

static plw_status analyze_text(plw_order *order, plw_raw text) {
    PLW_READ(order, roo_v1_analysis_target, target, text);
    return plw_roo_host_submit_analysis(order->owner, &target, order->now, &order->request,
                                        order->err);
}

static plw_status analyze(plw_order *order) {
    PLW_READ(order, roo_driver_analyze, asked, order->line);
    return analyze_text(order, asked.target);
}

static plw_status configure_text(plw_order *order, plw_raw text) {
    PLW_READ(order, roo_driver_settings, settings, text);
    return plw_roo_host_set_settings(order->owner, &settings, order->now, order->err);
}

static plw_status configure(plw_order *order) {
    PLW_READ(order, roo_driver_configure, asked, order->line);
    return configure_text(order, asked.settings);
}

static plw_status set_enabled(plw_order *order) {
    PLW_READ(order, roo_driver_set_enabled, asked, order->line);
    return plw_roo_host_set_enabled(order->owner, asked.extension, asked.enabled, order->now,
                                    order->err);
}

static plw_status list(plw_order *order) {
    PLW_READ(order, roo_driver_list_findings, asked, order->line);
    bool only_queued = asked.action == ROO_DRIVER_LIST_FINDINGS_ACTION_LIST_QUEUE;
    size_t count = plw_roo_host_list_findings(order->owner, only_queued, NULL, 0);
    plw_roo_finding *all = plw_arena_alloc(order->arena, (count + 1) * sizeof *all);
    roo_driver_finding_list spelled;
    if (!all)
        return plw_core_no_memory(order->err);
    plw_roo_host_list_findings(order->owner, only_queued, all, count);
    if (plw_roo_spell_findings(&spelled, all, count, order->arena, order->err) != PLW_OK)
        return order->err->code;
    return PLW_DETAILS(order, roo_driver_listing, .findings = spelled);
}

static plw_status resolve(plw_order *order) {
    PLW_READ(order, roo_driver_resolve, asked, order->line);
    return plw_roo_host_resolve(order->owner, asked.finding,
                                asked.has_actionId ? &asked.actionId : NULL, order->now,
                                order->err);
}

/* The other requests change an extension's state or carry a target, so they have their own ways. */
static plw_status call(plw_order *order) {
    PLW_READ(order, stdio_driver_call, asked, order->line);
    if (!plw_str_equal(asked.method, PLW_STR("status")))
        return plw_core_fault(order->err, PLW_ERR_VALUE, "/method",
                              "only status can be called by hand");
    PLW_READ(order, roo_v1_nothing, params, asked.has_params ? asked.params : PLW_STR("{}"));
    plw_str name = asked.has_plugin ? asked.plugin : plw_roo_host_extension_name(order->owner, 0);
    plw_status status = plw_roo_host_submit_status(order->owner, name, &params, asked.timeout_ms,
                                                   order->now, &order->request, order->err);
    return status == PLW_ERR_VALUE
               ? plw_core_fault(order->err, status, "/plugin", order->err->reason)
               : status;
}

plw_machine *plw_roo_host_new(const plw_config *config, const plw_roo_host_options *options) {
    static const plw_action actions[] = {{"run_command", run_command},
                                         {"change_mode", change_mode},
                                         {"start_task", start_task},
                                         {"open_file", open_file},
                                         {"analyze", analyze},
                                         {"configure", configure},
                                         {"set_enabled", set_enabled},
                                         {"list_problems", list},
                                         {"list_queue", list},
                                         {"resolve", resolve},
                                         {"call", call},
                                         {0}};
    static const char *const events[] = {"extension_activated",
                                         "extension_stopped",
                                         "log",
                                         "message",
                                         "approved",
                                         "version_agreed",
                                         NULL};
    static const plw_dialect dialect = {actions, events, plw_roo_tell_host, NULL};
    return plw_driver_attach(plw_roo_host_create(config, options, NULL), &dialect);
}

static plw_status take_text(plw_machine *host, plw_status (*take)(plw_order *, plw_raw),
                            plw_raw text, plw_ms now, plw_error *err) {
    plw_core_enter(host, now);
    plw_order order = {host, plw_roo_host_of(host), .now = now, .arena = &host->scratch,
                       .err = err ? err : &host->unwanted};
    return plw_core_leave_with(host, take(&order, text), err);
}

plw_status plw_roo_host_configure(plw_machine *host, plw_raw settings, plw_ms now, plw_error *err) {
    return take_text(host, configure_text, settings, now, err);
}

plw_status plw_roo_host_analyze(plw_machine *host, plw_raw target, plw_ms now, plw_error *err) {
    return take_text(host, analyze_text, target, now, err);
}

plw_status plw_roo_host_add(plw_machine *host, const plw_roo_extension *extension, plw_error *err) {
    return plw_roo_host_add_extension(plw_roo_host_of(host), extension, err);
}

plw_status plw_roo_host_start(plw_machine *host, plw_ms now) {
    return plw_roo_host_start_up(plw_roo_host_of(host), now);
}

plw_status plw_roo_host_enable(plw_machine *host, size_t index, bool enabled, plw_ms now) {
    plw_roo_host *self = plw_roo_host_of(host);
    plw_status status = plw_roo_host_set_enabled(self, plw_roo_host_extension_name(self, index),
                                                 enabled, now, NULL);
    return status == PLW_ERR_MEMORY ? status : PLW_OK;
}

plw_status plw_roo_host_failed(plw_machine *host, uint64_t task, const char *reason, plw_ms now) {
    return plw_roo_host_report_failure(plw_roo_host_of(host), task, reason, now);
}

plw_status plw_roo_host_used(plw_machine *host, uint64_t task, plw_roo_usage usage, plw_ms now) {
    return plw_roo_host_report_usage(plw_roo_host_of(host), task, usage, now);
}

plw_status plw_roo_host_printed(plw_machine *host, uint64_t task, plw_str line, plw_ms now) {
    return plw_roo_host_report_line(plw_roo_host_of(host), task, line, now);
}

plw_status plw_roo_host_secret_done(plw_machine *host, plw_str extension, uint64_t task,
                                    const char *error, plw_str value, plw_ms now) {
    return plw_roo_host_submit_secret(plw_roo_host_of(host), extension, task, error,
                                      value.data ? &value : NULL, now);
}
