/* A hash table from byte strings to pointers. It borrows its keys. All zeros is an empty one. */
#ifndef PLUGWIRE_INTERNAL_MAP_H
#define PLUGWIRE_INTERNAL_MAP_H

#include "plugwire/base.h"

typedef struct plw_map {
    struct plw_map_slot *slots;
    size_t capacity;
    size_t count;
} plw_map;

/* The key made of an object's own bytes. */
#define PLW_KEY_OF(object) ((plw_str){(const char *)&(object), sizeof(object)})

/* 64-bit FNV-1a. */
uint64_t plw_hash(plw_str bytes);

void *plw_map_get(const plw_map *map, plw_str key);
/* Adds or replaces; `value` is not NULL. False when memory runs out. */
PLW_NODISCARD bool plw_map_put(plw_map *map, plw_str key, void *value);
void plw_map_remove(plw_map *map, plw_str key);
void plw_map_free(plw_map *map);

#endif
