/* The classes of characters that no set of a machine tells apart. */
#include "pattern/automaton.h"

#define MAX_CLASSES 2000
#define MAX_CLASS_WORK 20000000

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

bool alphabet_build(alphabet *out, const machine *steps, pattern_cost *cost) {
    size_t set_count = steps->sets.count;
    size_t *passed = NEW_ARRAY(size_t, set_count); /* Each set's ranges that lie behind. */
    numbers holders = {0};
    catalogue classes = {0};
    out->range_starts = range_starts(steps);
    if (out->range_starts.count * set_count > MAX_CLASS_WORK)
        return false;
    cost->steps += out->range_starts.count * set_count;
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
