/* The version rule of spec/versioning.md. */
#ifndef PLUGWIRE_VERSION_H
#define PLUGWIRE_VERSION_H

#include "plugwire/base.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct plw_version {
    uint32_t major;
    uint32_t minor;
    uint32_t patch;
} plw_version;

typedef enum plw_agreement {
    PLW_VERSION_AGREED,
    PLW_VERSION_MALFORMED,
    PLW_VERSION_PEER_TOO_OLD, /* Its major is below ours. */
    PLW_VERSION_PEER_TOO_NEW
} plw_agreement;

/* Reads MAJOR.MINOR[.PATCH]. On failure *out is untouched. */
bool plw_version_read(plw_version *out, plw_str text);

/* Compares the version that a peer has `offered` with ours. Only on PLW_VERSION_AGREED does it set
 * *agreed: to the common major and the lower minor, with patch 0. */
plw_agreement plw_version_agree(plw_version *agreed, plw_version own, plw_str offered);

#ifdef __cplusplus
}
#endif
#endif
