#include "agent/frames/captured_stack.h"

enum {
    WHOLE_FRAMES = STACK_STORE_JAVA_FRAMES - 24,
    // The walk must end, for the program's sake. A stack of one megabyte holds fewer frames than this.
    MOST_WALKED = 1 << 16,
};

bool captured_stack_add(void *state, const struct vm_method *method, size_t bytecode_index) {
    struct stack_capture *capture = state;
    struct captured_stack *stack = capture->stack;
    bool is_deep = capture->seen++ >= WHOLE_FRAMES;
    if (is_deep) {
        if (capture->charge.is_settled || stack->depth + 2 > STACK_STORE_JAVA_FRAMES || capture->seen > MOST_WALKED)
            return false;
        uintptr_t *recent = &capture->recent[method->constant_part / sizeof(uintptr_t) % CAPTURED_STACK_RECENT];
        if (*recent == method->constant_part)
            return true;
        *recent = method->constant_part;
    }
    struct vm_method_name name;
    vm_method_name(method, &name);
    uint16_t number = method_numbers_find(capture->methods, &name);
    enum frame_role role = method_numbers_role(capture->methods, number);
    if (is_deep && role != FRAME_UNKNOWN && !frame_is_users(role))
        return true;
    if (stack->depth == WHOLE_FRAMES)
        stack->frames[stack->depth++] = (struct captured_frame){METHOD_NUMBERS_NONE, CAPTURED_STACK_GAP};
    stack->frames[stack->depth++] =
        (struct captured_frame){number, number == METHOD_NUMBERS_NONE ? 0 : vm_method_line(method, bytecode_index)};
    // A lambda's class is not shown in these stacks.
    charge_offer(&capture->charge, role == FRAME_LAMBDA ? FRAME_LIBRARY : role);
    return true;
}
