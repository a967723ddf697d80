// Including this in a program's main file replaces classfile/format/arena.c: each allocation becomes a malloc of
// exactly its size. A sanitizer then sees every overrun, and a test can fail every allocation, not just those that
// start a block.
#ifndef JTALLY_TESTS_EXACT_ARENA_H
#define JTALLY_TESTS_EXACT_ARENA_H

#include "classfile/format/bytes.h"

#include <stdlib.h>

// Counts down with each malloc, and fails the one that takes it from 1 to 0.
static size_t exact_arena_countdown;
static size_t exact_arena_live_blocks;

struct arena_block {
    struct arena_block *older;
    uint8_t memory[];
};

void *arena_alloc(struct arena *arena, size_t size) {
    if (exact_arena_countdown > 0 && --exact_arena_countdown == 0)
        return NULL;
    struct arena_block *block = malloc(sizeof *block + size);
    if (!block)
        return NULL;
    block->older = arena->newest;
    arena->newest = block;
    exact_arena_live_blocks++;
    return block->memory;
}

void *arena_zeroed(struct arena *arena, size_t count, size_t size) {
    void *memory = arena_alloc(arena, count * size);
    return memory ? memset(memory, 0, count * size) : NULL;
}

void arena_reset(struct arena *arena) {
    arena_release(arena);
}

void arena_release(struct arena *arena) {
    for (struct arena_block *block; (block = arena->newest); exact_arena_live_blocks--) {
        arena->newest = block->older;
        free(block);
    }
}

#endif
