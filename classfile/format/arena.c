#include "classfile/format/arena.h"

#include <stdlib.h>
#include <string.h>

enum {
    SMALLEST_BLOCK = 32 * 1024,
    ALIGNMENT = 8
};

struct arena_block {
    struct arena_block *older;
    size_t size;
    uint8_t memory[];
};

void *arena_alloc(struct arena *arena, size_t size) {
    if (size > SIZE_MAX / 4)
        return NULL;
    size = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
    struct arena_block *block = arena->newest;
    if (!block || size > block->size - arena->used) {
        // Each block is larger than the last, so there are few and the newest is the one to keep.
        size_t block_size = size + (block ? block->size + block->size / 2 : SMALLEST_BLOCK);
        block = malloc(sizeof *block + block_size);
        if (!block)
            return NULL;
        block->older = arena->newest;
        block->size = block_size;
        *arena = (struct arena){block, 0};
    }
    arena->used += size;
    return block->memory + arena->used - size;
}

void *arena_zeroed(struct arena *arena, size_t count, size_t size) {
    size_t total;
    void *memory = __builtin_mul_overflow(count, size, &total) ? NULL : arena_alloc(arena, total);
    return memory ? memset(memory, 0, total) : NULL;
}

static void free_blocks(struct arena_block *block) {
    while (block) {
        struct arena_block *older = block->older;
        free(block);
        block = older;
    }
}

void arena_reset(struct arena *arena) {
    if (arena->newest) {
        free_blocks(arena->newest->older);
        arena->newest->older = NULL;
    }
    arena->used = 0;
}

void arena_release(struct arena *arena) {
    free_blocks(arena->newest);
    *arena = (struct arena){0};
}
