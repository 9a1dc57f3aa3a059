/* Hopcroft's algorithm: blocks of states are split until no character tells two of one apart. */
#include "pattern/automaton.h"

typedef struct block {
    uint32_t first; /* In `order`. */
    uint32_t end;
    uint32_t marked; /* So many at its start lead into the current splitter. */
} block;

typedef struct partition {
    uint32_t *order; /* The states, block by block. */
    uint32_t *place; /* By state: its index in `order`. */
    uint32_t *block_of;
    block *blocks;
    uint32_t count;
    numbers touched;
} partition;

static void mark(partition *all, uint32_t state) {
    block *own = &all->blocks[all->block_of[state]];
    uint32_t front = own->first + own->marked;
    uint32_t displaced = all->order[front];
    if (own->marked++ == 0)
        numbers_push(&all->touched, all->block_of[state]);
    all->order[all->place[state]] = displaced;
    all->place[displaced] = all->place[state];
    all->order[front] = state;
    all->place[state] = front;
}

/* The smaller half becomes the new block, and so a splitter still to be tried. */
static void split_marked(partition *all) {
    while (all->touched.count) {
        block *old = &all->blocks[all->touched.items[--all->touched.count]];
        uint32_t middle = old->first + old->marked;
        old->marked = 0;
        if (middle == old->end)
            continue;
        bool front = middle - old->first <= old->end - middle;
        block added = {front ? old->first : middle, front ? middle : old->end, 0};
        *(front ? &old->first : &old->end) = middle;
        for (uint32_t i = added.first; i < added.end; i++)
            all->block_of[all->order[i]] = all->count;
        all->blocks[all->count++] = added;
    }
}

/* The transitions backwards, as chains of indices into `next`, each plus 1. */
typedef struct sources {
    uint32_t *first; /* [target * class_count + class] */
    uint32_t *another;
} sources;

static sources find_sources(const plw_pattern *pattern) {
    size_t width = pattern->class_count;
    size_t total = pattern->state_count * width;
    sources found = {NEW_ARRAY(uint32_t, total), NEW_ARRAY(uint32_t, total)};
    for (uint32_t i = 0; i < total; i++) {
        uint32_t *first = &found.first[pattern->next[i] * width + i % width];
        found.another[i] = *first;
        *first = i + 1;
    }
    return found;
}

static partition refine(const plw_pattern *pattern) {
    uint32_t count = (uint32_t)pattern->state_count;
    size_t width = pattern->class_count;
    partition all = {NEW_ARRAY(uint32_t, count),
                     NEW_ARRAY(uint32_t, count),
                     NEW_ARRAY(uint32_t, count),
                     NEW_ARRAY(block, count),
                     1,
                     {0}};
    sources from = find_sources(pattern);
    numbers splitter = {0};
    all.blocks[0].end = count;
    for (uint32_t i = 0; i < count; i++)
        all.order[i] = all.place[i] = i;
    for (uint32_t i = 0; i < count; i++)
        if (pattern->accepting[i])
            mark(&all, i);
    split_marked(&all);
    for (uint32_t tried = 1; tried < all.count; tried++) {
        splitter.count = 0;
        for (uint32_t i = all.blocks[tried].first; i < all.blocks[tried].end; i++)
            numbers_push(&splitter, all.order[i]);
        for (size_t letter = 0; letter < width; letter++) {
            for (size_t i = 0; i < splitter.count; i++)
                for (uint32_t at = from.first[splitter.items[i] * width + letter]; at;
                     at = from.another[at - 1])
                    mark(&all, (uint32_t)((at - 1) / width));
            split_marked(&all);
        }
    }
    return all;
}

static const uint16_t *ascii_classes(const plw_pattern *pattern) {
    uint16_t *classes = NEW_ARRAY(uint16_t, PLW_ASCII_COUNT);
    for (size_t character = 0, i = 0; character < PLW_ASCII_COUNT; character++) {
        i += i + 1 < pattern->range_count && pattern->range_starts[i + 1] == character;
        classes[character] = pattern->range_classes[i];
    }
    return classes;
}

const plw_pattern *minimise(const plw_pattern *pattern) {
    partition all = refine(pattern);
    size_t width = pattern->class_count;
    uint32_t *renumbered = NEW_ARRAY(uint32_t, all.count); /* By block, plus 1. */
    numbers kept = {0};
    /* The first three keep their numbers, even where the start equals one of the others. */
    for (uint32_t state = 0; state < pattern->state_count; state++) {
        uint32_t *number = &renumbered[all.block_of[state]];
        if (!*number || state <= PLW_PATTERN_START)
            numbers_push(&kept, state);
        if (!*number)
            *number = (uint32_t)kept.count;
    }
    uint16_t *next = NEW_ARRAY(uint16_t, kept.count * width);
    uint8_t *accepting = NEW_ARRAY(uint8_t, kept.count);
    for (size_t i = 0; i < kept.count; i++) {
        accepting[i] = pattern->accepting[kept.items[i]];
        for (size_t k = 0; k < width; k++)
            next[i * width + k] =
                (uint16_t)(renumbered[all.block_of[pattern->next[kept.items[i] * width + k]]] - 1);
    }
    plw_pattern *smaller = NEW(plw_pattern);
    *smaller = *pattern;
    smaller->next = next;
    smaller->accepting = accepting;
    smaller->state_count = kept.count;
    smaller->ascii_classes = ascii_classes(pattern);
    return smaller;
}
