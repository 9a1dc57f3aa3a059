#include "roo/manifest.h"

#include "roo/semver.h"

#include <stdio.h>
#include <string.h>

#define MOST_DETECTORS 256

const char *const plw_roo_permission_names[] = {"workspace:read", "workspace:write", "network",
                                                "secrets"};
const char *const plw_roo_severity_names[] = {"critical", "error", "warning", "info"};
const char *const plw_roo_target_names[] = {"llm_output", "file_content", "code_diff",
                                            "generic_text"};

plw_status plw_roo_fault(plw_error *err, const char *pointer, const char *reason) {
    *err = (plw_error){.code = PLW_ERR_VALUE, .reason = reason, .offset = PLW_NO_OFFSET};
    snprintf(err->pointer, sizeof err->pointer, "%s", pointer);
    return PLW_ERR_VALUE;
}

bool plw_roo_lists(const plw_str *items, size_t count, plw_str wanted) {
    for (size_t i = 0; i < count; i++)
        if (plw_str_equal(items[i], wanted))
            return true;
    return false;
}

bool plw_roo_stays_inside(plw_str path) {
    size_t start = 0;
    for (size_t i = 0; i <= path.size; i++) {
        if (i < path.size && path.data[i] != '/' && path.data[i] != '\\')
            continue;
        if (i == 0 || plw_str_equal((plw_str){path.data + start, i - start}, PLW_STR("..")))
            return false;
        start = i + 1;
    }
    return true;
}

static plw_status check_detectors(const roo_v1_detector *detectors, size_t count, plw_error *err) {
    char pointer[64];
    if (count > MOST_DETECTORS)
        return plw_roo_fault(err, "/contributes/errorDetectors", "there are more than 256");
    for (size_t i = 0; i < count; i++)
        for (size_t earlier = 0; earlier < i; earlier++)
            if (plw_str_equal(detectors[i].id, detectors[earlier].id)) {
                snprintf(pointer, sizeof pointer, "/contributes/errorDetectors/%zu/id", i);
                return plw_roo_fault(err, pointer, "another detector has this id");
            }
    return PLW_OK;
}

plw_status plw_roo_manifest_read(roo_v1_manifest *out, plw_raw text, plw_arena *arena,
                                 plw_error *err) {
    plw_status status = roo_v1_manifest_decode(out, text, arena, err);
    if (status != PLW_OK)
        return status;
    if (out->has_main == out->has_command)
        return plw_roo_fault(err, "", "a manifest has \"main\" or \"command\", and not both");
    if (out->has_main && !plw_roo_stays_inside(out->main))
        return plw_roo_fault(err, "/main", "expected a path inside the extension's folder");
    if (plw_roo_judge_range(out->engines.rooCode, ROO_V1_API_VERSION) == RANGE_MALFORMED)
        return plw_roo_fault(err, "/engines/rooCode", "expected an npm range, such as ^1.0.0");
    return check_detectors(out->contributes.errorDetectors.items,
                           out->contributes.errorDetectors.count, err);
}

plw_status plw_roo_manifest_check_engine(const roo_v1_manifest *manifest, plw_error *err) {
    if (plw_roo_judge_range(manifest->engines.rooCode, ROO_V1_API_VERSION) == RANGE_INCLUDES)
        return PLW_OK;
    return plw_roo_fault(err, "/engines/rooCode",
                         "the range excludes this host's API, which is " ROO_V1_API_VERSION);
}

unsigned plw_roo_requested(const roo_v1_manifest *manifest) {
    unsigned requested = 0;
    for (size_t i = 0; i < manifest->permissions.count; i++)
        requested |= 1U << manifest->permissions.items[i];
    return requested;
}

unsigned plw_roo_permission_named(plw_str name) {
    for (unsigned i = 0; i < ROO_PERMISSION_COUNT; i++)
        if (plw_str_equal(name, plw_str_from(plw_roo_permission_names[i])))
            return 1U << i;
    return 0;
}

size_t plw_roo_name_permissions(plw_str names[ROO_PERMISSION_COUNT], unsigned permissions) {
    size_t count = 0;
    for (unsigned i = 0; i < ROO_PERMISSION_COUNT; i++)
        if (permissions & 1U << i)
            names[count++] = plw_str_from(plw_roo_permission_names[i]);
    return count;
}
