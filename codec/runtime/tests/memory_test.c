#include "check.h"

#include "plugwire/internal/map.h"
#include "plugwire/internal/memory.h"
#include "plugwire/value.h"

#include <string.h>

static void a_buffer_arena_is_aligned_and_bounded(void) {
    char buffer[65];
    plw_arena small;
    plw_arena_init_buffer(&small, buffer + 1, 64);
    for (int round = 0; round < 2; round++) {
        char *first = plw_arena_alloc(&small, 3);
        char *second = plw_arena_alloc(&small, 40);
        CU_ASSERT(first > buffer && second >= first + 3 && second + 40 <= buffer + sizeof buffer);
        CU_ASSERT_EQUAL((uintptr_t)second % 8, 0);
        CU_ASSERT_PTR_NULL(plw_arena_alloc(&small, 40));
        plw_arena_reset(&small);
    }
}

static void a_buffer_is_its_owners_again_after_an_encode(void) {
    char buffer[4096];
    plw_str json;
    plw_arena own;
    plw_arena_init_buffer(&own, buffer, sizeof buffer);
    CU_ASSERT_EQUAL(plw_value_encode(&json, &(plw_value){.kind = PLW_NULL}, &own, NULL), PLW_OK);
    CHECK_TEXT(json, "null");
    /* AddressSanitizer would object to poison that was left in it. */
    CU_ASSERT_PTR_NULL(memchr(memset(buffer, 0, sizeof buffer), 1, sizeof buffer));
}

static void the_heap_limit_holds(void) {
    arena->max_heap = 10000;
    CU_ASSERT_PTR_NOT_NULL(plw_arena_alloc(arena, 6000));
    CU_ASSERT_PTR_NULL(plw_arena_alloc(arena, 6000));
    CU_ASSERT_PTR_NULL(plw_arena_alloc(arena, SIZE_MAX));
}

static void reset_keeps_a_small_block_only(void) {
    void *first = plw_arena_alloc(arena, 100);
    plw_arena_reset(arena);
    CU_ASSERT_PTR_EQUAL(plw_arena_alloc(arena, 100), first);
    CU_ASSERT_PTR_NOT_NULL(plw_arena_alloc(arena, 8 << 20));
    plw_arena_reset(arena);
    CU_ASSERT_EQUAL(arena->heap, 0);
}

static void interleaved_arrays_keep_their_items(void) {
    size_t *lists[2] = {0};
    for (size_t i = 0; i < 2000; i++) {
        lists[i % 2] = plw_arena_append(arena, lists[i % 2], i / 2, sizeof(size_t));
        lists[i % 2][i / 2] = i;
    }
    for (size_t i = 0; i < 2000; i++)
        CU_ASSERT_EQUAL(lists[i % 2][i / 2], i);
}

static void the_map_agrees_with_an_array(void) {
    static unsigned keys[200];
    bool present[COUNT(keys)] = {false};
    plw_map map = {0};
    for (unsigned i = 0; i < COUNT(keys); i++)
        keys[i] = i;
    for (int step = 0; step < 20000; step++) {
        size_t index = next_random() % COUNT(keys);
        CU_ASSERT_PTR_EQUAL(plw_map_get(&map, PLW_KEY_OF(keys[index])),
                            present[index] ? &keys[index] : NULL);
        present[index] = next_random() % 3;
        if (present[index])
            present[index] = plw_map_put(&map, PLW_KEY_OF(keys[index]), &keys[index]);
        else
            plw_map_remove(&map, PLW_KEY_OF(keys[index]));
    }
    plw_map_free(&map);
}

CU_TestInfo tests[] = {TEST(a_buffer_arena_is_aligned_and_bounded),
                       TEST(the_heap_limit_holds),
                       TEST(reset_keeps_a_small_block_only),
                       TEST(interleaved_arrays_keep_their_items),
                       TEST(the_map_agrees_with_an_array),
                       TEST(a_buffer_is_its_owners_again_after_an_encode),
                       CU_TEST_INFO_NULL};
