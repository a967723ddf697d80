// Reads the numbers that HotSpot packs into one to five bytes, in its line tables and its records of inlining.
#ifndef JTALLY_AGENT_JVM_WALK_PACKED_NUMBERS_H
#define JTALLY_AGENT_JVM_WALK_PACKED_NUMBERS_H

#include "agent/jvm/walk/peek.h"
#include "agent/jvm/walk/vm_layout.h"

// Moves `*at` past the number. Any byte below 192 is the last, and each is worth 64 times the one before.
static inline uint32_t packed_unsigned(uintptr_t *at) {
    // Since JDK 20 no byte is zero, and each stands for one less.
    uint32_t excluded = vm_layout.release >= 20;
    uint32_t sum = 0;
    for (unsigned i = 0; i < 5; i++) {
        uint32_t byte = (uint32_t)peek((*at)++, 1);
        sum += (byte - excluded) << (6 * i);
        if (byte < 192)
            break;
    }
    return sum;
}

// The sign is in the lowest bit.
static inline int32_t packed_signed(uintptr_t *at) {
    uint32_t value = packed_unsigned(at);
    return (int32_t)((value >> 1) ^ (0 - (value & 1)));
}

#endif
