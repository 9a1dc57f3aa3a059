/* The arena's common cases, inline for the reader and the writer. */
#ifndef PLUGWIRE_RUNTIME_ALLOCATE_H
#define PLUGWIRE_RUNTIME_ALLOCATE_H

#include "plugwire/internal/layout.h"
#include "plugwire/internal/memory.h"

/* Free space is poisoned, or AddressSanitizer could not see an overrun inside a block. */
#if defined(__SANITIZE_ADDRESS__)
#define PLW_SANITIZED
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define PLW_SANITIZED
#endif
#endif
/* A linter may see the sanitizer's flag without having its headers. */
#if defined(PLW_SANITIZED) && defined(__has_include)
#if __has_include(<sanitizer/asan_interface.h>)
#define PLW_POISONING
#endif
#endif
#if defined(PLW_POISONING)
#include <sanitizer/asan_interface.h>
#define PLW_POISON(memory, size) __asan_poison_memory_region(memory, size)
#define PLW_UNPOISON(memory, size) __asan_unpoison_memory_region(memory, size)
#else
#define PLW_POISON(memory, size) ((void)(memory), (void)(size))
#define PLW_UNPOISON(memory, size) ((void)(memory), (void)(size))
#endif

#define PLW_ALIGNMENT 8

/* Memory from the current block; NULL if that lacks it. */
PLW_INLINE char *plw_arena_take(plw_arena *arena, size_t size) {
    size_t room = (uintptr_t)arena->end - (uintptr_t)arena->cursor;
    size_t skipped = (0 - (uintptr_t)arena->cursor) % PLW_ALIGNMENT;
    if (!arena->cursor || skipped > room || size > room - skipped)
        return NULL;
    char *memory = arena->cursor + skipped;
    arena->cursor = memory + size;
    PLW_UNPOISON(memory, size);
    return memory;
}

/* Gives back the rest of an allocation from `kept_end` on, if it was the last one. */
PLW_INLINE void plw_arena_shorten(plw_arena *arena, const char *end, char *kept_end) {
    if (end == arena->cursor) {
        /* Never in a caller's buffer, which may go out of scope without plw_arena_free. */
        if (arena->blocks)
            PLW_POISON(kept_end, (size_t)(end - kept_end));
        arena->cursor = kept_end;
    }
}

#endif
