#include "agent/frames/stack_names.h"

#include "agent/frames/frame_roles.h"
#include "agent/frames/java_names.h"
#include "agent/origin/source_lines.h"
#include "runtime/cpu/cpu_table.h"

#define OTHER_METHODS "<other methods>"

static struct named_method name_method(struct stack_names *names, const struct vm_method_name *raw) {
    struct member method = method_numbers_member(raw);
    enum frame_role role =
        frame_roles_of(names->options, &method, (struct class_source){.is_foreign_loader = !raw->of_jdk_loader});
    if (role == FRAME_AGENT || role == FRAME_GENERATED || role == FRAME_LAMBDA || role == FRAME_LIBRARY_LAMBDA)
        return (struct named_method){role, NULL};
    struct arena arena = {0};
    const char *name = java_names_method(&arena, names->options, &method);
    const struct frame *frame = stack_store_frame(names->stacks, (struct place){name ? name : OTHER_METHODS, 0}, role);
    arena_release(&arena);
    return (struct named_method){role, frame};
}

void stack_names_push(struct stack_names *names, const char *name, enum frame_role role) {
    names->frames[names->depth++] = stack_store_frame(names->stacks, (struct place){name, 0}, role);
}

// Whatever a probe calls is jtally's work too.
static void push_java_frame(struct stack_names *names, struct captured_frame frame) {
    if (frame.method == METHOD_NUMBERS_NONE) {
        stack_names_push(names, frame.line == CAPTURED_STACK_GAP ? STACK_STORE_DEEPER : OTHER_METHODS, FRAME_LIBRARY);
        return;
    }
    struct named_method *method = &names->methods[frame.method];
    const struct vm_method_name *raw = method_numbers_name(names->numbers, frame.method);
    if (method->role == FRAME_UNKNOWN) {
        *method = name_method(names, raw);
        method_numbers_set_role(names->numbers, frame.method, method->role);
    }
    if (method->role == FRAME_AGENT) {
        names->depth = 0;
        stack_names_push(names, CPU_AGENT, FRAME_AGENT);
    } else if (method->latest) {
        uint16_t line = source_lines_translate_by_name(bytes_of(raw->text), frame.line);
        if (method->latest->place.line != line)
            method->latest = stack_store_frame(names->stacks, (struct place){method->latest->place.method, line},
                                               method->latest->role);
        names->frames[names->depth++] = method->latest;
    }
}

void stack_names_push_captured(struct stack_names *names, const struct captured_stack *stack, enum stack_end end) {
    for (size_t i = 0; i < stack->depth; i++)
        push_java_frame(names, stack->frames[i]);
    if (end == STACK_FAILED)
        stack_names_push(names, CPU_FAILED, FRAME_PROGRAM);
    else if (end == STACK_CUT || end == STACK_FROZEN)
        stack_names_push(names, STACK_STORE_DEEPER, FRAME_LIBRARY);
    if (end == STACK_VIRTUAL || end == STACK_FROZEN)
        stack_names_push(names, "<virtual thread>", FRAME_LIBRARY);
}
