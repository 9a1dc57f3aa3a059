/* npm's version ranges, for a version without a prerelease. */
#ifndef PLUGWIRE_ROO_SEMVER_H
#define PLUGWIRE_ROO_SEMVER_H

#include "plugwire/base.h"

typedef enum range_verdict {
    RANGE_MALFORMED,
    RANGE_EXCLUDES,
    RANGE_INCLUDES
} range_verdict;

/* `version` is MAJOR.MINOR.PATCH. */
range_verdict plw_roo_judge_range(plw_str range, const char *version);

#endif
