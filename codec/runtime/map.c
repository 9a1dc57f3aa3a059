#include "plugwire/internal/map.h"

#include "bits.h"

#include <stdlib.h>

typedef struct plw_map_slot {
    plw_str key;
    void *value; /* NULL in a free slot. */
} slot;

uint64_t plw_hash(plw_str bytes) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325);
    for (size_t i = 0; i < bytes.size; i++)
        hash = (hash ^ (unsigned char)bytes.data[i]) * UINT64_C(0x100000001b3);
    return hash;
}

static uint64_t spread(uint64_t word) {
    plw_wide product = plw_multiply(word, UINT64_C(0x9E3779B97F4A7C15));
    return product.high ^ product.low;
}

/* A word at a time. Most keys are one or two pointers. */
static size_t home(const plw_map *map, plw_str key) {
    uint64_t hash = key.size;
    size_t done = 0;
    for (; key.size - done >= sizeof hash; done += sizeof hash)
        hash = spread(hash ^ plw_load_word(key.data + done));
    if (done < key.size)
        hash = spread(hash ^ plw_hash((plw_str){key.data + done, key.size - done}));
    return (size_t)hash & (map->capacity - 1);
}

static slot *find(const plw_map *map, plw_str key) {
    size_t index = home(map, key);
    while (map->slots[index].value && !plw_same_name(map->slots[index].key, key))
        index = (index + 1) & (map->capacity - 1);
    return &map->slots[index];
}

void *plw_map_get(const plw_map *map, plw_str key) {
    return map->count ? find(map, key)->value : NULL;
}

static bool enlarge(plw_map *map) {
    plw_map larger = {.capacity = map->capacity ? map->capacity * 2 : 8, .count = map->count};
    larger.slots = calloc(larger.capacity, sizeof(slot));
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < map->capacity; i++)
        if (map->slots[i].value)
            *find(&larger, map->slots[i].key) = map->slots[i];
    free(map->slots);
    *map = larger;
    return true;
}

bool plw_map_put(plw_map *map, plw_str key, void *value) {
    if (map->count >= map->capacity / 2 && !enlarge(map))
        return false;
    slot *place = find(map, key);
    map->count += !place->value;
    *place = (slot){key, value};
    return true;
}

void plw_map_remove(plw_map *map, plw_str key) {
    if (!plw_map_get(map, key))
        return;
    size_t mask = map->capacity - 1;
    size_t hole = (size_t)(find(map, key) - map->slots);
    /* Later entries move up, so that no probe sequence is left with a gap. */
    for (size_t i = (hole + 1) & mask; map->slots[i].value; i = (i + 1) & mask) {
        if (((i - home(map, map->slots[i].key)) & mask) >= ((i - hole) & mask)) {
            map->slots[hole] = map->slots[i];
            hole = i;
        }
    }
    map->slots[hole].value = NULL;
    map->count--;
}

void plw_map_free(plw_map *map) {
    free(map->slots);
    *map = (plw_map){0};
}
