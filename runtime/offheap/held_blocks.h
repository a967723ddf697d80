// The blocks of memory that are held, by address. It has no entry for each block to allocate, as uthash would, and
// takes 24 MB at most. Nothing here locks.
#ifndef JTALLY_RUNTIME_OFFHEAP_HELD_BLOCKS_H
#define JTALLY_RUNTIME_OFFHEAP_HELD_BLOCKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    HELD_BLOCKS_MOST = 750000
};

struct held_block {
    uint64_t key; // 0 in an empty slot
    uint64_t bytes;
    uint64_t taken_ms : 48, account : 16;
};

// All zero is an empty one.
struct held_blocks {
    struct held_block *slots;
    size_t capacity, count;
};

// The key must be new. False if there is no room.
bool held_blocks_add(struct held_blocks *blocks, struct held_block block);
// NULL if there is none. The result lasts until the next change.
struct held_block *held_blocks_find(const struct held_blocks *blocks, uint64_t key);
void held_blocks_remove(struct held_blocks *blocks, struct held_block *block);
void held_blocks_free(struct held_blocks *blocks);

#endif
