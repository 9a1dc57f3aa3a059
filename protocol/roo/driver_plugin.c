/* The extension that speaks the driver's lines, with its detector of JSON syntax. */
#include "common/driver.h"
#include "roo/json_syntax.h"

#include "roo_plugin_manifest.h"

#include "plugwire/roo.h"

static void detect(plw_machine *machine, const void *event, plw_arena *arena) {
    const plw_roo_plugin_event *told = event;
    const roo_v1_analysis_target *target = &told->as.detect.params.analysisTarget;
    syntax_fault fault = {0};
    if (told->kind != PLW_ROO_PLUGIN_DETECT)
        return;
    bool applies = plw_str_equal(target->languageId, PLW_STR("json")) &&
                   target->targetType != ROO_V1_TARGET_TYPE_CODE_DIFF;
    machine->exhausted |= applies && !plw_roo_find_syntax_fault(&fault, target->content, arena);
    roo_v1_detected_error error = {.errorCode = PLW_STR("JSON_SYNTAX_ERROR"),
                                   .description = plw_str_from(fault.reason ? fault.reason : ""),
                                   .severity = ROO_V1_SEVERITY_ERROR,
                                   .confidenceScore = 1,
                                   .has_filePath = target->has_filePath,
                                   .filePath = target->filePath,
                                   .has_range = true,
                                   .range = fault.range};
    plw_roo_plugin *plugin = plw_roo_plugin_of(machine);
    uint64_t task = told->as.detect.task;
    plw_error err;
    if (!machine->exhausted &&
        plw_roo_plugin_submit_findings(plugin, task, applies ? &error : NULL, fault.reason != NULL,
                                       machine->now, &err) != PLW_OK)
        plw_roo_plugin_submit_failure(plugin, task, plw_str_from(err.reason), machine->now, NULL);
}

static void tell(plw_telling *out, const void *event) {
    const plw_roo_plugin_event *told = event;
    if (told->kind == PLW_ROO_PLUGIN_VERSION_AGREED)
        plw_tell_version(out, told->as.version);
    else if (told->kind == PLW_ROO_PLUGIN_HOST_GONE)
        plw_tell_task(out, 0, PLW_STR("{\"task\":\"quit\"}"));
}

plw_machine *plw_roo_plugin_new(const plw_config *config) {
    static const char *const events[] = {"version_agreed", NULL};
    static const plw_dialect dialect = {NULL, events, tell, detect};
    return plw_driver_attach(plw_roo_plugin_create(config, PLW_STR(PLUGIN_MANIFEST), NULL),
                             &dialect);
}
