// Reads memory that may not be there. A stack that is being built or torn down holds pointers to anywhere.
#ifndef JTALLY_AGENT_JVM_WALK_PEEK_H
#define JTALLY_AGENT_JVM_WALK_PEEK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Puts a handler for faults in front of the JVM's, until the stop. It passes on every fault but those of the functions
// below. With `leave_handlers`, each read asks the kernel first instead, which is much slower.
void peek_prepare(bool leave_handlers);
// Between a call with true and one with false, reads ask the kernel too. Safe in a signal handler.
void peek_avoid_faults(bool on);

// An unsigned number of 1 to 8 bytes, or 0 if it cannot be read. Safe in a signal handler that blocks no fault.
uint64_t peek(uintptr_t address, size_t size);

// What cannot be read becomes zeros.
void peek_bytes(void *into, uintptr_t address, size_t size);

static inline uintptr_t peek_pointer(uintptr_t address) {
    return peek(address, sizeof(uintptr_t));
}

static inline int32_t peek_int(uintptr_t address) {
    return (int32_t)peek(address, sizeof(int32_t));
}

#endif
