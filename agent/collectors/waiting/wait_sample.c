#include "agent/collectors/waiting/wait_sample.h"

#include "agent/jvm/walk/peek.h"

enum {
    MONITOR_ENTER = 0xC2
};

// The interpreter steps past `monitorenter` before it waits there, which would name the block's first line.
static bool add_at_monitor(void *state, const struct vm_method *method, size_t index) {
    const struct stack_capture *capture = state;
    bool has_stepped = capture->seen == 0 && index > 0 && peek(method->code + index - 1, 1) == MONITOR_ENTER &&
                       peek(method->code + index, 1) != MONITOR_ENTER;
    return captured_stack_add(state, method, index - has_stepped);
}

void wait_sample_walk(struct wait_sample *sample, struct method_numbers *methods, wait_walker *walk, uintptr_t start) {
    sample->stack.depth = 0;
    sample->end = walk(start, sample->state == WAIT_STATE_MONITOR ? add_at_monitor : captured_stack_add,
                       &(struct stack_capture){.methods = methods, .stack = &sample->stack});
}
