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
    const plw_roo_finding *a = first;
    const plw_roo_finding *b = second;
    int order = compare_numbers(a->error.range.startLine, b->error.range.startLine);
    if (!order)
        order = compare_numbers(a->error.range.startCharacter, b->error.range.startCharacter);
    if (!order)
        order = strcmp(a->extension.data, b->extension.data);
    if (!order)
        order = strcmp(a->detector.data, b->detector.data);
    return order ? order : compare_numbers(a->number, b->number);
}

static void approve(roo_host *host, const roo_finding *finding,
                    const roo_v1_suggested_action *suggestion, bool is_automatic) {
    EMIT(plw_roo_named(host, finding->shown.extension, NULL), PLW_ROO_HOST_APPROVED,
         .as.approved = {finding->shown.number, is_automatic, *suggestion});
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
    return plw_roo_is_wanted(plw_roo_named(host, finding->shown.extension, NULL),
                             &(roo_v1_detector){.id = finding->shown.detector});
}

static bool is_on_queue(const roo_host *host, const roo_finding *finding) {
    return finding->is_queued && is_wanted(host, finding);
}

static void tell(roo_host *host, const roo_analysis *analysis) {
    plw_machine *core = &host->core;
    size_t count = analysis->finding_count;
    plw_roo_finding *all =
        plw_core_check(core, plw_arena_alloc(&core->scratch, (count + 1) * sizeof *all));
    for (size_t i = 0; all && i < count; i++)
        all[i] = analysis->findings[i].shown;
    PLW_EMIT(core, plw_roo_host_event, PLW_ROO_HOST_ANALYZED,
             .as.analyzed = {analysis->number, all, count, analysis->contributions,
                             analysis->contribution_count});
}

static void drop(roo_host *host, roo_analysis *page) {
    DL_DELETE(host->problems, page);
    host->page_count--;
    host->problem_count -= page->finding_count;
    host->problem_bytes -= page->bytes;
    LL_PREPEND(host->dropped, page);
}

static bool gave_no_result(const roo_analysis *analysis, const plw_roo_finding *earlier) {
    for (size_t i = 0; i < analysis->contribution_count; i++) {
        const plw_roo_contribution *each = &analysis->contributions[i];
        if (plw_str_equal(each->extension, earlier->extension) &&
            plw_str_equal(each->detector, earlier->detector))
            return each->outcome != PLW_ROO_DETECTION_OK;
    }
    return false;
}

/* No result does not mean that the problems are gone. They leave the queue, since their actions
 * were meant for an older text. */
static void carry_over(plw_machine *core, roo_analysis *analysis, const roo_analysis *earlier) {
    for (size_t i = 0; i < earlier->finding_count; i++) {
        plw_roo_finding shown = earlier->findings[i].shown;
        plw_raw text;
        if (!gave_no_result(analysis, &shown))
            continue;
        roo_finding *all =
            plw_core_check(core, plw_arena_append(&analysis->arena, analysis->findings,
                                                  analysis->finding_count, sizeof *all));
        if (!all ||
            !plw_core_succeeds(
                core, roo_v1_detected_error_encode(&text, &shown.error, &core->scratch, NULL)) ||
            !plw_core_succeeds(
                core, roo_v1_detected_error_decode(&shown.error, text, &analysis->arena, NULL)))
            return;
        analysis->findings = all;
        all[analysis->finding_count++] = (roo_finding){.shown = shown};
        analysis->bytes += text.size;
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
            approvable(&host->settings.autoApproval, &finding->shown.error);
        if (suggestion && !is_wanted(host, finding))
            suggestion = NULL;
        finding->is_queued = !suggestion;
        if (suggestion)
            approve(host, finding, suggestion, true);
    }
    tell(host, analysis);
    if (is_outdated) {
        LL_PREPEND(host->dropped, analysis);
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
    if (findings.count && extension->host->settings.telemetry && extension->manifest.telemetry)
        EMIT(extension, PLW_ROO_HOST_COUNT, .as.count = findings);
}

size_t plw_roo_host_list_findings(const roo_host *self, bool only_queued, plw_roo_finding *findings,
                                  size_t room) {
    size_t count = 0;
    for (const roo_analysis *page = self->problems; page; page = page->next)
        for (size_t i = 0; i < page->finding_count; i++)
            if ((!only_queued || is_on_queue(self, &page->findings[i])) && count++ < room)
                *findings++ = page->findings[i].shown;
    return count;
}

static roo_finding *queued(const roo_host *host, uint64_t number) {
    for (const roo_analysis *page = host->problems; page; page = page->next)
        for (size_t i = 0; i < page->finding_count; i++)
            if (page->findings[i].shown.number == number && is_on_queue(host, &page->findings[i]))
                return &page->findings[i];
    return NULL;
}

static plw_status resolve(roo_host *host, uint64_t number, const plw_str *action, plw_error *err) {
    roo_finding *finding = queued(host, number);
    if (!finding)
        return plw_core_fault(err, PLW_ERR_VALUE, "/finding", "the queue has no such finding");
    if (action) {
        roo_v1_detected_error_suggestedActions offered = finding->shown.error.suggestedActions;
        size_t index = 0;
        while (index < offered.count && !plw_str_equal(offered.items[index].actionId, *action))
            index++;
        if (index == offered.count)
            return plw_core_fault(err, PLW_ERR_VALUE, "/actionId",
                                  "the finding suggests no such action");
        approve(host, finding, &offered.items[index], false);
    }
    finding->is_queued = false;
    return PLW_OK;
}

plw_status plw_roo_host_resolve(roo_host *self, uint64_t finding, const plw_str *action, plw_ms now,
                                plw_error *err) {
    return PLW_CALL(&self->core, resolve(self, finding, action, err));
}
