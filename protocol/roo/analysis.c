/* One target's way through the detectors: choosing them, calling them, and checking what they
 * find. */
#include "roo/host.h"

#include <inttypes.h>
#include <string.h>

#define MOST_OPEN_ANALYSES 256

typedef struct roo_deadline {
    struct roo_deadline *prev, *next;
    plw_timer timer;
} roo_deadline;

typedef struct detection {
    roo_analysis *analysis;
    plw_str detector;
    plw_ms began;
    roo_deadline *deadline;
} detection;

void plw_roo_free_analysis(roo_analysis *analysis) {
    plw_arena_free(&analysis->inputs);
    plw_arena_free(&analysis->arena);
    free(analysis);
}

static void release(roo_host *host, roo_analysis *analysis) {
    if (--analysis->open > 0)
        return;
    DL_DELETE(host->analyses, analysis);
    host->analysis_count--;
    plw_arena_free(&analysis->inputs);
    plw_roo_publish(host, analysis);
}

static bool is_chosen(const roo_extension *extension, const roo_v1_detector *detector,
                      const roo_v1_detect_params *asked) {
    const roo_v1_analysis_target *target = &asked->analysisTarget;
    roo_v1_strings languages = detector->targetLanguageIds;
    roo_v1_strings modes = detector->targetModes;
    bool has_type = !detector->has_targetTypes;
    for (size_t i = 0; i < detector->targetTypes.count; i++)
        has_type |= detector->targetTypes.items[i] == target->targetType;
    return has_type && plw_roo_is_wanted(extension, detector) &&
           (!detector->has_targetLanguageIds || !target->has_languageId ||
            plw_roo_lists(languages.items, languages.count, target->languageId)) &&
           (!detector->has_targetModes ||
            plw_roo_lists(modes.items, modes.count, asked->taskContext.currentMode));
}

static void note(roo_extension *extension, const detection *run, plw_roo_detection outcome,
                 size_t findings, plw_str message) {
    plw_machine *core = &extension->host->core;
    roo_analysis *analysis = run->analysis;
    message.data = plw_core_check(core, plw_arena_copy(&analysis->arena, message));
    plw_roo_contribution *all =
        plw_core_check(core, plw_arena_append(&analysis->arena, analysis->contributions,
                                              analysis->contribution_count, sizeof *all));
    if (!all || !message.data)
        return;
    analysis->contributions = all;
    analysis->bytes += message.size;
    all[analysis->contribution_count++] = (plw_roo_contribution){
        extension->name, run->detector, outcome, findings, core->now - run->began, message};
}

static void note_stopped(roo_extension *extension, const detection *run) {
    note(extension, run, PLW_ROO_DETECTION_STOPPED, 0, plw_str_from(extension->fault));
}

static plw_status check_findings(const roo_extension *extension, roo_v1_findings_array findings,
                                 plw_error *err) {
    plw_machine *core = &extension->host->core;
    if (findings.count > ROO_V1_MOST_FINDINGS)
        return plw_core_fault(err, PLW_ERR_VALUE, "/result",
                              "there are more findings than one result may have");
    for (size_t i = 0; i < findings.count; i++) {
        const roo_v1_range *range = &findings.items[i].range;
        if (!plw_roo_is_own_id(extension, findings.items[i].extensionId))
            return plw_core_fault(err, PLW_ERR_VALUE,
                                  plw_core_format(core, "/result/%zu/extensionId", i).data,
                                  "a finding has another extension's id");
        if (range->endLine < range->startLine ||
            (range->endLine == range->startLine && range->endCharacter < range->startCharacter))
            return plw_core_fault(err, PLW_ERR_VALUE,
                                  plw_core_format(core, "/result/%zu/range", i).data,
                                  "the range ends before it starts");
    }
    return PLW_OK;
}

static void keep(roo_extension *extension, const detection *run,
                 const roo_v1_detected_error *error) {
    roo_host *host = extension->host;
    roo_analysis *analysis = run->analysis;
    plw_roo_finding finding = {++host->last_finding, extension->name, run->detector, *error};
    if (!error->has_filePath && analysis->asked.analysisTarget.has_filePath) {
        finding.error.has_filePath = true;
        finding.error.filePath = analysis->path;
    }
    roo_finding *all =
        plw_core_check(&host->core, plw_arena_append(&analysis->arena, analysis->findings,
                                                     analysis->finding_count, sizeof *all));
    if (!all)
        return;
    analysis->findings = all;
    all[analysis->finding_count++].shown = finding;
}

static plw_status take_findings(roo_extension *extension, const detection *run, plw_str response,
                                plw_error *err) {
    plw_arena *arena = &run->analysis->arena;
    roo_v1_detect_reply reply;
    run->analysis->bytes += response.size;
    arena->max_depth = extension->host->core.config.max_depth;
    if (roo_v1_detect_reply_decode(&reply, response, arena, err) != PLW_OK)
        return err->code;
    roo_v1_findings_array findings = {0};
    if (reply.result.kind == ROO_V1_FINDINGS_ARRAY)
        findings = reply.result.as.array;
    if (check_findings(extension, findings, err) != PLW_OK)
        return err->code;
    size_t before = run->analysis->finding_count;
    for (size_t i = 0; i < findings.count; i++) {
        roo_v1_detected_error error = findings.items[i];
        if (error.has_filePath &&
            plw_roo_confine(extension->host, &error.filePath, arena, "", err) != PLW_OK) {
            run->analysis->finding_count = before;
            note(extension, run, PLW_ROO_DETECTION_FAILED, 0,
                 plw_core_format(&extension->host->core, "/result/%zu/filePath: %s", i,
                                 err->reason));
            return PLW_OK;
        }
        keep(extension, run, &error);
    }
    note(extension, run, PLW_ROO_DETECTION_OK, findings.count, PLW_STR(""));
    plw_roo_count(extension, findings);
    return PLW_OK;
}

static void time_out(void *owner) {
    roo_extension *extension = owner;
    roo_host *host = extension->host;
    plw_roo_halt(extension, PLW_ROO_STOP_TIMEOUT,
                 plw_core_format(&host->core, "detect: no response within %" PRIu64 " ms",
                                 host->options.detect_timeout));
}

/* Later calls may have waited behind this one, so their time starts anew. Earlier ones have not,
 * and one that hangs is found however many others are answered. */
static void end_deadline(roo_extension *extension, roo_deadline *ended, bool is_answered) {
    roo_host *host = extension->host;
    for (roo_deadline *each = ended->next; is_answered && each; each = each->next)
        plw_core_after(&host->core, &each->timer, host->options.detect_timeout);
    plw_timer_cancel(&host->core.timers, &ended->timer);
    DL_DELETE(extension->deadlines, ended);
}

static void on_detected(rpc_peer *peer, rpc_outcome *outcome) {
    roo_extension *extension = (roo_extension *)peer;
    const detection *run = (const void *)outcome->context.data;
    plw_error err;
    end_deadline(extension, run->deadline,
                 outcome->ending == PLW_RPC_RESULT || outcome->ending == PLW_RPC_ERROR);
    /* One that logs a line for each of many quick calls is at work, and no flood. */
    extension->cpu.spent = extension->refusals.spent = 0;
    if (outcome->ending == PLW_RPC_RESULT &&
        take_findings(extension, run, outcome->text, &err) != PLW_OK)
        plw_rpc_invalidate(peer->core, outcome, &err);
    if (outcome->ending == PLW_RPC_ERROR) {
        note(extension, run, PLW_ROO_DETECTION_FAILED, 0, outcome->message);
    } else if (outcome->ending != PLW_RPC_RESULT) {
        /* A call of an earlier process says nothing about one that has been started since. */
        if (extension->state != EXTENSION_STARTING)
            plw_roo_halt_for(extension, "detect", outcome);
        note_stopped(extension, run);
    }
    release(extension->host, run->analysis);
}

static void detect(roo_extension *extension, detection *run) {
    roo_host *host = extension->host;
    rpc_request request = {"detect", .on_outcome = on_detected,
                           .context = {(const char *)run, sizeof *run}};
    plw_error err;
    run->deadline =
        plw_core_check(&host->core, plw_arena_alloc(&run->analysis->arena, sizeof *run->deadline));
    if (!run->deadline)
        return;
    *run->deadline = (roo_deadline){.timer = {.fire = time_out, .owner = extension}};
    run->analysis->asked.detectorId = run->detector;
    if (roo_v1_detect_params_encode(&request.params, &run->analysis->asked, &host->core.scratch,
                                    &err) == PLW_OK &&
        plw_rpc_call(&extension->peer, &request, &err) == PLW_OK) {
        run->analysis->open++;
        DL_APPEND(extension->deadlines, run->deadline);
        plw_core_after(&host->core, &run->deadline->timer, host->options.detect_timeout);
    } else {
        note(extension, run, PLW_ROO_DETECTION_FAILED, 0, plw_str_from(err.reason));
    }
}

static void wait_for(roo_extension *extension, roo_analysis *analysis) {
    roo_waiter *waiter =
        plw_core_check(&extension->host->core, plw_arena_alloc(&analysis->arena, sizeof *waiter));
    if (!waiter)
        return;
    *waiter = (roo_waiter){.analysis = analysis};
    DL_APPEND(extension->waiters, waiter);
    analysis->open++;
}

static void consult(roo_extension *extension, roo_analysis *analysis, bool has_waited) {
    roo_v1_manifest_contributes_errorDetectors declared =
        extension->manifest.contributes.errorDetectors;
    bool may_have_one = extension->is_bare;
    for (size_t i = 0; i < declared.count; i++) {
        detection run = {analysis, declared.items[i].id, extension->host->core.now, NULL};
        if (!is_chosen(extension, &declared.items[i], &analysis->asked))
            continue;
        may_have_one = true;
        if (extension->state == EXTENSION_ACTIVE && extension->registered[i])
            detect(extension, &run);
        else if (extension->state == EXTENSION_ACTIVE)
            note(extension, &run, PLW_ROO_DETECTION_FAILED, 0,
                 PLW_STR("the detector is not registered"));
        else if (extension->state == EXTENSION_STOPPED ||
                 (extension->state == EXTENSION_IDLE && has_waited))
            note_stopped(extension, &run);
    }
    if ((extension->state == EXTENSION_STARTING || extension->next_cause.size) && may_have_one)
        wait_for(extension, analysis);
}

void plw_roo_release_waiters(roo_extension *extension) {
    roo_waiter *next = extension->waiters;
    extension->waiters = NULL;
    while (next) {
        roo_analysis *analysis = next->analysis;
        next = next->next;
        consult(extension, analysis, true);
        release(extension->host, analysis);
    }
}

/* The context is copied, because the user may go on while an extension starts. */
static plw_status prepare(roo_host *host, roo_analysis *analysis,
                          const roo_v1_analysis_target *given, plw_error *err) {
    roo_v1_analysis_target *target = &analysis->asked.analysisTarget;
    plw_raw text;
    /* A target lies two levels down in its request. */
    analysis->inputs.max_depth =
        host->core.config.max_depth > 2 ? host->core.config.max_depth - 2 : 1;
    if (roo_v1_analysis_target_encode(&text, given, &host->core.scratch, err) != PLW_OK ||
        roo_v1_analysis_target_decode(target, text, &analysis->inputs, err) != PLW_OK ||
        (target->has_filePath &&
         plw_roo_confine(host, &target->filePath, &analysis->arena, "/filePath", err) != PLW_OK))
        return err->code;
    if (PLW_COPY(roo_v1_task_context, &analysis->asked.taskContext, &host->context,
                 &analysis->inputs) != PLW_OK)
        return plw_error_set(err, PLW_ERR_LIMIT, "the task's context cannot be copied");
    analysis->type = target->targetType;
    analysis->path = target->has_filePath ? target->filePath : PLW_STR("");
    return PLW_OK;
}

static plw_status analyze(roo_host *host, const roo_v1_analysis_target *target, uint64_t *request,
                          plw_error *err) {
    if (host->analysis_count >= MOST_OPEN_ANALYSES)
        return plw_error_set(err, PLW_ERR_LIMIT, "too many analyses are under way");
    roo_analysis *analysis = calloc(1, sizeof *analysis);
    if (!analysis)
        return plw_core_no_memory(err);
    plw_arena_init(&analysis->arena);
    plw_arena_init(&analysis->inputs);
    analysis->arena.max_size = SIZE_MAX / 4;
    plw_status status = prepare(host, analysis, target, err);
    if (status != PLW_OK) {
        plw_roo_free_analysis(analysis);
        return status;
    }
    analysis->number = plw_core_number(&host->core, request);
    analysis->open = 1;
    DL_APPEND(host->analyses, analysis);
    host->analysis_count++;
    if (analysis->asked.analysisTarget.has_languageId)
        plw_roo_fire(host, "onLanguage:", analysis->asked.analysisTarget.languageId);
    plw_roo_fire(host, "onAnalysisTarget:", PLW_NAME(roo_v1_target_type, analysis->type));
    for (roo_extension *each = host->extensions; each; each = each->next)
        consult(each, analysis, false);
    release(host, analysis);
    return PLW_OK;
}

plw_status plw_roo_host_submit_analysis(roo_host *self, const roo_v1_analysis_target *target,
                                        plw_ms now, uint64_t *request, plw_error *err) {
    return PLW_CALL(&self->core, analyze(self, target, request, err));
}
