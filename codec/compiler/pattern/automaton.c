/* From a parsed pattern to a nondeterministic automaton, and on to a deterministic one by the
 * subset construction. */
#include "pattern/pattern.h"
#include "pattern/syntax.h"

#include <stdlib.h>

#define MAX_STEPS 20000
#define MAX_STATES 10000
#define MAX_WORK 50000000

enum {
    ACCEPT = 0 /* The step at which a match is complete. */
};

/* With a term it consumes a character or checks an anchor; without one it forks. */
typedef struct step {
    const term *test;
    uint32_t next;
    uint32_t other;
} step;

typedef LIST(uint32_t) number_list;

typedef struct builder {
    LIST(step) steps;
    size_t work;
    uint32_t entry;
    number_list class_starts;
    LIST(number_list) states; /* The steps that each state stands for, ascending. */
    plw_map *state_numbers;
    uint32_t *seen_in; /* For each step, the last closure that reached it. */
    uint32_t closures;
    uint32_t *stack;
} builder;

static bool too_large(const builder *build) {
    return build->steps.count > MAX_STEPS || build->states.count > MAX_STATES ||
           build->work > MAX_WORK;
}

static uint32_t add_step(builder *build, step added) {
    PUSH(build->steps, added);
    return (uint32_t)build->steps.count - 1;
}

static uint32_t add_term(builder *build, const term *part, uint32_t next);

static uint32_t add_repeat(builder *build, const term *repeat, uint32_t next) {
    const term *body = repeat->parts.items[0];
    uint32_t first = next;
    if (repeat->max == UNBOUNDED) {
        first = add_step(build, (step){NULL, next, next});
        uint32_t again = add_term(build, body, first);
        build->steps.items[first].other = again;
    }
    uint32_t optional = repeat->max == UNBOUNDED ? 0 : repeat->max - repeat->min;
    for (uint32_t i = 0; i < optional && !too_large(build); i++)
        first = add_step(build, (step){NULL, next, add_term(build, body, first)});
    for (uint32_t i = 0; i < repeat->min && !too_large(build); i++)
        first = add_term(build, body, first);
    return first;
}

/* Returns the first step of `part`, whose last steps lead to `next`. */
static uint32_t add_term(builder *build, const term *part, uint32_t next) {
    uint32_t first = next;
    build->work++;
    switch (part->kind) {
    case TERM_SEQUENCE:
        for (size_t i = part->parts.count; i > 0; i--)
            first = add_term(build, part->parts.items[i - 1], first);
        return first;
    case TERM_EITHER:
        for (size_t i = 0; i < part->parts.count; i++) {
            uint32_t branch = add_term(build, part->parts.items[i], next);
            first = i == 0 ? branch : add_step(build, (step){NULL, branch, first});
        }
        return first;
    case TERM_REPEAT:
        return add_repeat(build, part, next);
    default:
        return add_step(build, (step){part, next, next});
    }
}

static int compare_numbers(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void sort(number_list *numbers) {
    if (numbers->count)
        qsort(numbers->items, numbers->count, sizeof(uint32_t), compare_numbers);
}

/* Characters of one class behave alike in every set of the pattern. */
static void find_classes(builder *build) {
    plw_map *known = pool_map();
    uint32_t zero = 0;
    pool_map_add(known, PLW_KEY_OF(zero));
    PUSH(build->class_starts, zero);
    for (size_t i = 0; i < build->steps.count; i++) {
        const term *test = build->steps.items[i].test;
        for (size_t k = 0; test && k < test->set.count * 2; k++) {
            range span = test->set.items[k / 2];
            uint32_t edge = k % 2 ? span.last + 1 : span.first;
            if (edge <= LAST_CODE_POINT && pool_map_add(known, PLW_KEY_OF(edge)))
                PUSH(build->class_starts, edge);
        }
    }
    sort(&build->class_starts);
}

/* Replaces `steps`, which has room for all there are, by those that follow without a character. */
static void close_over(builder *build, number_list *steps, bool at_start, bool at_end) {
    size_t height = 0;
    build->closures++;
    while (steps->count)
        build->stack[height++] = steps->items[--steps->count];
    while (height) {
        uint32_t index = build->stack[--height];
        const step *current = &build->steps.items[index];
        build->work++;
        if (build->seen_in[index] == build->closures)
            continue;
        build->seen_in[index] = build->closures;
        int kind = current->test ? (int)current->test->kind : -1;
        if (index == ACCEPT || kind == TERM_SET || (kind == TERM_END && !at_end)) {
            steps->items[steps->count++] = index;
        } else if (kind != TERM_START || at_start) {
            build->stack[height++] = current->next;
            build->stack[height++] = current->other;
        }
    }
    sort(steps);
}

static bool accepts(number_list steps) {
    return steps.count > 0 && steps.items[0] == ACCEPT;
}

static void add_state(builder *build, number_list steps) {
    number_list copy = {NEW_ARRAY(uint32_t, steps.count), steps.count};
    for (size_t i = 0; i < steps.count; i++)
        copy.items[i] = steps.items[i];
    PUSH(build->states, copy);
}

static uint16_t state_of(builder *build, number_list steps) {
    if (steps.count == 0 || accepts(steps))
        return steps.count ? PLW_PATTERN_MATCHED : PLW_PATTERN_DEAD;
    plw_str key = {(const char *)steps.items, steps.count * sizeof(uint32_t)};
    uint16_t *number = plw_map_get(build->state_numbers, key);
    if (!number) {
        number = NEW(uint16_t);
        *number = (uint16_t)build->states.count;
        pool_map_put(build->state_numbers, key, number);
        add_state(build, steps);
    }
    return *number;
}

static bool consumes(const step *current, uint32_t character) {
    for (size_t i = 0; i < current->test->set.count; i++)
        if (current->test->set.items[i].first <= character &&
            character <= current->test->set.items[i].last)
            return true;
    return false;
}

static uint16_t transition(builder *build, size_t state, uint32_t character, number_list scratch) {
    number_list from = build->states.items[state];
    if (state == PLW_PATTERN_DEAD || accepts(from))
        return state == PLW_PATTERN_DEAD ? PLW_PATTERN_DEAD : PLW_PATTERN_MATCHED;
    /* A pattern is not anchored, so a match may also begin behind this character. */
    scratch.items[scratch.count++] = build->entry;
    build->work += from.count;
    for (size_t i = 0; i < from.count; i++)
        if (consumes(&build->steps.items[from.items[i]], character))
            scratch.items[scratch.count++] = build->steps.items[from.items[i]].next;
    close_over(build, &scratch, false, false);
    return state_of(build, scratch);
}

static bool accepts_at_end(builder *build, size_t state, number_list scratch) {
    number_list steps = build->states.items[state];
    for (; scratch.count < steps.count; scratch.count++)
        scratch.items[scratch.count] = steps.items[scratch.count];
    close_over(build, &scratch, state == PLW_PATTERN_START, true);
    return accepts(scratch);
}

static const plw_pattern *determinise(builder *build) {
    LIST(uint16_t) next = {0};
    LIST(uint8_t) accepting = {0};
    number_list scratch = {NEW_ARRAY(uint32_t, build->steps.count + 1), 0};
    build->seen_in = NEW_ARRAY(uint32_t, build->steps.count);
    build->stack = NEW_ARRAY(uint32_t, build->steps.count * 3 + 1);
    build->state_numbers = pool_map();

    number_list first = {scratch.items, 1};
    add_state(build, scratch);
    first.items[0] = ACCEPT;
    add_state(build, first);
    first.items[0] = build->entry;
    close_over(build, &first, true, false);
    add_state(build, first);

    for (size_t state = 0; state < build->states.count; state++) {
        for (size_t i = 0; i < build->class_starts.count; i++) {
            if (too_large(build))
                return NULL;
            PUSH(next, transition(build, state, build->class_starts.items[i], scratch));
        }
        PUSH(accepting, accepts_at_end(build, state, scratch));
    }
    plw_pattern *pattern = NEW(plw_pattern);
    *pattern = (plw_pattern){build->class_starts.items, build->class_starts.count, next.items,
                             accepting.items, accepting.count};
    return pattern;
}

const plw_pattern *pattern_compile(plw_str source, const char **problem) {
    const term *whole = pattern_parse(source, problem);
    if (!whole)
        return NULL;
    builder build = {0};
    build.entry = add_term(&build, whole, add_step(&build, (step){0}));
    *problem = format("its automaton is too large (the limit is %d states); \"maxLength\" is "
                      "cheaper than a counted repetition",
                      MAX_STATES);
    if (too_large(&build))
        return NULL;
    find_classes(&build);
    return determinise(&build);
}
