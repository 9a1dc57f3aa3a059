/* The ranges in which a number surely keeps its rule, so that its text need not be judged. */
#include "plan/planner.h"

#include "plugwire/internal/number.h"

#include <float.h>
#include <math.h>

/* Rounding keeps order: what lies strictly beyond a bound's nearest double is beyond the bound. */
static double nearest_double(plw_str bound, double if_absent) {
    double nearest;
    if (bound.size == 0)
        return if_absent;
    if (plw_number_to_double(bound, &nearest))
        return nearest;
    bool tiny =
        plw_number_compare(bound, PLW_STR("-1")) > 0 && plw_number_compare(bound, PLW_STR("1")) < 0;
    return tiny ? 0 : bound.data[0] == '-' ? -DBL_MAX : DBL_MAX;
}

/* The integer that is nearest to a bound and surely keeps it. `inward` is 1 for a lower bound and
 * -1 for an upper one. It stays far from int64_t's own edges, where all is left to the rule. */
static int64_t safe_integer(plw_str bound, bool exclusive, int inward) {
    const int64_t edge = INT64_C(4000000000000000000);
    int64_t exact;
    if (bound.size == 0)
        return -inward * edge;
    if (plw_number_to_int(bound, &exact) && exact > -edge && exact < edge)
        return exact + (exclusive ? inward : 0);
    double inside = nextafter(nearest_double(bound, 0) * inward, INFINITY);
    if (inside >= (double)edge)
        return inward * (edge + 1);
    return inward * (inside <= -(double)edge ? -edge : (int64_t)ceil(inside));
}

const plw_bounds *bounds_of(const plw_number_rule *rule) {
    int64_t least[] = {safe_integer(rule->minimum, false, 1),
                       safe_integer(rule->exclusive_minimum, true, 1)};
    int64_t most[] = {safe_integer(rule->maximum, false, -1),
                      safe_integer(rule->exclusive_maximum, true, -1)};
    double above = fmax(nearest_double(rule->minimum, -DBL_MAX),
                        nearest_double(rule->exclusive_minimum, -DBL_MAX));
    double below = fmin(nearest_double(rule->maximum, DBL_MAX),
                        nearest_double(rule->exclusive_maximum, DBL_MAX));
    plw_bounds *bounds = NEW(plw_bounds);
    *bounds = rule->multiple_of.size ? (plw_bounds){*rule, 1, 0, 0, 0}
                                     : (plw_bounds){*rule, least[least[1] > least[0]],
                                                    most[most[1] < most[0]], above, below};
    return bounds;
}
