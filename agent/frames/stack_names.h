// Builds a stack of named frames, leaf first, from what a walk has captured. For one thread at a time.
#ifndef JTALLY_AGENT_FRAMES_STACK_NAMES_H
#define JTALLY_AGENT_FRAMES_STACK_NAMES_H

#include "agent/frames/captured_stack.h"
#include "agent/jvm/walk/stack_walk.h"
#include "runtime/options/options.h"

struct named_method {
    enum frame_role role;
    const struct frame *latest; // NULL for a method that is not shown
};

// All but the first three members must start as zero. Set `depth` to 0 to begin a stack.
struct stack_names {
    const struct options *options;
    struct method_numbers *numbers;
    struct stack_store *stacks; // keeps the frames
    size_t depth;
    const struct frame *frames[STACK_STORE_MOST_DEPTH];
    struct named_method methods[METHOD_NUMBERS_MOST];
};

// For a name in angle brackets.
void stack_names_push(struct stack_names *names, const char *name, enum frame_role role);

// Pushes the Java frames, and then what says how the walk ended. They may come to nothing.
void stack_names_push_captured(struct stack_names *names, const struct captured_stack *stack, enum stack_end end);

#endif
