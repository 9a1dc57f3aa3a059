/* The host's events and tasks, as the driver's lines. */
#include "roo/driver.h"

#include "stdio/driver.h"

#define TASK(out, number, KIND, ...)                                                               \
    PLW_TELL(out, PLW_EVENT_TASK, number, roo_driver_task, ROO_DRIVER_TASK_##KIND, __VA_ARGS__)

/* These enums are cast, so they have the order of the schema's. */
_Static_assert((int)PLW_ROO_STOP_INVALID == (int)ROO_DRIVER_STOP_REASON_INVALID, "");
_Static_assert((int)PLW_ROO_SECRET_DELETE == (int)ROO_DRIVER_TASK_SECRET_OPERATION_DELETE, "");
_Static_assert((int)PLW_ROO_DETECTION_STOPPED == (int)ROO_DRIVER_CONTRIBUTION_OUTCOME_STOPPED, "");

plw_status plw_roo_spell_findings(roo_driver_finding_list *out, const plw_roo_finding *findings,
                                  size_t count, plw_arena *arena, plw_error *err) {
    roo_driver_finding *all = plw_arena_alloc(arena, (count + 1) * sizeof *all);
    plw_status status = all ? PLW_OK : plw_core_no_memory(err);
    for (size_t i = 0; all && status == PLW_OK && i < count; i++) {
        all[i] = (roo_driver_finding){.number = findings[i].number,
                                      .extension = findings[i].extension,
                                      .detector = findings[i].detector};
        status = roo_v1_detected_error_encode(&all[i].error, &findings[i].error, arena, err);
    }
    *out = (roo_driver_finding_list){all, count};
    return status;
}

/* It is a report, unless an action waits for it. */
static void tell_analysis(plw_telling *out, const plw_roo_analysis *analysis) {
    roo_driver_contribution *all =
        plw_arena_alloc(out->arena, (analysis->detector_count + 1) * sizeof *all);
    roo_driver_analysis told = {.detectors = {all, analysis->detector_count}};
    out->has_failed |= !all;
    for (size_t i = 0; all && i < analysis->detector_count; i++) {
        const plw_roo_contribution *each = &analysis->detectors[i];
        all[i] =
            (roo_driver_contribution){.extension = each->extension,
                                      .detector = each->detector,
                                      .outcome = (roo_driver_contribution_outcome)each->outcome,
                                      .findings = each->finding_count,
                                      .ms = each->duration,
                                      .has_message = each->outcome != PLW_ROO_DETECTION_OK,
                                      .message = each->message};
    }
    if (!plw_telling_has(out, plw_roo_spell_findings(&told.findings, analysis->findings,
                                                     analysis->finding_count, out->arena, NULL)))
        return;
    if (plw_telling_is_awaited(out, analysis->request))
        plw_tell(out, PLW_EVENT_ANSWER, analysis->request,
                 roo_driver_analysis_encode(&out->text, &told, out->arena, NULL));
    else
        PLW_REPORT(out, roo_driver_analyzed, .analysis = told);
}

static void tell_count(plw_telling *out, plw_str extension, roo_v1_findings_array findings) {
    roo_driver_task_count_findings_item *items =
        plw_arena_alloc(out->arena, findings.count * sizeof *items);
    for (size_t i = 0; items && i < findings.count; i++)
        items[i] = (roo_driver_task_count_findings_item){
            .errorCode = findings.items[i].errorCode,
            .severity = PLW_NAME(roo_v1_severity, findings.items[i].severity)};
    if (plw_telling_has(out, items ? PLW_OK : PLW_ERR_MEMORY))
        TASK(out, 0, COUNT,
             .as.count = {.extension = extension, .findings = {items, findings.count}});
}

static void tell_approval(plw_telling *out, plw_str extension, const plw_roo_approval *approval) {
    plw_raw suggestion;
    if (plw_telling_has(out, roo_v1_suggested_action_encode(&suggestion, &approval->suggestion,
                                                            out->arena, NULL)))
        PLW_REPORT(out, roo_driver_approved, .finding = approval->finding, .extension = extension,
                   .suggestion = suggestion,
                   .by = approval->is_automatic ? ROO_DRIVER_APPROVED_BY_POLICY
                                                : ROO_DRIVER_APPROVED_BY_VALIDATOR);
}

static void tell_words(plw_telling *out, const plw_roo_host_event *told) {
    if (told->kind == PLW_ROO_HOST_MESSAGE)
        PLW_REPORT(out, roo_driver_said, .event = ROO_DRIVER_SAID_EVENT_MESSAGE,
                   .extension = told->extension,
                   .level = PLW_NAME(roo_v1_message_params_kind, told->as.message.kind),
                   .message = told->as.message.message);
    else
        PLW_REPORT(out, roo_driver_said, .event = ROO_DRIVER_SAID_EVENT_LOG,
                   .extension = told->extension,
                   .level = told->kind == PLW_ROO_HOST_PRINTED
                                ? PLW_STR("stderr")
                                : PLW_NAME(roo_v1_log_params_level, told->as.logged.level),
                   .message = told->as.logged.message);
}

void plw_roo_tell_host(plw_telling *out, const void *event) {
    const plw_roo_host_event *told = event;
    const plw_roo_secret *secret = &told->as.secret;
    switch (told->kind) {
    case PLW_ROO_HOST_START_PROCESS:
        TASK(out, told->as.process.task, START, .as.start.index = told->as.process.index);
        break;
    case PLW_ROO_HOST_STOP_PROCESS:
        TASK(out, told->as.process.task, STOP, .as.stop.at_once = told->as.process.at_once);
        break;
    case PLW_ROO_HOST_VERSION_AGREED:
        plw_tell_version(out, told->as.version);
        break;
    case PLW_ROO_HOST_ACTIVATED:
        PLW_REPORT(out, roo_driver_extension_activated, .extension = told->extension,
                   .cause = told->as.activated);
        break;
    case PLW_ROO_HOST_STOPPED:
        PLW_REPORT(out, roo_driver_extension_stopped, .extension = told->extension,
                   .reason = (roo_driver_stop_reason)told->as.stopped.reason,
                   .message = told->as.stopped.message);
        break;
    case PLW_ROO_HOST_SECRET:
        TASK(out, secret->task, SECRET,
             .as.secret = {.extension = told->extension,
                           .operation = (roo_driver_task_secret_operation)secret->operation,
                           .key = secret->key,
                           .value = secret->value});
        break;
    case PLW_ROO_HOST_COUNT:
        tell_count(out, told->extension, told->as.count);
        break;
    case PLW_ROO_HOST_APPROVED:
        tell_approval(out, told->extension, &told->as.approved);
        break;
    case PLW_ROO_HOST_ANALYZED:
        tell_analysis(out, &told->as.analyzed);
        break;
    case PLW_ROO_HOST_STATUS:
        plw_rpc_tell_outcome(out, &told->as.status.rpc);
        break;
    default:
        tell_words(out, told);
    }
}
