/* The compiler's memory: it lives until pool_release(), and running out ends the program. */
#ifndef PLUGWIREC_POOL_H
#define PLUGWIREC_POOL_H

#include "plugwire/internal/map.h"
#include "plugwire/value.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define NEW(type) ((type *)pool_alloc(sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)pool_alloc(sizeof(type) * (count)))

/* A list's items as the key of a map. */
#define KEY_OF_LIST(list)                                                                          \
    ((plw_str){(const char *)(list).items, (list).count * sizeof *(list).items})

#define LIST(type)                                                                                 \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
    }

/* Evaluating `value` must not change the list. */
#define PUSH(list, value)                                                                          \
    do {                                                                                           \
        (list).items = pool_append((list).items, (list).count, sizeof *(list).items);              \
        (list).items[(list).count] = (value);                                                      \
        (list).count++;                                                                            \
    } while (0)

plw_arena *pool_arena(void);
/* Zeroed. */
void *pool_alloc(size_t size);
void *pool_grow(void *memory, size_t size, size_t new_size);
void *pool_append(void *items, size_t count, size_t item_size);
plw_map *pool_map(void);
/* For any map. The key must outlive it. */
void map_put(plw_map *map, plw_str key, const void *value);
/* The same with a copy of the key. */
void pool_map_put(plw_map *map, plw_str key, const void *value);
/* Uses the map as a set. False if `key` was there already. */
bool pool_map_add(plw_map *map, plw_str key);
/* Has pool_release zero a static object, such as a cache, that points into the pool. */
void pool_own(void *object, size_t size);
/* Gives a static pointer a map if it has none, and has pool_release zero it. */
void pool_cache(plw_map **cache);
void pool_release(void);

typedef struct pool_mark {
    plw_arena arena;
    plw_map **maps;
    size_t map_count;
} pool_mark;

/* Rewinding gives back all that was allocated since the mark. Nothing older may have been made to
 * point into that, so no cache may have been filled in between. */
pool_mark pool_here(void);
void pool_rewind(const pool_mark *mark);

_Noreturn void out_of_memory(void);

#endif
