/* The memory of decoded values and encoded text. Nothing in an arena is freed on its own. */
#ifndef PLUGWIRE_ARENA_H
#define PLUGWIRE_ARENA_H

#include "plugwire/base.h"

#include <stdarg.h>

#ifdef __cplusplus
extern "C" {
#endif

#define PLW_DEFAULT_MAX_SIZE ((size_t)16 << 20)
#define PLW_DEFAULT_MAX_DEPTH 128u

typedef struct plw_arena {
    /* Limits for the calls that use this arena. Change them after initialising it. */
    size_t max_size;    /* Bytes of one JSON text. */
    unsigned max_depth; /* Containers inside one another. Each level takes C stack. */
    size_t max_heap;    /* Bytes that the arena may take from malloc. */

    /* Private. */
    char *cursor;
    char *end;
    char *buffer;
    size_t buffer_size;
    size_t heap;
    struct plw_arena_block *blocks;
} plw_arena;

/* An empty arena that grows on the heap. */
void plw_arena_init(plw_arena *arena);

/* An arena inside `buffer`. It never allocates unless you raise max_heap. */
void plw_arena_init_buffer(plw_arena *arena, void *buffer, size_t size);

/* Uninitialised memory, aligned for any generated type; NULL when exhausted. */
PLW_NODISCARD void *plw_arena_alloc(plw_arena *arena, size_t size);

/* A copy that is followed by NUL; NULL when exhausted. */
char *plw_arena_copy(plw_arena *arena, plw_str text);

/* As vsprintf. The result's `data` is NULL when exhausted. */
plw_str plw_arena_format(plw_arena *arena, const char *pattern, va_list arguments);

/* Ends the life of everything in the arena. It keeps up to 1 MiB for the next message. */
void plw_arena_reset(plw_arena *arena);

/* Gives back all memory, the caller's buffer included. */
void plw_arena_free(plw_arena *arena);

#ifdef __cplusplus
}
#endif
#endif
