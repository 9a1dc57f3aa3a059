#include "allocate.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_BLOCK = 4096,
    KEPT_BLOCK = 1 << 20,
    FIRST_ITEMS = 4,
    FIRST_TRY = 1024 /* Bytes. A shorter text is formatted only once. */
};

typedef struct plw_arena_block {
    struct plw_arena_block *previous;
    size_t size;
    char bytes[];
} block;

static void use_region(plw_arena *arena, char *start, size_t size) {
    arena->cursor = start;
    arena->end = start ? start + size : NULL;
    PLW_POISON(start, size);
}

void plw_arena_init(plw_arena *arena) {
    *arena = (plw_arena){
        .max_size = PLW_DEFAULT_MAX_SIZE, .max_depth = PLW_DEFAULT_MAX_DEPTH, .max_heap = SIZE_MAX};
}

void plw_arena_init_buffer(plw_arena *arena, void *buffer, size_t size) {
    plw_arena_init(arena);
    arena->max_heap = 0;
    /* Not poisoned: a caller may let its buffer go out of scope without plw_arena_free. */
    arena->cursor = arena->buffer = buffer;
    arena->buffer_size = size;
    arena->end = arena->buffer + size;
}

static bool add_block(plw_arena *arena, size_t needed) {
    size_t allowed = arena->max_heap > arena->heap ? arena->max_heap - arena->heap : 0;
    if (needed > allowed || needed > SIZE_MAX / 4)
        return false;
    size_t size = arena->heap > FIRST_BLOCK ? arena->heap : FIRST_BLOCK;
    if (size < needed)
        size = needed;
    if (size > allowed)
        size = allowed;
    block *added = malloc(sizeof *added + size);
    if (!added)
        return false;
    added->previous = arena->blocks;
    added->size = size;
    arena->blocks = added;
    arena->heap += size;
    use_region(arena, added->bytes, size);
    return true;
}

void *plw_arena_alloc(plw_arena *arena, size_t size) {
    void *memory = plw_arena_take(arena, size);
    return memory || !add_block(arena, size) ? memory : plw_arena_take(arena, size);
}

void *plw_arena_grow(plw_arena *arena, void *memory, size_t size, size_t new_size) {
    if (memory && (char *)memory + size == arena->cursor &&
        new_size - size <= (size_t)(arena->end - arena->cursor)) {
        arena->cursor += new_size - size;
        PLW_UNPOISON(memory, new_size);
        return memory;
    }
    void *moved = plw_arena_alloc(arena, new_size);
    if (moved && memory)
        memcpy(moved, memory, size);
    return moved;
}

void *plw_arena_append(plw_arena *arena, void *items, size_t count, size_t item_size) {
    bool full = count == 0 || (count >= FIRST_ITEMS && (count & (count - 1)) == 0);
    if (full) {
        size_t capacity = count ? count * 2 : FIRST_ITEMS;
        if (capacity > SIZE_MAX / item_size)
            return NULL;
        items =
            plw_arena_grow(arena, count ? items : NULL, count * item_size, capacity * item_size);
    }
    if (items)
        memset((char *)items + count * item_size, 0, item_size);
    return items;
}

char *plw_arena_copy(plw_arena *arena, plw_str text) {
    char *copy = plw_arena_alloc(arena, text.size + 1);
    if (copy) {
        if (text.size)
            memcpy(copy, text.data, text.size);
        copy[text.size] = '\0';
    }
    return copy;
}

static void free_blocks(block *last, const block *kept) {
    while (last != kept) {
        block *previous = last->previous;
        free(last);
        last = previous;
    }
}

plw_str plw_arena_format(plw_arena *arena, const char *pattern, va_list arguments) {
    char first[FIRST_TRY];
    va_list again;
    va_copy(again, arguments);
    int size = vsnprintf(first, sizeof first, pattern, again);
    va_end(again);
    char *text = size < 0 ? NULL : plw_arena_alloc(arena, (size_t)size + 1);
    if (text && size < FIRST_TRY)
        memcpy(text, first, (size_t)size + 1);
    else if (text)
        vsnprintf(text, (size_t)size + 1, pattern, arguments);
    return (plw_str){text, text ? (size_t)size : 0};
}

void plw_arena_rewind(plw_arena *arena, const plw_arena *before) {
    const char *used = arena->blocks == before->blocks ? arena->cursor : before->end;
    if (before->blocks)
        PLW_POISON(before->cursor, (size_t)(used - before->cursor));
    free_blocks(arena->blocks, before->blocks);
    *arena = *before;
}

static bool lies_in(const char *start, size_t size, const char *memory) {
    return (uintptr_t)memory - (uintptr_t)start < size;
}

void plw_arena_release(plw_arena *arena, const char *memory) {
    plw_arena before = *arena;
    for (; before.blocks && !lies_in(before.blocks->bytes, before.blocks->size, memory);
         before.blocks = before.blocks->previous)
        before.heap -= before.blocks->size;
    before.cursor = (char *)memory;
    before.end = before.blocks ? before.blocks->bytes + before.blocks->size
                               : before.buffer + before.buffer_size;
    plw_arena_rewind(arena, &before);
}

static bool is_worth_keeping(const plw_arena *arena, const block *last) {
    return last && last->size <= KEPT_BLOCK && last->size >= arena->buffer_size;
}

PLW_NOINLINE static void give_blocks_back(plw_arena *arena) {
    block *kept = arena->blocks;
    if (!is_worth_keeping(arena, kept)) {
        free_blocks(kept, NULL);
        arena->blocks = NULL;
        arena->heap = 0;
        arena->cursor = arena->buffer;
        arena->end = arena->buffer ? arena->buffer + arena->buffer_size : NULL;
        return;
    }
    free_blocks(kept->previous, NULL);
    kept->previous = NULL;
    arena->heap = kept->size;
    use_region(arena, kept->bytes, kept->size);
}

void plw_arena_reset(plw_arena *arena) {
    block *last = arena->blocks;
    if (is_worth_keeping(arena, last) && !last->previous)
        use_region(arena, last->bytes, last->size);
    else
        give_blocks_back(arena);
}

void plw_arena_free(plw_arena *arena) {
    free_blocks(arena->blocks, NULL);
    *arena = (plw_arena){
        .max_size = arena->max_size, .max_depth = arena->max_depth, .max_heap = arena->max_heap};
}
