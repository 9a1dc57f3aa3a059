/* Growing things inside an arena. Each function returns NULL when the arena is exhausted. */
#ifndef PLUGWIRE_INTERNAL_MEMORY_H
#define PLUGWIRE_INTERNAL_MEMORY_H

#include "plugwire/arena.h"

/* Enlarges an allocation, in place if it was the last one. */
void *plw_arena_grow(plw_arena *arena, void *memory, size_t size, size_t new_size);

/* Makes room for one more item, which it zeroes. The array must have been built by this function
 * alone, since its capacity follows from `count`. */
void *plw_arena_append(plw_arena *arena, void *items, size_t count, size_t item_size);

/* Gives back all that was allocated since `before`, a copy of the arena, was made. */
void plw_arena_rewind(plw_arena *arena, const plw_arena *before);

/* Gives back `memory`, and all that was allocated since. */
void plw_arena_release(plw_arena *arena, const char *memory);

#endif
