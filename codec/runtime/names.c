#include "names.h"

#include "allocate.h"

#include <stdlib.h>

/* Names that take more probes than this, on average, were made to collide. */
#define PROBES_FOR_EACH 4
#define SLOTS_ON_THE_STACK 256
/* Of more names than this, too many share their bit. */
#define MOST_SUSPECTS 32

static plw_str readable(plw_str name, char padded[PLW_SHORT_NAME]) {
    if (name.size >= PLW_SHORT_NAME)
        return name;
    memset(padded, 0, PLW_SHORT_NAME);
    if (name.size)
        memcpy(padded, name.data, name.size);
    return (plw_str){padded, name.size};
}

uint64_t plw_hash_name(plw_str name) {
    char padded[PLW_SHORT_NAME];
    return plw_hash_of(readable(name, padded));
}

PLW_NOINLINE static const plw_entry *find_any_name(const plw_plan *plan, plw_str name) {
    return plw_find_hashed(plan, name, plw_hash_of(name));
}

const plw_entry *plw_find_name(const plw_plan *plan, plw_str name) {
    if (PLW_RARELY(name.size > PLW_SHORT_NAME || plan->named == 0))
        return find_any_name(plan, name);
    plw_name_words words = plw_words_of(name.data, name.size);
    size_t slot = plw_first_slot(plan, plw_hash_of_words(words));
    const plw_entry *entry = &plan->entries[slot >> PLW_SLOT_INDEX_SHIFT];
    if (plw_has_short_name(entry, name.size, words))
        return entry;
    return slot & PLW_SLOT_CROWDED ? find_any_name(plan, name) : NULL;
}

const plw_entry *plw_find_entry(const plw_plan *plan, plw_str name) {
    char padded[PLW_SHORT_NAME];
    return plw_find_name(plan, readable(name, padded));
}

bool plw_enlarge_children(plw_reader *reader) {
    size_t size = reader->child_capacity * sizeof(plw_child);
    plw_child *children = plw_arena_grow(reader->arena, reader->children, size, 2 * size);
    if (!children) {
        reader->child_count--;
        return plw_scan_out_of_memory(reader);
    }
    reader->children = children;
    reader->child_capacity *= 2;
    return true;
}

PLW_INLINE bool are_alike(const plw_child *a, const plw_child *b) {
    return a->hash == b->hash && plw_same_name(a->name, b->name);
}

static int compare_places(const void *left, const void *right) {
    const plw_child *a = left;
    const plw_child *b = right;
    return (a->quote > b->quote) - (a->quote < b->quote);
}

static int compare_names(const void *left, const void *right) {
    const plw_child *a = left;
    const plw_child *b = right;
    if (a->hash != b->hash)
        return a->hash < b->hash ? -1 : 1;
    if (a->name.size != b->name.size)
        return a->name.size < b->name.size ? -1 : 1;
    int order = a->name.size ? memcmp(a->name.data, b->name.data, a->name.size) : 0;
    return order ? order : compare_places(a, b);
}

static const plw_child *repeated_by_sorting(plw_child *children, size_t count) {
    plw_child first = {0};
    qsort(children, count, sizeof *children, compare_names);
    for (size_t i = 1; i < count; i++)
        if (are_alike(&children[i - 1], &children[i]) &&
            (!first.quote || children[i].quote < first.quote))
            first = children[i];
    qsort(children, count, sizeof *children, compare_places);
    return first.quote ? bsearch(&first, children, count, sizeof first, compare_places) : NULL;
}

static const plw_child *repeated_by_table(plw_child *children, size_t count, uint32_t *slots,
                                          size_t slot_count) {
    size_t probes_left = PROBES_FOR_EACH * count;
    memset(slots, 0, slot_count * sizeof *slots);
    for (size_t i = 0; i < count; i++) {
        size_t slot = (size_t)children[i].hash & (slot_count - 1);
        for (; slots[slot]; slot = (slot + 1) & (slot_count - 1)) {
            if (are_alike(&children[slots[slot] - 1], &children[i]))
                return &children[i];
            if (--probes_left == 0)
                return repeated_by_sorting(children, count);
        }
        slots[slot] = (uint32_t)i + 1;
    }
    return NULL;
}

const plw_child *plw_repeated_name(plw_arena *arena, plw_child *children, size_t count) {
    if (count <= PLW_FEW_NAMES) {
        for (size_t i = 1; i < count; i++)
            for (size_t k = 0; k < i; k++)
                if (are_alike(&children[k], &children[i]))
                    return &children[i];
        return NULL;
    }
    uint32_t few[SLOTS_ON_THE_STACK];
    size_t slot_count = SLOTS_ON_THE_STACK;
    if (count <= slot_count / 2)
        return repeated_by_table(children, count, few, slot_count);
    while (slot_count < 4 * count)
        slot_count *= 2;
    uint32_t *slots =
        count < UINT32_MAX ? plw_arena_alloc(arena, slot_count * sizeof *slots) : NULL;
    if (!slots)
        return repeated_by_sorting(children, count);
    const plw_child *repeated = repeated_by_table(children, count, slots, slot_count);
    plw_arena_shorten(arena, (char *)(slots + slot_count), (char *)slots);
    return repeated;
}

bool plw_hashes_differ(const plw_child *children, size_t count, uint64_t shared) {
    uint64_t suspects[MOST_SUSPECTS];
    size_t found = 0;
    PLW_TRY(count <= MOST_SUSPECTS);
    for (size_t i = 0; i < count; i++) {
        suspects[found] = children[i].hash;
        found += (shared & plw_name_bit(children[i].hash)) != 0;
    }
    for (size_t i = 1; i < found; i++)
        for (size_t k = 0; k < i; k++)
            PLW_TRY(suspects[i] != suspects[k]);
    return true;
}

bool plw_names_differ(plw_reader *reader, size_t first) {
    const plw_child *repeated =
        plw_repeated_name(reader->arena, reader->children + first, reader->child_count - first);
    return !repeated || plw_read_fail(reader, repeated->quote, PLW_ERR_SYNTAX, plw_reason_repeated);
}
