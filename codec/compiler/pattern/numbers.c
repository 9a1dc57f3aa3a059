#include "pattern/automaton.h"

#include <stdlib.h>
#include <string.h>

void numbers_push(numbers *list, uint32_t number) {
    if (list->count == list->capacity) {
        size_t capacity = list->capacity * 2 + 8;
        list->items =
            pool_grow(list->items, list->capacity * sizeof number, capacity * sizeof number);
        list->capacity = capacity;
    }
    list->items[list->count++] = number;
}

static int compare_numbers(const void *left, const void *right) {
    uint32_t a = *(const uint32_t *)left;
    uint32_t b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

void numbers_sort(numbers *list, size_t first) {
    if (list->count - first < 2)
        return;
    qsort(list->items + first, list->count - first, sizeof *list->items, compare_numbers);
    size_t kept = first + 1;
    for (size_t i = kept; i < list->count; i++)
        if (list->items[i] != list->items[kept - 1])
            list->items[kept++] = list->items[i];
    list->count = kept;
}

uint32_t catalogue_number(catalogue *all, const uint32_t *items, size_t count) {
    plw_str key = {(const char *)items, count * sizeof *items};
    if (!all->known)
        all->known = pool_map();
    /* The number, and behind it the sequence, which is also the key. */
    uint32_t *stored = plw_map_get(all->known, key);
    if (!stored) {
        stored = NEW_ARRAY(uint32_t, count + 1);
        stored[0] = (uint32_t)all->entries.count;
        if (count)
            memcpy(stored + 1, items, key.size);
        PUSH(all->entries, ((numbers){stored + 1, count, count}));
        map_put(all->known, (plw_str){(const char *)(stored + 1), key.size}, stored);
    }
    return stored[0];
}
