// Finds the first whole frame of a thread that a signal has stopped at any instruction.
//
// The code that was running may have no frame, half of one, or one of a kind that HotSpot does not describe. So this
// tries the places where its caller could be, likeliest first, and takes the first from which the stack unwinds.
#ifndef JTALLY_AGENT_JVM_WALK_TOP_FRAME_H
#define JTALLY_AGENT_JVM_WALK_TOP_FRAME_H

#include "agent/jvm/walk/unwind.h"

enum top_frame_kind {
    TOP_FRAME_NOT_FOUND,
    TOP_FRAME_RUNNING, // the frame of the very code that was running
    TOP_FRAME_CALLER,  // the nearest one that led to that code
};

// `blob` is the code that was running, and `anchor` the address of the thread's JavaFrameAnchor.
enum top_frame_kind top_frame_find(struct stack_bounds stack, const struct machine_registers *registers,
                                   const struct code_blob *blob, uintptr_t anchor, struct machine_frame *found);

#endif
