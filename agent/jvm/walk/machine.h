// What a stack walk needs to know about the processor, and about the code that HotSpot generates for it.
#ifndef JTALLY_AGENT_JVM_WALK_MACHINE_H
#define JTALLY_AGENT_JVM_WALK_MACHINE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define MACHINE_WORD sizeof(uintptr_t)

// A frame as its own code sees it: `sp` leaves out what a callee has added below it.
struct machine_frame {
    uintptr_t pc, sp, fp;
};

struct machine_registers {
    struct machine_frame frame;
    uintptr_t link;      // holds the return address while the interpreter builds a frame, and on aarch64 in any leaf
    uintptr_t bytecode;  // the interpreter's position
    uintptr_t sender_sp; // the caller's `sp`, while the interpreter builds a frame
};

// `context` is a signal handler's third argument.
struct machine_registers machine_registers(const void *context);

// Reads a word with one known instruction. If that faults, machine_recover_load makes the result 0 and is true.
uint64_t machine_load(uintptr_t address);
bool machine_recover_load(void *context);

// How many words below `fp` a frame of the interpreter keeps its position, and a call from C its JavaCallWrapper.
size_t machine_bytecode_slot(int jdk_release);
size_t machine_call_wrapper_slot(void);

// The caller of code that has no frame, or has not begun one.
struct machine_frame machine_leaf_caller(const struct machine_registers *registers);

// If the compiled method that begins at `entry` is still building its frame of `size` bytes, or has begun to remove it,
// gives its caller and is true. `is_built` is what the JIT says about this position, which covers only the first case.
bool machine_caller_of_partial_frame(const struct machine_registers *registers, uintptr_t entry, size_t size,
                                     bool is_built, struct machine_frame *caller);

// Whether a call instruction ends at `address`. `*target` becomes the address that it names, or 0 for a computed one.
bool machine_follows_call(uintptr_t address, uintptr_t *target);

// The address within a reference of the generational ZGC, which keeps marks in the low bits.
uintptr_t machine_uncolour(uintptr_t reference);

// Whether the thread has just come back from a system call, or is about to repeat one.
bool machine_at_system_call(uintptr_t pc);

#endif
