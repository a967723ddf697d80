// The stack of a thread that waits, as it is captured.
#ifndef JTALLY_AGENT_COLLECTORS_WAITING_WAIT_SAMPLE_H
#define JTALLY_AGENT_COLLECTORS_WAITING_WAIT_SAMPLE_H

#include "agent/frames/captured_stack.h"
#include "agent/jvm/walk/stack_walk.h"
#include "runtime/waiting/wait_kinds.h"

struct wait_sample {
    enum wait_state state;
    enum stack_end end;
    bool in_operation; // where no wait is idle
    struct captured_stack stack;
};

// stack_walk_blocked or stack_walk_unmounted.
typedef enum stack_end wait_walker(uintptr_t start, walk_visitor *visit, void *state);

// Fills in the stack and its end. The state must be set.
void wait_sample_walk(struct wait_sample *sample, struct method_numbers *methods, wait_walker *walk, uintptr_t start);

#endif
