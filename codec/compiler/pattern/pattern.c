#include "pattern/pattern.h"

#include "pattern/automaton.h"

#include <stdlib.h>
#include <string.h>

/* Of all the patterns of one source. */
#define MAX_STATES_TOGETHER 250000
#define MAX_TRANSITIONS_TOGETHER 6000000
#define MAX_STEPS_TOGETHER 120000000

/* What is worth the copying, to give it back. */
#define MUCH_WORK 20000

typedef struct outcome {
    const plw_pattern *pattern;
    const char *problem;
    pattern_cost cost;
} outcome;

static outcome compile(plw_str source) {
    outcome result = {0};
    machine steps = {0};
    alphabet classes;
    const term *whole = pattern_parse(source, &result.problem, &result.cost);
    if (whole && machine_build(&steps, whole, &result.cost) &&
        alphabet_build(&classes, &steps, &result.cost))
        result.pattern = determinise(&steps, &classes, &result.cost);
    if (result.pattern)
        result.pattern = minimise(result.pattern);
    else if (whole)
        result.problem = format("its automaton is too large (the limit is %d states); "
                                "\"maxLength\" is cheaper than a counted repetition",
                                MAX_STATES);
    return result;
}

/* Gives back the memory that it took to make the automaton, which is many times its own. */
static const plw_pattern *kept_alone(const plw_pattern *pattern, const pool_mark *before) {
    plw_pattern own = *pattern;
    const plw_str tables[] = {
        {(const char *)own.range_starts, own.range_count * sizeof *own.range_starts},
        {(const char *)own.range_classes, own.range_count * sizeof *own.range_classes},
        {(const char *)own.next, own.state_count * own.class_count * sizeof *own.next},
        {(const char *)own.accepting, own.state_count},
        {(const char *)own.ascii_classes, PLW_ASCII_COUNT * sizeof *own.ascii_classes}};
    void *copies[COUNT_OF(tables)];
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        copies[i] = malloc(tables[i].size);
        if (!copies[i])
            out_of_memory();
        memcpy(copies[i], tables[i].data, tables[i].size);
    }
    pool_rewind(before);
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        void *outside = copies[i];
        copies[i] = memcpy(pool_alloc(tables[i].size), outside, tables[i].size);
        free(outside);
    }
    plw_pattern *kept = NEW(plw_pattern);
    *kept = (plw_pattern){copies[0], copies[1], own.range_count, own.class_count,
                          copies[2], copies[3], own.state_count, copies[4]};
    return kept;
}

static const outcome *outcome_of(plw_str source) {
    static plw_map *compiled;
    pool_cache(&compiled);
    outcome *known = plw_map_get(compiled, source);
    if (!known) {
        known = NEW(outcome);
        pool_mark before = pool_here();
        *known = compile(source);
        if (known->pattern && known->cost.steps > MUCH_WORK)
            known->pattern = kept_alone(known->pattern, &before);
        pool_map_put(compiled, source, known);
    }
    return known;
}

const plw_pattern *pattern_compile(plw_str source, const char **problem) {
    *problem = outcome_of(source)->problem;
    return outcome_of(source)->pattern;
}

const char *pattern_charge(pattern_cost *total, plw_str source) {
    pattern_cost own = outcome_of(source)->cost;
    total->states += own.states;
    total->transitions += own.transitions;
    total->steps += own.steps;
    return total->states > MAX_STATES_TOGETHER ? format("%d states", MAX_STATES_TOGETHER)
           : total->transitions > MAX_TRANSITIONS_TOGETHER
               ? format("%d transitions", MAX_TRANSITIONS_TOGETHER)
           : total->steps > MAX_STEPS_TOGETHER ? format("%d steps to build", MAX_STEPS_TOGETHER)
                                               : NULL;
}
