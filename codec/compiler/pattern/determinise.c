/* The subset construction, extended to look-around.
 *
 * A thread is a step with guards: conditions on the text still to come. A guard is a group of
 * threads, of which one must reach a match, or none may. Passing a look-ahead adds the group that
 * starts there. Each look-behind is searched for all along the text, and passing it adds the group
 * of its threads that have just matched, since those may have guards of their own. A state is the
 * pattern's group and that of each look-behind. Groups nest only as deep as the pattern does, so
 * there are finitely many. */
#include "pattern/automaton.h"

#define MAX_WORK 60000000
#define MAX_THREADS 1000000

enum {
    NO_THREADS = 0, /* The empty group. As a list of guards, the one that always holds. */
    MATCHED = 1     /* The group of the unguarded accepting step. */
};
#define FAILED UINT32_MAX /* A list of guards that cannot hold. */

/* A result that is valid while `stamp` is the current one. */
typedef struct cached {
    size_t stamp;
    uint32_t value;
} cached;

typedef LIST(cached) cache;

typedef struct builder {
    const machine *machine;
    catalogue
        lists; /* Groups of threads, and lists of guards: a group times 2, plus 1 for "none". */
    catalogue guarded; /* Pairs of step and guards. Lower threads are the steps without guards. */
    catalogue states;
    numbers stack;
    size_t work;

    /* Of the current transition. */
    size_t transition;
    const uint32_t *from; /* NULL at the start of the text. */
    const bool *in_set;
    cache advanced; /* By group. */
    cache looks;    /* By look: its group behind the character. */

    size_t closures;
    cache seen;     /* By thread. */
    cache families; /* By thread of a family's first step: the highest step. */
} builder;

typedef struct thread {
    uint32_t step;
    uint32_t guards;
} thread;

static bool too_large(const builder *build) {
    return build->work > MAX_WORK || build->guarded.entries.count > MAX_THREADS ||
           build->lists.entries.count > MAX_THREADS;
}

static cached *slot(cache *all, uint32_t index) {
    while (all->count <= index)
        PUSH(*all, (cached){0});
    return &all->items[index];
}

static uint32_t thread_number(builder *build, uint32_t at, uint32_t guards) {
    if (guards == NO_THREADS)
        return at;
    build->work += 4;
    return (uint32_t)build->machine->steps.count +
           catalogue_number(&build->guarded, (uint32_t[]){at, guards}, 2);
}

static thread thread_of(const builder *build, uint32_t number) {
    if (number < build->machine->steps.count)
        return (thread){number, NO_THREADS};
    const uint32_t *pair = build->guarded.entries.items[number - build->machine->steps.count].items;
    return (thread){pair[0], pair[1]};
}

static numbers list_of(const builder *build, uint32_t number) {
    return build->lists.entries.items[number];
}

/* Takes the top of the stack, from `base` on, as a list. */
static uint32_t pop_list(builder *build, size_t base) {
    numbers *stack = &build->stack;
    numbers_sort(stack, base);
    size_t count = stack->count - base;
    stack->count = base;
    build->work += count;
    return count ? catalogue_number(&build->lists, stack->items + base, count) : NO_THREADS;
}

static bool has_matched(const builder *build, uint32_t group) {
    return group != NO_THREADS && list_of(build, group).items[0] == 0;
}

static uint32_t with_guard(builder *build, uint32_t guards, uint32_t group, bool negated) {
    if (group == NO_THREADS || has_matched(build, group))
        return (group == NO_THREADS) == negated ? guards : FAILED;
    size_t base = build->stack.count;
    numbers others = list_of(build, guards);
    for (size_t i = 0; i < others.count; i++) {
        if (others.items[i] == group * 2 + !negated) {
            build->stack.count = base;
            return FAILED;
        }
        numbers_push(&build->stack, others.items[i]);
    }
    numbers_push(&build->stack, group * 2 + negated);
    return pop_list(build, base);
}

static uint32_t look_group(builder *build, uint32_t index);

/* What must hold of the text to come, for the look-around to match here. */
static uint32_t look_condition(builder *build, uint32_t index) {
    uint32_t group = look_group(build, index);
    if (build->machine->looks.items[index].term->kind == TERM_AHEAD)
        return group;
    size_t base = build->stack.count;
    numbers threads = list_of(build, group);
    for (size_t i = 0; i < threads.count; i++)
        if (thread_of(build, threads.items[i]).step == 0)
            numbers_push(&build->stack, threads.items[i]);
    return pop_list(build, base);
}

/* Pushes the threads that follow from this one without a character. */
static void follow(builder *build, thread current) {
    step at = build->machine->steps.items[current.step];
    if (at.kind == STEP_LOOK)
        current.guards = with_guard(build, current.guards, look_condition(build, at.other),
                                    build->machine->looks.items[at.other].term->negated);
    if (at.kind == STEP_FORK)
        numbers_push(&build->stack, thread_number(build, at.other, current.guards));
    if (at.kind == STEP_FORK || (at.kind == STEP_START && !build->from) ||
        (at.kind == STEP_LOOK && current.guards != FAILED))
        numbers_push(&build->stack, thread_number(build, at.next, current.guards));
}

static cached *family_slot(builder *build, thread member) {
    uint32_t family = build->machine->steps.items[member.step].family;
    return family ? slot(&build->families, thread_number(build, family, member.guards)) : NULL;
}

/* Keeps the threads from `base` on that wait for something, and that no other makes needless. */
static void prune(builder *build, size_t base) {
    numbers *stack = &build->stack;
    size_t stamp = ++build->closures;
    size_t kept = base;
    for (size_t i = base; i < stack->count; i++) {
        thread member = thread_of(build, stack->items[i]);
        int kind = build->machine->steps.items[member.step].kind;
        if (kind != STEP_SET && kind != STEP_ACCEPT)
            continue;
        stack->items[kept++] = stack->items[i];
        cached *best = family_slot(build, member);
        if (best && (best->stamp != stamp || best->value < member.step))
            *best = (cached){stamp, member.step};
    }
    stack->count = base;
    for (size_t i = base; i < kept; i++) {
        thread member = thread_of(build, stack->items[i]);
        const cached *best = family_slot(build, member);
        if (!best || best->value == member.step)
            stack->items[stack->count++] = stack->items[i];
    }
}

/* The group of the threads on the stack from `base` on, and of all that follow from them. */
static uint32_t pop_closure(builder *build, size_t base) {
    size_t stamp = ++build->closures;
    for (size_t i = base; i < build->stack.count && !too_large(build); i++) {
        uint32_t number = build->stack.items[i];
        cached *seen = slot(&build->seen, number);
        build->work++;
        if (seen->stamp != stamp) {
            seen->stamp = stamp;
            follow(build, thread_of(build, number));
        }
    }
    prune(build, base);
    return pop_list(build, base);
}

/* A match that nothing can undo makes the other threads irrelevant. */
static uint32_t settled(const builder *build, uint32_t group) {
    return has_matched(build, group) ? MATCHED : group;
}

static uint32_t advance_guards(builder *build, uint32_t guards);

/* Pushes the group's threads as they are behind the character. */
static void push_advanced(builder *build, uint32_t group, bool keeps_matches) {
    numbers threads = list_of(build, group);
    build->work += threads.count;
    for (size_t i = 0; i < threads.count; i++) {
        thread current = thread_of(build, threads.items[i]);
        step at = build->machine->steps.items[current.step];
        if (at.kind == STEP_ACCEPT ? !keeps_matches : !build->in_set[at.other])
            continue;
        uint32_t guards = advance_guards(build, current.guards);
        if (guards != FAILED)
            numbers_push(&build->stack, thread_number(build, at.next, guards));
    }
}

static uint32_t advance_guards(builder *build, uint32_t guards) {
    numbers each = list_of(build, guards);
    uint32_t result = NO_THREADS;
    for (size_t i = 0; i < each.count && result != FAILED; i++) {
        uint32_t group = each.items[i] / 2;
        if (slot(&build->advanced, group)->stamp != build->transition) {
            size_t base = build->stack.count;
            push_advanced(build, group, true);
            uint32_t behind = pop_closure(build, base);
            *slot(&build->advanced, group) = (cached){build->transition, behind};
        }
        result = with_guard(build, result, slot(&build->advanced, group)->value, each.items[i] % 2);
    }
    return result;
}

/* A search: it goes on with the group at `place` of the state, and also begins anew. */
static uint32_t search(builder *build, uint32_t entry, size_t place, bool keeps_matches) {
    size_t base = build->stack.count;
    if (build->from)
        push_advanced(build, build->from[place], keeps_matches);
    numbers_push(&build->stack, entry);
    return pop_closure(build, base);
}

/* A look-ahead's place in a state is always empty, so its search only begins. */
static uint32_t look_group(builder *build, uint32_t index) {
    if (slot(&build->looks, index)->stamp != build->transition) {
        uint32_t group = search(build, build->machine->looks.items[index].entry, index + 1, false);
        *slot(&build->looks, index) = (cached){build->transition, group};
    }
    return slot(&build->looks, index)->value;
}

/* `state` has room for one group, and one more for each look. */
static void transition(builder *build, uint32_t *state) {
    const machine *steps = build->machine;
    build->transition++;
    build->work += steps->looks.count;
    state[0] = settled(build, search(build, steps->entry, 0, true));
    for (uint32_t i = 0; i < steps->looks.count; i++) {
        bool tracked = state[0] != MATCHED && steps->looks.items[i].term->kind == TERM_BEHIND;
        state[i + 1] = tracked ? look_group(build, i) : NO_THREADS;
    }
}

static bool holds_at_end(builder *build, uint32_t group) {
    numbers threads = list_of(build, group);
    for (size_t i = 0; i < threads.count && !too_large(build); i++) {
        thread current = thread_of(build, threads.items[i]);
        numbers guards = list_of(build, current.guards);
        bool holds = current.step == 0;
        build->work++;
        for (size_t k = 0; holds && k < guards.count; k++)
            holds = holds_at_end(build, guards.items[k] / 2) != guards.items[k] % 2;
        if (holds)
            return true;
    }
    return false;
}

const plw_pattern *determinise(const machine *steps, const alphabet *classes, pattern_cost *cost) {
    builder build = {.machine = steps};
    size_t width = steps->looks.count + 1;
    uint32_t *state = NEW_ARRAY(uint32_t, width + 1);
    LIST(uint16_t) next = {0};
    LIST(uint8_t) accepting = {0};
    catalogue_number(&build.lists, NULL, 0);
    catalogue_number(&build.lists, state, 1);

    /* The dead and the first state get other lengths, so that no transition leads to them. */
    catalogue_number(&build.states, NULL, 0);
    state[0] = MATCHED;
    catalogue_number(&build.states, state, width);
    transition(&build, state);
    catalogue_number(&build.states, state, width + 1);

    bool fits = true;
    for (size_t from = 0; fits && from < build.states.entries.count; from++) {
        build.from = build.states.entries.items[from].items;
        PUSH(accepting, from != PLW_PATTERN_DEAD && holds_at_end(&build, build.from[0]));
        for (size_t i = 0; fits && i < classes->class_count; i++) {
            size_t to = from;
            if (from >= PLW_PATTERN_START) {
                build.in_set = classes->in_set + i * steps->sets.count;
                transition(&build, state);
                to = catalogue_number(&build.states, state, width);
            }
            fits = to <= MAX_STATES && next.count <= MAX_TRANSITIONS && !too_large(&build);
            PUSH(next, (uint16_t)to);
        }
    }
    *cost = (pattern_cost){build.states.entries.count, next.count, cost->steps + build.work};
    if (!fits)
        return NULL;
    plw_pattern *pattern = NEW(plw_pattern);
    *pattern = (plw_pattern){classes->range_starts.items,
                             classes->range_classes,
                             classes->range_starts.count,
                             classes->class_count,
                             next.items,
                             accepting.items,
                             accepting.count,
                             NULL};
    return pattern;
}
