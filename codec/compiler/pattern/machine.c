/* From a parsed pattern to a nondeterministic automaton, and the classes of its characters. */
#include "pattern/automaton.h"

#define MAX_TERMS 400000
#define MAX_CLASSES 2000
#define MAX_CLASS_WORK 20000000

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

bool machine_build(machine *out, const term *whole) {
    builder build = {out, pool_map(), 0};
    *out = (machine){0};
    uint32_t accept = add_step(&build, (step){.kind = STEP_ACCEPT});
    out->entry = add_term(&build, whole, accept);
    for (size_t i = 0; i < out->looks.count; i++) {
        uint32_t entry = add_term(&build, out->looks.items[i].term->parts.items[0], accept);
        out->looks.items[i].entry = entry;
    }
    return build.terms <= MAX_TERMS;
}

static numbers range_starts(const machine *steps) {
    numbers starts = {0};
    numbers_push(&starts, 0);
    for (size_t i = 0; i < steps->sets.count; i++) {
        range_list set = steps->sets.items[i]->set;
        for (size_t k = 0; k < set.count; k++) {
            numbers_push(&starts, set.items[k].first);
            if (set.items[k].last < LAST_CODE_POINT)
                numbers_push(&starts, set.items[k].last + 1);
        }
    }
    numbers_sort(&starts, 0);
    return starts;
}

bool alphabet_build(alphabet *out, const machine *steps) {
    size_t set_count = steps->sets.count;
    size_t *passed = NEW_ARRAY(size_t, set_count); /* Each set's ranges that lie behind. */
    numbers holders = {0};
    catalogue classes = {0};
    out->range_starts = range_starts(steps);
    if (out->range_starts.count * set_count > MAX_CLASS_WORK)
        return false;
    out->range_classes = NEW_ARRAY(uint16_t, out->range_starts.count);
    for (size_t i = 0; i < out->range_starts.count; i++) {
        uint32_t character = out->range_starts.items[i];
        holders.count = 0;
        for (size_t k = 0; k < set_count; k++) {
            range_list set = steps->sets.items[k]->set;
            while (passed[k] < set.count && set.items[passed[k]].last < character)
                passed[k]++;
            if (passed[k] < set.count && set.items[passed[k]].first <= character)
                numbers_push(&holders, (uint32_t)k);
        }
        out->range_classes[i] = (uint16_t)catalogue_number(&classes, holders.items, holders.count);
        if (classes.entries.count > MAX_CLASSES)
            return false;
    }
    out->class_count = classes.entries.count;
    out->in_set = NEW_ARRAY(bool, out->class_count *set_count);
    for (size_t i = 0; i < out->class_count; i++)
        for (size_t k = 0; k < classes.entries.items[i].count; k++)
            out->in_set[i * set_count + classes.entries.items[i].items[k]] = true;
    return true;
}
