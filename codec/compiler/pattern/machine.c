/* From a parsed pattern to a nondeterministic automaton. */
#include "pattern/automaton.h"

#define MAX_TERMS 400000
#define STEPS_FOR_A_TERM 8

typedef struct builder {
    machine *result;
    plw_map *indices; /* Of the terms in `sets` and `looks`, which a repetition meets again. */
    size_t terms;
} builder;

static uint32_t add_step(builder *build, step added) {
    PUSH(build->result->steps, added);
    return (uint32_t)build->result->steps.count - 1;
}

static uint32_t index_of(builder *build, const term *part) {
    machine *result = build->result;
    uint32_t *index = plw_map_get(build->indices, PLW_KEY_OF(part));
    if (!index) {
        index = NEW(uint32_t);
        *index = (uint32_t)(part->kind == TERM_SET ? result->sets.count : result->looks.count);
        pool_map_put(build->indices, PLW_KEY_OF(part), index);
        if (part->kind == TERM_SET)
            PUSH(result->sets, part);
        else
            PUSH(result->looks, ((look){part, 0}));
    }
    return *index;
}

static uint32_t add_term(builder *build, const term *part, uint32_t next);

static uint32_t add_optional_copies(builder *build, const term *body, uint32_t count,
                                    uint32_t next) {
    machine *result = build->result;
    size_t last_copy = result->steps.count;
    uint32_t first = next;
    for (uint32_t i = 0; i < count && build->terms <= MAX_TERMS; i++) {
        size_t copy = result->steps.count;
        first = add_step(build, (step){STEP_FORK, next, add_term(build, body, first), 0});
        for (size_t k = copy; count > 1 && k < result->steps.count; k++)
            if (!result->steps.items[k].family)
                result->steps.items[k].family = (uint32_t)(last_copy + k - copy);
    }
    return first;
}

static uint32_t add_repeat(builder *build, const term *repeat, uint32_t next) {
    const term *body = repeat->parts.items[0];
    uint32_t first;
    if (repeat->max == UNBOUNDED) {
        first = add_step(build, (step){STEP_FORK, next, next, 0});
        uint32_t again = add_term(build, body, first);
        build->result->steps.items[first].other = again;
    } else {
        first = add_optional_copies(build, body, repeat->max - repeat->min, next);
    }
    for (uint32_t i = 0; i < repeat->min && build->terms <= MAX_TERMS; i++)
        first = add_term(build, body, first);
    return first;
}

/* Returns the first step of `part`, whose last steps lead to `next`. */
static uint32_t add_term(builder *build, const term *part, uint32_t next) {
    uint32_t first = next;
    build->terms++;
    switch (part->kind) {
    case TERM_SEQUENCE:
        for (size_t i = part->parts.count; i > 0; i--)
            first = add_term(build, part->parts.items[i - 1], first);
        return first;
    case TERM_EITHER:
        for (size_t i = 0; i < part->parts.count; i++) {
            uint32_t branch = add_term(build, part->parts.items[i], next);
            first = i == 0 ? branch : add_step(build, (step){STEP_FORK, branch, first, 0});
        }
        return first;
    case TERM_REPEAT:
        return add_repeat(build, part, next);
    case TERM_START:
        return add_step(build, (step){STEP_START, next, 0, 0});
    default:
        return add_step(build, (step){part->kind == TERM_SET ? STEP_SET : STEP_LOOK, next,
                                      index_of(build, part), 0});
    }
}

bool machine_build(machine *out, const term *whole, pattern_cost *cost) {
    builder build = {out, pool_map(), 0};
    *out = (machine){0};
    uint32_t accept = add_step(&build, (step){.kind = STEP_ACCEPT});
    out->entry = add_term(&build, whole, accept);
    for (size_t i = 0; i < out->looks.count; i++) {
        uint32_t entry = add_term(&build, out->looks.items[i].term->parts.items[0], accept);
        out->looks.items[i].entry = entry;
    }
    cost->steps += build.terms * STEPS_FOR_A_TERM;
    return build.terms <= MAX_TERMS;
}
