/* The complement and the intersection of automata. */
#include "pattern/automaton.h"
#include "pattern/pattern.h"

const plw_pattern *pattern_inverse(const plw_pattern *pattern) {
    size_t width = pattern->class_count;
    uint16_t *next = NEW_ARRAY(uint16_t, pattern->state_count * width);
    uint8_t *accepting = NEW_ARRAY(uint8_t, pattern->state_count);
    /* The dead and the matched state stay as they are, and the ways into them are swapped. */
    for (size_t i = 0; i < pattern->state_count * width; i++) {
        bool swapped = i / width >= PLW_PATTERN_START && pattern->next[i] < PLW_PATTERN_START;
        next[i] = swapped ? !pattern->next[i] : pattern->next[i];
    }
    for (size_t i = 0; i < pattern->state_count; i++)
        accepting[i] = pattern->accepting[i] ^ (i >= PLW_PATTERN_START);
    plw_pattern *inverse = NEW(plw_pattern);
    *inverse = *pattern;
    inverse->next = next;
    inverse->accepting = accepting;
    return inverse;
}

/* Gives `both` a class for each pair of classes that share a character, and returns the pairs. */
static catalogue pair_classes(plw_pattern *both, const plw_pattern *a, const plw_pattern *b) {
    catalogue pairs = {0};
    numbers starts = {0};
    for (size_t i = 0; i < a->range_count + b->range_count; i++)
        numbers_push(&starts,
                     i < a->range_count ? a->range_starts[i] : b->range_starts[i - a->range_count]);
    numbers_sort(&starts, 0);
    uint16_t *classes = NEW_ARRAY(uint16_t, starts.count);
    for (size_t i = 0, in_a = 0, in_b = 0; i < starts.count; i++) {
        in_a += in_a + 1 < a->range_count && a->range_starts[in_a + 1] == starts.items[i];
        in_b += in_b + 1 < b->range_count && b->range_starts[in_b + 1] == starts.items[i];
        classes[i] = (uint16_t)catalogue_number(
            &pairs, (uint32_t[]){a->range_classes[in_a], b->range_classes[in_b]}, 2);
    }
    *both = (plw_pattern){starts.items, classes, starts.count, pairs.entries.count, NULL,
                          NULL,         0,       NULL};
    return pairs;
}

const plw_pattern *pattern_both(const plw_pattern *a, const plw_pattern *b) {
    plw_pattern both;
    catalogue classes = pair_classes(&both, a, b);
    catalogue states = {0};
    LIST(uint16_t) next = {0};
    LIST(uint8_t) accepting = {0};
    for (uint32_t state = 0; state <= PLW_PATTERN_START; state++)
        catalogue_number(&states, (uint32_t[]){state, state}, 2);
    for (size_t i = 0; i < states.entries.count; i++) {
        const uint32_t *from = states.entries.items[i].items;
        PUSH(accepting, a->accepting[from[0]] && b->accepting[from[1]]);
        for (size_t k = 0; k < both.class_count; k++) {
            const uint32_t *letter = classes.entries.items[k].items;
            uint32_t pair[] = {a->next[from[0] * a->class_count + letter[0]],
                               b->next[from[1] * b->class_count + letter[1]]};
            bool dead = pair[0] == PLW_PATTERN_DEAD || pair[1] == PLW_PATTERN_DEAD;
            uint32_t to = dead ? PLW_PATTERN_DEAD : catalogue_number(&states, pair, 2);
            if (to > MAX_STATES || next.count > MAX_TRANSITIONS || both.class_count > UINT16_MAX)
                return NULL;
            PUSH(next, (uint16_t)to);
        }
    }
    both.next = next.items;
    both.accepting = accepting.items;
    both.state_count = accepting.count;
    return minimise(&both);
}
