#include "runtime/offheap/held_blocks.h"

#include "runtime/base/pages.h"

enum {
    FIRST_CAPACITY = 512
};

static size_t home_of(const struct held_blocks *blocks, uint64_t key) {
    return (key * 0x9E3779B97F4A7C15U >> 40) & (blocks->capacity - 1);
}

// The slot that holds the key, or the empty one where it belongs.
static struct held_block *slot_of(const struct held_blocks *blocks, uint64_t key) {
    size_t i = home_of(blocks, key);
    while (blocks->slots[i].key && blocks->slots[i].key != key)
        i = (i + 1) & (blocks->capacity - 1);
    return &blocks->slots[i];
}

// The slots are mapped, so that they are no part of the C allocator's figures, and go back to the system when freed.
static bool grow(struct held_blocks *blocks) {
    struct held_blocks larger = {.capacity = blocks->capacity ? 2 * blocks->capacity : FIRST_CAPACITY,
                                 .count = blocks->count};
    larger.slots = pages_reserve(larger.capacity * sizeof *larger.slots, PAGES_ANYWHERE);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < blocks->capacity; i++)
        if (blocks->slots[i].key)
            *slot_of(&larger, blocks->slots[i].key) = blocks->slots[i];
    held_blocks_free(blocks);
    *blocks = larger;
    return true;
}

bool held_blocks_add(struct held_blocks *blocks, struct held_block block) {
    if (blocks->count == HELD_BLOCKS_MOST || (blocks->count >= blocks->capacity / 4 * 3 && !grow(blocks)))
        return false;
    *slot_of(blocks, block.key) = block;
    blocks->count++;
    return true;
}

struct held_block *held_blocks_find(const struct held_blocks *blocks, uint64_t key) {
    struct held_block *slot = blocks->count ? slot_of(blocks, key) : NULL;
    return slot && slot->key ? slot : NULL;
}

// Each later block of the run moves into the gap, unless its home lies beyond that.
void held_blocks_remove(struct held_blocks *blocks, struct held_block *block) {
    size_t mask = blocks->capacity - 1, gap = (size_t)(block - blocks->slots);
    for (size_t i = (gap + 1) & mask; blocks->slots[i].key; i = (i + 1) & mask) {
        if (((i - home_of(blocks, blocks->slots[i].key)) & mask) >= ((i - gap) & mask)) {
            blocks->slots[gap] = blocks->slots[i];
            gap = i;
        }
    }
    blocks->slots[gap].key = 0;
    blocks->count--;
}

void held_blocks_free(struct held_blocks *blocks) {
    if (blocks->slots)
        munmap(blocks->slots, blocks->capacity * sizeof *blocks->slots);
    *blocks = (struct held_blocks){0};
}
