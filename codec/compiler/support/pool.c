#include "support/pool.h"

#include "plugwire/internal/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static plw_arena arena = {
    .max_size = (size_t)256 << 20, .max_depth = PLW_DEFAULT_MAX_DEPTH, .max_heap = SIZE_MAX};
static LIST(plw_map *) maps;

typedef struct region {
    void *start;
    size_t size;
} region;

static LIST(region) owned;

_Noreturn void out_of_memory(void) {
    fputs("plugwirec: out of memory\n", stderr);
    _Exit(3);
}

static void *checked(void *memory) {
    if (!memory)
        out_of_memory();
    return memory;
}

plw_arena *pool_arena(void) {
    return &arena;
}

void *pool_alloc(size_t size) {
    return memset(checked(plw_arena_alloc(&arena, size)), 0, size);
}

void *pool_grow(void *memory, size_t size, size_t new_size) {
    return checked(plw_arena_grow(&arena, memory, size, new_size));
}

void *pool_append(void *items, size_t count, size_t item_size) {
    return checked(plw_arena_append(&arena, items, count, item_size));
}

plw_map *pool_map(void) {
    plw_map *map = NEW(plw_map);
    PUSH(maps, map);
    return map;
}

void map_put(plw_map *map, plw_str key, const void *value) {
    if (!plw_map_put(map, key, (void *)value))
        out_of_memory();
}

void pool_map_put(plw_map *map, plw_str key, const void *value) {
    key.data = checked(plw_arena_copy(&arena, key));
    map_put(map, key, value);
}

bool pool_map_add(plw_map *map, plw_str key) {
    if (plw_map_get(map, key))
        return false;
    pool_map_put(map, key, map);
    return true;
}

void pool_own(void *object, size_t size) {
    PUSH(owned, ((region){object, size}));
}

void pool_cache(plw_map **cache) {
    if (!*cache) {
        *cache = pool_map();
        pool_own(cache, sizeof *cache);
    }
}

pool_mark pool_here(void) {
    return (pool_mark){arena, maps.items, maps.count};
}

void pool_rewind(const pool_mark *mark) {
    for (size_t i = mark->map_count; i < maps.count; i++)
        plw_map_free(maps.items[i]);
    maps.items = mark->maps;
    maps.count = mark->map_count;
    plw_arena_rewind(&arena, &mark->arena);
}

void pool_release(void) {
    for (size_t i = 0; i < owned.count; i++)
        memset(owned.items[i].start, 0, owned.items[i].size);
    owned.count = 0;
    for (size_t i = 0; i < maps.count; i++)
        plw_map_free(maps.items[i]);
    maps.count = 0;
    plw_arena_free(&arena);
}
