/* An extension's package.json, and what follows from it. */
#ifndef PLUGWIRE_ROO_MANIFEST_H
#define PLUGWIRE_ROO_MANIFEST_H

#include "roo_v1.h"

#define ROO_PERMISSION_COUNT 4

/* In the order of their bits in plugwire/roo.h. */
extern const char *const plw_roo_permission_names[ROO_PERMISSION_COUNT];
/* By roo_v1_severity, and by roo_v1_target_type. */
extern const char *const plw_roo_severity_names[4];
extern const char *const plw_roo_target_names[4];

/* Decodes it, and checks what its schema cannot say, but not that its range includes our API. */
plw_status plw_roo_manifest_read(roo_v1_manifest *out, plw_raw text, plw_arena *arena,
                                 plw_error *err);
plw_status plw_roo_manifest_check_engine(const roo_v1_manifest *manifest, plw_error *err);

unsigned plw_roo_requested(const roo_v1_manifest *manifest);
/* 0 for a name that is none. */
unsigned plw_roo_permission_named(plw_str name);
/* Returns how many there are. */
size_t plw_roo_name_permissions(plw_str names[ROO_PERMISSION_COUNT], unsigned permissions);

/* Whether the path starts from a folder, and has no `..` by which to leave it. */
bool plw_roo_stays_inside(plw_str path);
bool plw_roo_lists(const plw_str *items, size_t count, plw_str wanted);
PLW_NODISCARD plw_status plw_roo_fault(plw_error *err, const char *pointer, const char *reason);

#endif
