// Memory for one class, released in one call. A zeroed struct is an empty arena.
#ifndef CLASSFILE_FORMAT_ARENA_H
#define CLASSFILE_FORMAT_ARENA_H

#include <stddef.h>
#include <stdint.h>

struct arena {
    struct arena_block *newest;
    size_t used; // of the newest block
};

// Both return NULL when memory runs out, and never otherwise. Memory is aligned to 8 bytes.
void *arena_alloc(struct arena *arena, size_t size);
void *arena_zeroed(struct arena *arena, size_t count, size_t size);

// Forgets every allocation, but keeps the largest block for reuse.
void arena_reset(struct arena *arena);
void arena_release(struct arena *arena);

#endif
