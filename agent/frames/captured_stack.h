// A stack as a signal handler copies it: a number for each method, and a line.
//
// Past the limit on depth, it keeps only the frames that could be the one to charge. So a line that calls a deeply
// recursive library still gets its time.
#ifndef JTALLY_AGENT_FRAMES_CAPTURED_STACK_H
#define JTALLY_AGENT_FRAMES_CAPTURED_STACK_H

#include "agent/frames/method_numbers.h"
#include "runtime/stacks/stack_store.h"

enum {
    CAPTURED_STACK_GAP = 1, // as the line of METHOD_NUMBERS_NONE, it stands for the frames that were left out
    CAPTURED_STACK_RECENT = 64,
};

struct captured_frame {
    uint16_t method, line;
};

struct captured_stack {
    size_t depth;
    struct captured_frame frames[STACK_STORE_JAVA_FRAMES];
};

// All but the first two members must start as zero.
struct stack_capture {
    struct method_numbers *methods;
    struct captured_stack *stack; // must be empty
    size_t seen;
    struct charge charge;
    uintptr_t recent[CAPTURED_STACK_RECENT]; // methods past the limit, so that a recursion is passed quickly
};

// A walk_visitor, whose state is a stack_capture.
bool captured_stack_add(void *state, const struct vm_method *method, size_t bytecode_index);

#endif
