#include "check.h"

#include "roo/semver.h"

#include <stdio.h>

static void expect(const char *const *ranges, const char *version, range_verdict wanted) {
    for (; *ranges; ranges++) {
        range_verdict found = plw_roo_judge_range(plw_str_from(*ranges), version);
        if (found != wanted)
            printf("\n  %s for %s gave %d\n", *ranges, version, (int)found);
        CU_ASSERT_EQUAL(found, wanted);
    }
}

static void ranges_include_and_exclude(void) {
    expect((const char *[]){"", "*", "1", "1.10.x", "=v1.10.2", "^1.2", "~1.10.1", ">1.9", "<=1.10",
                            ">= 1.0.0  <2", "1.2 - 1.10", "0.1||^1", ">1.10.2-rc.1", NULL},
           "1.10.2", RANGE_INCLUDES);
    expect((const char *[]){"2", "1.1", "~1.9", "^1.11", ">1.10", "<1.10", ">*", "1.10.2-rc.1",
                            "1 - 1.9", "^0", ">=1 <1.10.2", NULL},
           "1.10.2", RANGE_EXCLUDES);
}

static void a_caret_fixes_the_first_part_that_is_not_zero(void) {
    expect((const char *[]){"^0.0.3", "^0.0", "^0.x", NULL}, "0.0.3", RANGE_INCLUDES);
    expect((const char *[]){"^0.0.2", "^0.1", NULL}, "0.0.3", RANGE_EXCLUDES);
}

static void a_fault_counts_even_after_a_match(void) {
    expect((const char *[]){"soon", "1 || soon", "1 | 2", "^", "1.", "01", "1.0.0.0", "1 -",
                            ">=1,<2", "1.0.0-", "99999999999999999999", NULL},
           "1.0.0", RANGE_MALFORMED);
}

CU_TestInfo tests[] = {TEST(ranges_include_and_exclude),
                       TEST(a_caret_fixes_the_first_part_that_is_not_zero),
                       TEST(a_fault_counts_even_after_a_match), CU_TEST_INFO_NULL};
