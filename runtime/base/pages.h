// Zeroed memory for large, sparse arrays. Only the pages that are written take any room.
#ifndef JTALLY_RUNTIME_BASE_PAGES_H
#define JTALLY_RUNTIME_BASE_PAGES_H

#include <stdint.h>
#include <sys/mman.h>

// An address below 1 GB fits in the x86 instruction that uses it, which saves each probe several. HotSpot puts its heap
// above 2 GB. If one of these is taken, any other address does as well, a little more slowly.
enum {
    PAGES_ANYWHERE = 0,
    PAGES_EMPTY_TABLE = 0x2FF00000,
    PAGES_DIRECTORY = 0x30000000,
};

// NULL if there is no room.
static inline void *pages_reserve(size_t size, uintptr_t wanted_address) {
    void *memory =
        mmap((void *)wanted_address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    (void)madvise(memory, size, MADV_NOHUGEPAGE);
    return memory;
}

#endif
