#include "plugwire/roo_manifest.h"

#include "common/core.h"
#include "roo/semver.h"

#include <stdio.h>
#include <string.h>

#define MOST_DETECTORS 256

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
        return plw_core_fault(err, PLW_ERR_VALUE, "/contributes/errorDetectors",
                              "an extension may have at most 256 detectors");
    for (size_t i = 0; i < count; i++)
        for (size_t earlier = 0; earlier < i; earlier++)
            if (plw_str_equal(detectors[i].id, detectors[earlier].id)) {
                snprintf(pointer, sizeof pointer, "/contributes/errorDetectors/%zu/id", i);
                return plw_core_fault(err, PLW_ERR_VALUE, pointer, "another detector has this id");
            }
    return PLW_OK;
}

plw_status plw_roo_manifest_read(roo_v1_manifest *out, plw_raw text, plw_arena *arena,
                                 plw_error *err) {
    plw_status status = roo_v1_manifest_decode(out, text, arena, err);
    if (status != PLW_OK)
        return status;
    if (out->has_main == out->has_command)
        return plw_core_fault(err, PLW_ERR_VALUE, "",
                              "a manifest has \"main\" or \"command\", and not both");
    if (out->has_main && !plw_roo_stays_inside(out->main))
        return plw_core_fault(err, PLW_ERR_VALUE, "/main",
                              "expected a path inside the extension's folder");
    if (plw_roo_judge_range(out->engines.rooCode, ROO_V1_API_VERSION) == RANGE_MALFORMED)
        return plw_core_fault(err, PLW_ERR_VALUE, "/engines/rooCode",
                              "expected an npm range, such as ^1.0.0");
    return check_detectors(out->contributes.errorDetectors.items,
                           out->contributes.errorDetectors.count, err);
}

plw_status plw_roo_manifest_check_engine(const roo_v1_manifest *manifest, plw_error *err) {
    if (plw_roo_judge_range(manifest->engines.rooCode, ROO_V1_API_VERSION) == RANGE_INCLUDES)
        return PLW_OK;
    return plw_core_fault(err, PLW_ERR_VALUE, "/engines/rooCode",
                          "the range excludes this host's API, which is " ROO_V1_API_VERSION);
}

unsigned plw_roo_requested(const roo_v1_manifest *manifest) {
    unsigned requested = 0;
    for (size_t i = 0; i < manifest->permissions.count; i++)
        requested |= 1U << manifest->permissions.items[i];
    return requested;
}

unsigned plw_roo_permission_named(plw_str name) {
    for (unsigned i = 0; i < PLW_ROO_PERMISSION_COUNT; i++)
        if (plw_str_equal(name, PLW_NAME(roo_v1_permission, i)))
            return 1U << i;
    return 0;
}

size_t plw_roo_name_permissions(plw_str names[PLW_ROO_PERMISSION_COUNT], unsigned permissions) {
    size_t count = 0;
    for (unsigned i = 0; i < PLW_ROO_PERMISSION_COUNT; i++)
        if (permissions & 1U << i)
            names[count++] = PLW_NAME(roo_v1_permission, i);
    return count;
}
