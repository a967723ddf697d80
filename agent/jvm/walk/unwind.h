// Steps from one whole frame of a Java thread to its caller. Safe in a signal handler, and with any frame.
#ifndef JTALLY_AGENT_JVM_WALK_UNWIND_H
#define JTALLY_AGENT_JVM_WALK_UNWIND_H

#include "agent/jvm/walk/code_blob.h"
#include "agent/jvm/walk/machine.h"
#include "agent/jvm/walk/vm_method.h"

// The part of the thread's stack that is in use.
struct stack_bounds {
    uintptr_t low, high;
};

enum unwind_result {
    UNWIND_STEPPED,
    UNWIND_BOTTOM,         // the thread's first Java frame has been passed
    UNWIND_VIRTUAL_BOTTOM, // the same for a virtual thread; its carrier's frames come next
    UNWIND_FROZEN,         // the rest of a virtual thread's frames are still in the heap
    UNWIND_FOREIGN,        // C code has called in, and this JDK does not say from where
    UNWIND_BROKEN,
};

// `blob` is the code at `frame->pc`. The frame changes only with UNWIND_STEPPED.
enum unwind_result unwind_step(struct stack_bounds stack, const struct code_blob *blob, struct machine_frame *frame);

// Whether the next `steps` from this frame all succeed. Few guesses at a frame pass this by chance.
bool unwind_is_plausible(struct stack_bounds stack, struct machine_frame frame, size_t steps);

// The frame that a JavaFrameAnchor records. Its `sp` is 0 if there is none.
struct machine_frame unwind_anchored_frame(uintptr_t anchor);

// The caller of a frame of `size` bytes, which ends in the caller's `fp` and the return address.
struct machine_frame unwind_sized_frame(uintptr_t sp, size_t size);

// The caller of a frame whose `fp` points at those two.
struct machine_frame unwind_linked_frame(uintptr_t fp);

// False unless `frame` is a whole frame of the interpreter. `*bytecode` becomes the position that it last saved.
bool unwind_read_interpreted(struct stack_bounds stack, struct machine_frame frame, struct vm_method *method,
                             uintptr_t *bytecode);

#endif
