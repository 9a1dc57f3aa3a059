/* An extension's package.json, and what follows from it. Each `err` may be NULL. */
#ifndef PLUGWIRE_ROO_MANIFEST_H
#define PLUGWIRE_ROO_MANIFEST_H

#include "roo_v1.h"

#ifdef __cplusplus
extern "C" {
#endif

/* A set of these is an `unsigned`. */
enum {
    PLW_ROO_WORKSPACE_READ = 1,
    PLW_ROO_WORKSPACE_WRITE = 2,
    PLW_ROO_NETWORK = 4,
    PLW_ROO_SECRETS = 8
};

#define PLW_ROO_PERMISSION_COUNT 4

/* It fails as roo_v1_manifest_decode does, and with PLW_ERR_VALUE for what the schema cannot say,
 * such as two detectors with one id. *out lives in `arena`. */
plw_status plw_roo_manifest_read(roo_v1_manifest *out, plw_raw text, plw_arena *arena,
                                 plw_error *err);
/* PLW_ERR_VALUE if its range of versions excludes ROO_V1_API_VERSION. */
plw_status plw_roo_manifest_check_engine(const roo_v1_manifest *manifest, plw_error *err);

/* The permissions that it asks for. */
unsigned plw_roo_requested(const roo_v1_manifest *manifest);
/* 0 for a name that is none. */
unsigned plw_roo_permission_named(plw_str name);
/* Returns how many there are. The names are static, and end in NUL. */
size_t plw_roo_name_permissions(plw_str names[PLW_ROO_PERMISSION_COUNT], unsigned permissions);

/* Whether a path in a package starts from its folder, and has no `..` by which to leave it. */
bool plw_roo_stays_inside(plw_str path);

#ifdef __cplusplus
}
#endif
#endif
