#include "agent/jvm/walk/unwind.h"

#include "agent/jvm/walk/peek.h"
#include "agent/jvm/walk/vm_layout.h"

#include <string.h>

enum {
    // In words below an interpreted frame's `fp`.
    SENDER_SP_SLOT = 1,
    METHOD_SLOT = 3,
};

static uintptr_t slot_below(uintptr_t fp, size_t words) {
    return peek_pointer(fp - words * MACHINE_WORD);
}

static bool holds(struct stack_bounds stack, uintptr_t address) {
    return address >= stack.low && address < stack.high && address % MACHINE_WORD == 0;
}

struct machine_frame unwind_anchored_frame(uintptr_t anchor) {
    struct machine_frame frame = {peek_pointer(anchor + vm_layout.anchor.pc),
                                  peek_pointer(anchor + vm_layout.anchor.sp),
                                  peek_pointer(anchor + vm_layout.anchor.fp)};
    if (frame.sp && !frame.pc)
        frame.pc = slot_below(frame.sp, 1);
    return frame;
}

struct machine_frame unwind_sized_frame(uintptr_t sp, size_t size) {
    return (struct machine_frame){slot_below(sp + size, 1), sp + size, slot_below(sp + size, 2)};
}

struct machine_frame unwind_linked_frame(uintptr_t fp) {
    return unwind_sized_frame(fp, 2 * MACHINE_WORD);
}

bool unwind_read_interpreted(struct stack_bounds stack, struct machine_frame frame, struct vm_method *method,
                             uintptr_t *bytecode) {
    size_t slot = machine_bytecode_slot(vm_layout.release);
    if (!holds(stack, frame.fp) || frame.fp < frame.sp + slot * MACHINE_WORD ||
        !vm_method_open(slot_below(frame.fp, METHOD_SLOT), method))
        return false;
    *bytecode = slot_below(frame.fp, slot);
    return true;
}

static enum unwind_result step_to(struct stack_bounds stack, struct machine_frame *frame, struct machine_frame caller) {
    if (caller.sp <= frame->sp || !holds(stack, caller.sp))
        return UNWIND_BROKEN;
    *frame = caller;
    return UNWIND_STEPPED;
}

static enum unwind_result leave_interpreter(struct stack_bounds stack, struct machine_frame *frame) {
    struct vm_method method;
    uintptr_t bytecode = 0;
    if (!unwind_read_interpreted(stack, *frame, &method, &bytecode))
        return UNWIND_BROKEN;
    struct machine_frame caller = unwind_linked_frame(frame->fp);
    // Only compiled code needs its own `sp`. Newer JDKs do not keep that of an interpreted caller in a virtual thread.
    if (code_blob_at(caller.pc).kind != CODE_INTERPRETER && holds(stack, slot_below(frame->fp, SENDER_SP_SLOT)))
        caller.sp = slot_below(frame->fp, SENDER_SP_SLOT);
    return step_to(stack, frame, caller);
}

// C code has called Java here. It has kept the anchor of the Java code that called it, if any did.
static enum unwind_result cross_c_code(struct stack_bounds stack, struct machine_frame *frame, uintptr_t anchor) {
    if (!holds(stack, anchor) || anchor < frame->sp)
        return UNWIND_BROKEN;
    struct machine_frame caller = unwind_anchored_frame(anchor);
    return caller.sp ? step_to(stack, frame, caller) : UNWIND_BOTTOM;
}

static enum unwind_result leave_stub(struct stack_bounds stack, const struct code_blob *blob,
                                     struct machine_frame *frame) {
    if (frame->pc == vm_layout.call_stub_return) {
        if (!holds(stack, frame->fp))
            return UNWIND_BROKEN;
        uintptr_t wrapper = slot_below(frame->fp, machine_call_wrapper_slot());
        return cross_c_code(stack, frame, wrapper + vm_layout.anchor.in_call_wrapper);
    }
    char name[40];
    code_blob_name(blob, name, sizeof name);
    if (strncmp(name, "upcall_stub", strlen("upcall_stub")) == 0) {
        if (vm_layout.blob.upcall_data == VM_LAYOUT_ABSENT || vm_layout.anchor.in_upcall == VM_LAYOUT_ABSENT)
            return UNWIND_FOREIGN;
        uintptr_t data = frame->sp + (uintptr_t)peek_int(blob->address + vm_layout.blob.upcall_data);
        return cross_c_code(stack, frame, data + vm_layout.anchor.in_upcall);
    }
    if (blob->frame_size)
        return step_to(stack, frame, unwind_sized_frame(frame->sp, blob->frame_size));
    // No call leads to the stub that fetches more of a virtual thread's frames: the JVM plants it as a return address.
    uintptr_t target = 0;
    return strstr(name, "ontinuation") && !machine_follows_call(frame->pc, &target) ? UNWIND_FROZEN : UNWIND_BROKEN;
}

static bool enters_virtual_thread(const struct code_blob *blob) {
    struct vm_method method;
    return vm_layout.release >= 19 && vm_method_open(code_blob_method(blob), &method) &&
           vm_method_is_named(&method, "enterSpecial");
}

enum unwind_result unwind_step(struct stack_bounds stack, const struct code_blob *blob, struct machine_frame *frame) {
    if (blob->kind == CODE_OUTSIDE || !holds(stack, frame->sp))
        return UNWIND_BROKEN;
    if (blob->kind == CODE_INTERPRETER)
        return leave_interpreter(stack, frame);
    if (blob->kind == CODE_STUB)
        return leave_stub(stack, blob, frame);
    if (blob->kind == CODE_NATIVE_WRAPPER && enters_virtual_thread(blob))
        return UNWIND_VIRTUAL_BOTTOM;
    return step_to(stack, frame, unwind_sized_frame(frame->sp, blob->frame_size));
}

bool unwind_is_plausible(struct stack_bounds stack, struct machine_frame frame, size_t steps) {
    enum unwind_result result = UNWIND_STEPPED;
    for (size_t i = 0; i < steps && result == UNWIND_STEPPED; i++) {
        struct code_blob blob = code_blob_at(frame.pc);
        result = unwind_step(stack, &blob, &frame);
    }
    return result != UNWIND_BROKEN;
}
