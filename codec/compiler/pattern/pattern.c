#include "pattern/pattern.h"

#include "pattern/automaton.h"

typedef struct outcome {
    const plw_pattern *pattern;
    const char *problem;
} outcome;

static outcome compile(plw_str source) {
    outcome result = {0};
    machine steps;
    alphabet classes;
    const term *whole = pattern_parse(source, &result.problem);
    if (whole && machine_build(&steps, whole) && alphabet_build(&classes, &steps))
        result.pattern = determinise(&steps, &classes);
    if (result.pattern)
        result.pattern = minimise(result.pattern);
    else if (whole)
        result.problem = format("its automaton is too large (the limit is %d states); "
                                "\"maxLength\" is cheaper than a counted repetition",
                                MAX_STATES);
    return result;
}

const plw_pattern *pattern_compile(plw_str source, const char **problem) {
    static plw_map *compiled;
    pool_cache(&compiled);
    outcome *known = plw_map_get(compiled, source);
    if (!known) {
        known = NEW(outcome);
        *known = compile(source);
        pool_map_put(compiled, source, known);
    }
    *problem = known->problem;
    return known->pattern;
}
