/* Not a plw_map, because a decoder takes memory from its arena alone. */
#include "validation.h"

#include <string.h>

#define FIRST_SLOTS 16

static plw_verdict *slot_of(const plw_memo *memo, const void *rule, const void *value) {
    uint64_t hash = ((uintptr_t)rule * UINT64_C(31) + (uintptr_t)value) * 0x9E3779B97F4A7C15u;
    for (size_t index = (size_t)(hash >> 32);; index++) {
        plw_verdict *slot = &memo->slots[index & (memo->capacity - 1)];
        if (!slot->rule || (slot->rule == rule && slot->value == value))
            return slot;
    }
}

const plw_verdict *plw_memo_find(const plw_memo *memo, const void *rule, const void *value) {
    const plw_verdict *slot = memo->count ? slot_of(memo, rule, value) : NULL;
    return slot && slot->rule ? slot : NULL;
}

static bool enlarge(plw_memo *memo, plw_arena *arena) {
    plw_memo larger = {NULL, memo->capacity ? memo->capacity * 2 : FIRST_SLOTS, memo->count};
    larger.slots = plw_arena_alloc(arena, larger.capacity * sizeof(plw_verdict));
    PLW_TRY(larger.slots);
    memset(larger.slots, 0, larger.capacity * sizeof(plw_verdict));
    for (size_t i = 0; i < memo->capacity; i++)
        if (memo->slots[i].rule)
            *slot_of(&larger, memo->slots[i].rule, memo->slots[i].value) = memo->slots[i];
    *memo = larger;
    return true;
}

bool plw_memo_put(plw_memo *memo, plw_arena *arena, plw_verdict verdict) {
    PLW_TRY(memo->count < memo->capacity / 2 || enlarge(memo, arena));
    plw_verdict *slot = slot_of(memo, verdict.rule, verdict.value);
    memo->count += !slot->rule;
    *slot = verdict;
    return true;
}
