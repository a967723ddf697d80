// What glibc's malloc says that it holds.
#ifndef JTALLY_RUNTIME_MEMORY_C_ALLOCATOR_H
#define JTALLY_RUNTIME_MEMORY_C_ALLOCATOR_H

#include "runtime/memory/mappings.h"

// Sizes, of which not all need be resident.
struct malloc_usage {
    uint64_t used, free; // in the arenas
    uint64_t mapped;     // large blocks, which have mappings of their own
};

// The file name of the library that has replaced glibc's malloc, or NULL.
const char *c_allocator_replacement(void);

// This walks the free blocks of each arena under that arena's lock.
struct malloc_usage c_allocator_usage(const struct mapping_totals *mappings);

// Before glibc 2.33, the figures have 32 bits. This gives the value with those bits that is nearest to `about`.
uint64_t c_allocator_widen(uint32_t low_bits, uint64_t about);

#endif
