/* uniqueItems by sorting, so that no array makes it quadratic. */
#include "validation.h"

#include "plugwire/internal/memory.h"
#include "plugwire/internal/number.h"

#include <stdlib.h>
#include <string.h>

static int compare_sizes(size_t a, size_t b) {
    return (a > b) - (a < b);
}

static int compare_texts(plw_str a, plw_str b) {
    return a.size == b.size && a.size ? memcmp(a.data, b.data, a.size)
                                      : compare_sizes(a.size, b.size);
}

static int compare_members(const void *left, const void *right) {
    return compare_texts(((const plw_value *)left)->name, ((const plw_value *)right)->name);
}

/* A total order on values whose members are sorted. */
static int compare_values(const plw_value *a, const plw_value *b) {
    if (a->kind != b->kind)
        return compare_sizes(a->kind, b->kind);
    if (a->kind == PLW_BOOLEAN)
        return a->boolean - b->boolean;
    if (a->kind == PLW_NUMBER)
        return plw_number_compare(a->text, b->text);
    if (a->kind == PLW_STRING)
        return compare_texts(a->text, b->text);
    int order = compare_sizes(a->count, b->count);
    for (size_t i = 0; i < a->count && !order; i++) {
        order = a->kind == PLW_OBJECT ? compare_members(&a->items[i], &b->items[i]) : 0;
        order = order ? order : compare_values(&a->items[i], &b->items[i]);
    }
    return order;
}

/* Equal items stay in their order, which their copies hold in `offset`. */
static int compare_items(const void *left, const void *right) {
    const plw_value *a = left;
    const plw_value *b = right;
    int order = compare_values(a, b);
    return order ? order : compare_sizes(a->offset, b->offset);
}

/* A deep copy of the children, with every object's members sorted. */
static plw_value *sorted_children(plw_arena *arena, const plw_value *parent) {
    plw_value *copy = plw_arena_alloc(arena, parent->count * sizeof *copy);
    for (size_t i = 0; copy && i < parent->count; i++) {
        copy[i] = parent->items[i];
        copy[i].offset = i;
        copy[i].items = copy[i].count ? sorted_children(arena, &parent->items[i]) : NULL;
        if (copy[i].count && !copy[i].items)
            return NULL;
    }
    if (copy && parent->kind == PLW_OBJECT)
        qsort(copy, parent->count, sizeof *copy, compare_members);
    return copy;
}

bool plw_find_repeated_item(plw_arena *arena, const plw_value *array, const plw_value **repeated) {
    *repeated = NULL;
    if (array->count < 2)
        return true;
    plw_arena before = *arena;
    plw_value *items = sorted_children(arena, array);
    PLW_TRY(items);
    qsort(items, array->count, sizeof *items, compare_items);
    for (size_t i = 1; i < array->count; i++) {
        const plw_value *later = &array->items[items[i].offset];
        if ((!*repeated || later < *repeated) && compare_values(&items[i - 1], &items[i]) == 0)
            *repeated = later;
    }
    plw_arena_rewind(arena, &before);
    return true;
}
