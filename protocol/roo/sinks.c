/* Where findings go: the problems list, the validator's queue, auto-approval, and the counts. */
#include "roo/host.h"

#include <string.h>

/* Beyond any of these, the targets that were analysed longest ago leave the list. */
#define MOST_TARGETS 4096
#define MOST_PROBLEMS 100000
#define MOST_BYTES ((size_t)64 << 20)

static int compare_numbers(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

/* It does not depend on which detector answered first. */
static int compare_findings(const void *first, const void *second) {
    const roo_finding *a = first;
    const roo_finding *b = second;
    int order = compare_numbers(a->error.range.startLine, b->error.range.startLine);
    if (!order)
        order = compare_numbers(a->error.range.startCharacter, b->error.range.startCharacter);
    if (!order)
        order = strcmp(a->shown.extension.data, b->shown.extension.data);
    if (!order)
        order = strcmp(a->shown.detector.data, b->shown.detector.data);
    return order ? order : compare_numbers(a->shown.number, b->shown.number);
}

static void approve(roo_host *host, const roo_finding *finding,
                    const roo_v1_suggested_action *suggestion, roo_driver_approved_by by) {
    plw_raw text;
    plw_core_use_driver_limits(&host->core);
    if (roo_v1_suggested_action_encode(&text, suggestion, &host->core.scratch, NULL) == PLW_OK)
        ROO_REPORT(&host->core, approved, .by = by, .finding = finding->shown.number,
                   .extension = finding->shown.extension, .suggestion = text);
}

static const roo_v1_suggested_action *approvable(const roo_driver_policy *policy,
                                                 const roo_v1_detected_error *error) {
    double least = policy->has_minConfidence ? policy->minConfidence
                                             : ROO_DRIVER_POLICY_MIN_CONFIDENCE_DEFAULT;
    /* Both enums run from the gravest to the mildest. */
    int gravest = (int)(policy->has_maxSeverity ? policy->maxSeverity : ROO_DRIVER_SEVERITY_INFO);
    if (!policy->enabled || error->confidenceScore < least || (int)error->severity < gravest)
        return NULL;
    for (size_t i = 0; i < error->suggestedActions.count; i++) {
        const roo_v1_suggested_action *each = &error->suggestedActions.items[i];
        if (each->has_command && plw_roo_lists(policy->allowedCommands.items,
                                               policy->allowedCommands.count, each->command))
            return each;
    }
    return NULL;
}

static bool is_wanted(const roo_host *host, const roo_finding *finding) {
    return plw_roo_is_wanted(plw_roo_named(host, finding->shown.extension),
                             &(roo_v1_detector){.id = finding->shown.detector});
}

static bool is_on_queue(const roo_host *host, const roo_finding *finding) {
    return finding->is_queued && is_wanted(host, finding);
}

static void add_shown(roo_host *host, roo_driver_finding_list *list, const roo_analysis *analysis,
                      bool only_queued) {
    plw_machine *core = &host->core;
    for (size_t i = 0; i < analysis->finding_count; i++) {
        if (only_queued && !is_on_queue(host, &analysis->findings[i]))
            continue;
        roo_driver_finding *all = plw_core_check(
            core, plw_arena_append(&core->scratch, (void *)list->items, list->count, sizeof *all));
        if (!all)
            return;
        all[list->count++] = analysis->findings[i].shown;
        list->items = all;
    }
}

static void tell(roo_host *host, const roo_analysis *analysis) {
    plw_machine *core = &host->core;
    roo_driver_analysis told = {
        .detectors = {analysis->contributions, analysis->contribution_count}};
    plw_str details;
    add_shown(host, &told.findings, analysis, false);
    plw_core_use_driver_limits(core);
    if (!analysis->action.size)
        ROO_REPORT(core, analyzed, .analysis = told);
    else if (roo_driver_analysis_encode(&details, &told, &core->scratch, NULL) == PLW_OK)
        plw_core_answer(core, analysis->action, details);
    else
        core->exhausted = true;
}

static void drop(roo_host *host, roo_analysis *page) {
    DL_DELETE(host->problems, page);
    host->page_count--;
    host->problem_count -= page->finding_count;
    host->problem_bytes -= page->bytes;
    plw_roo_free_analysis(page);
}

static bool gave_no_result(const roo_analysis *analysis, const roo_driver_finding *earlier) {
    for (size_t i = 0; i < analysis->contribution_count; i++) {
        const roo_driver_contribution *each = &analysis->contributions[i];
        if (plw_str_equal(each->extension, earlier->extension) &&
            plw_str_equal(each->detector, earlier->detector))
            return each->outcome != ROO_DRIVER_CONTRIBUTION_OUTCOME_OK;
    }
    return false;
}

/* No result does not mean that the problems are gone. They leave the queue, since their actions
 * were meant for an older text. */
static void carry_over(plw_machine *core, roo_analysis *analysis, const roo_analysis *earlier) {
    for (size_t i = 0; i < earlier->finding_count; i++) {
        roo_driver_finding shown = earlier->findings[i].shown;
        if (!gave_no_result(analysis, &shown))
            continue;
        shown.error.data = plw_core_check(core, plw_arena_copy(&analysis->arena, shown.error));
        roo_finding *all =
            plw_core_check(core, plw_arena_append(&analysis->arena, analysis->findings,
                                                  analysis->finding_count, sizeof *all));
        if (!all || !shown.error.data)
            return;
        analysis->findings = all;
        all[analysis->finding_count++] = (roo_finding){.shown = shown};
        analysis->bytes += shown.error.size;
    }
}

void plw_roo_publish(roo_host *host, roo_analysis *analysis) {
    roo_analysis *listed = host->problems;
    while (listed &&
           !(listed->type == analysis->type && plw_str_equal(listed->path, analysis->path)))
        listed = listed->next;
    /* An action that was suggested for an older text must not be carried out on the newer one. */
    bool is_outdated = listed && listed->number > analysis->number;
    if (analysis->finding_count)
        qsort(analysis->findings, analysis->finding_count, sizeof(roo_finding), compare_findings);
    for (size_t i = 0; !is_outdated && i < analysis->finding_count; i++) {
        roo_finding *finding = &analysis->findings[i];
        const roo_v1_suggested_action *suggestion =
            approvable(&host->settings.autoApproval, &finding->error);
        if (suggestion && !is_wanted(host, finding))
            suggestion = NULL;
        finding->is_queued = !suggestion;
        if (suggestion)
            approve(host, finding, suggestion, ROO_DRIVER_APPROVED_BY_POLICY);
    }
    tell(host, analysis);
    if (is_outdated) {
        plw_roo_free_analysis(analysis);
        return;
    }
    if (listed) {
        carry_over(&host->core, analysis, listed);
        drop(host, listed);
    }
    while (host->problems && (host->page_count >= MOST_TARGETS ||
                              host->problem_bytes + analysis->bytes > MOST_BYTES ||
                              host->problem_count + analysis->finding_count > MOST_PROBLEMS))
        drop(host, host->problems);
    DL_APPEND(host->problems, analysis);
    host->page_count++;
    host->problem_count += analysis->finding_count;
    host->problem_bytes += analysis->bytes;
}

void plw_roo_count(roo_extension *extension, roo_v1_findings_array findings) {
    roo_host *host = extension->host;
    if (!findings.count || !host->settings.telemetry || !extension->manifest.telemetry)
        return;
    roo_driver_task_count_findings_item *items = plw_core_check(
        &host->core, plw_arena_alloc(&host->core.scratch, findings.count * sizeof *items));
    if (!items)
        return;
    for (size_t i = 0; i < findings.count; i++)
        items[i] = (roo_driver_task_count_findings_item){
            .errorCode = findings.items[i].errorCode,
            .severity = plw_str_from(plw_roo_severity_names[findings.items[i].severity])};
    roo_driver_task_count count = {.extension = extension->name,
                                   .findings = {items, findings.count}};
    plw_roo_task(host, 0, &(roo_driver_task){ROO_DRIVER_TASK_COUNT, {.count = count}});
}

plw_status plw_roo_list_action(void *owner, plw_raw id, plw_str line, plw_error *err) {
    roo_host *host = owner;
    roo_driver_list_findings asked;
    roo_driver_listing listing = {0};
    plw_str details;
    if (roo_driver_list_findings_decode(&asked, line, &host->core.scratch, err) != PLW_OK)
        return err->code;
    for (const roo_analysis *page = host->problems; page; page = page->next)
        add_shown(host, &listing.findings, page,
                  asked.action == ROO_DRIVER_LIST_FINDINGS_ACTION_LIST_QUEUE);
    if (roo_driver_listing_encode(&details, &listing, &host->core.scratch, err) != PLW_OK)
        return err->code;
    plw_core_answer(&host->core, id, details);
    return PLW_OK;
}

static roo_finding *queued(const roo_host *host, uint64_t number) {
    for (const roo_analysis *page = host->problems; page; page = page->next)
        for (size_t i = 0; i < page->finding_count; i++)
            if (page->findings[i].shown.number == number && is_on_queue(host, &page->findings[i]))
                return &page->findings[i];
    return NULL;
}

plw_status plw_roo_resolve_action(void *owner, plw_raw id, plw_str line, plw_error *err) {
    roo_host *host = owner;
    roo_driver_resolve asked;
    if (roo_driver_resolve_decode(&asked, line, &host->core.scratch, err) != PLW_OK)
        return err->code;
    roo_finding *finding = queued(host, asked.finding);
    if (!finding)
        return plw_roo_fault(err, "/finding", "the queue has no such finding");
    if (asked.has_actionId) {
        roo_v1_detected_error_suggestedActions offered = finding->error.suggestedActions;
        size_t index = 0;
        while (index < offered.count &&
               !plw_str_equal(offered.items[index].actionId, asked.actionId))
            index++;
        if (index == offered.count)
            return plw_roo_fault(err, "/actionId", "the finding suggests no such action");
        approve(host, finding, &offered.items[index], ROO_DRIVER_APPROVED_BY_VALIDATOR);
    }
    finding->is_queued = false;
    plw_core_answer(&host->core, id, ROO_NO_DATA);
    return PLW_OK;
}
