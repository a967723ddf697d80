#include "agent/jvm/walk/top_frame.h"

#include "agent/jvm/walk/peek.h"
#include "agent/jvm/walk/vm_layout.h"

enum {
    CONVINCING_STEPS = 6,
    CALL_STUB_REACH = 128, // in bytes, on each side of its call
    MOST_C_FRAMES = 64,
    // Enough for a stub that saves every vector register, or for another signal handler's context.
    MOST_SEARCHED_WORDS = 1024,
};

struct frame_search {
    struct stack_bounds stack;
    const struct machine_registers *registers;
    size_t steps; // that must succeed from a frame
    struct machine_frame found;
};

static bool try_frame(struct frame_search *search, struct machine_frame frame) {
    search->found = frame;
    return unwind_is_plausible(search->stack, frame, search->steps);
}

// The interpreter pushes the addresses that its Java calls return to, so no call need come before those.
static bool try_caller(struct frame_search *search, struct machine_frame caller) {
    enum code_kind kind = code_blob_at(caller.pc).kind;
    uintptr_t target = 0;
    return kind != CODE_OUTSIDE && (kind == CODE_INTERPRETER || machine_follows_call(caller.pc, &target)) &&
           try_frame(search, caller);
}

static bool try_leaf_caller(struct frame_search *search) {
    return try_caller(search, machine_leaf_caller(search->registers));
}

// Code that keeps no frame pointer leaves that of some older frame in the register. If that frame is interpreted, to
// follow its link would skip Java frames.
static bool try_frame_pointers(struct frame_search *search) {
    struct machine_frame frame = search->registers->frame;
    for (size_t i = 0; i < MOST_C_FRAMES && frame.fp >= frame.sp && frame.fp < search->stack.high; i++) {
        struct vm_method method;
        uintptr_t bytecode = 0;
        if (unwind_read_interpreted(search->stack, frame, &method, &bytecode) &&
            bytecode - method.code <= method.code_size)
            return false;
        frame = unwind_linked_frame(frame.fp);
        if (try_caller(search, frame))
            return true;
    }
    return false;
}

static bool returns_from_java_method(uintptr_t address) {
    uintptr_t target = 0;
    return machine_follows_call(address, &target) && code_blob_at(target).kind == CODE_COMPILED;
}

// Unused slots still hold the return addresses of earlier calls. Under C code, one from a Java method is such a relic,
// unless an exception has removed that method's frame or another signal has interrupted it.
static bool try_every_slot(struct frame_search *search, bool skips_java_calls) {
    struct machine_frame top = search->registers->frame;
    // A deep recursion leaves whole chains of them.
    search->steps = MOST_SEARCHED_WORDS / 2;
    for (size_t words = 1; words <= MOST_SEARCHED_WORDS && top.sp + words * MACHINE_WORD < search->stack.high;
         words++) {
        struct machine_frame caller = unwind_sized_frame(top.sp, words * MACHINE_WORD);
        if (code_blob_at(caller.pc).kind == CODE_OUTSIDE || (skips_java_calls && returns_from_java_method(caller.pc)))
            continue;
        if (try_caller(search, caller) || try_caller(search, (struct machine_frame){caller.pc, caller.sp, top.fp}))
            return true;
    }
    return false;
}

// Until the interpreter has built a method's frame, a register holds the caller's `sp`, and `fp` is not to be trusted.
static bool try_caller_of_method_entry(struct frame_search *search) {
    const struct machine_registers *registers = search->registers;
    struct machine_frame top = registers->frame;
    uintptr_t sp = registers->sender_sp;
    if (sp < top.sp || sp >= search->stack.high || sp - top.sp > MOST_SEARCHED_WORDS * MACHINE_WORD)
        return false;
    if (top.fp >= top.sp && top.fp < sp) {
        struct machine_frame linked = unwind_linked_frame(top.fp);
        return try_caller(search, (struct machine_frame){linked.pc, sp, linked.fp});
    }
    return try_caller(search, (struct machine_frame){machine_leaf_caller(registers).pc, sp, top.fp}) ||
           try_caller(search, (struct machine_frame){registers->link, sp, top.fp});
}

static bool is_at_a_bytecode(const struct frame_search *search) {
    struct vm_method method;
    uintptr_t saved = 0;
    return unwind_read_interpreted(search->stack, search->registers->frame, &method, &saved) &&
           search->registers->bytecode - method.code < method.code_size;
}

static enum top_frame_kind find_in_interpreter(struct frame_search *search) {
    if (!is_at_a_bytecode(search) && try_caller_of_method_entry(search))
        return TOP_FRAME_CALLER;
    return try_frame(search, search->registers->frame) ? TOP_FRAME_RUNNING : TOP_FRAME_NOT_FOUND;
}

static enum top_frame_kind find_in_compiled_code(struct frame_search *search, const struct code_blob *blob) {
    const struct machine_registers *registers = search->registers;
    bool is_built = code_blob_has_built_frame(blob, registers->frame.pc);
    struct machine_frame caller;
    if (machine_caller_of_partial_frame(registers, code_blob_entry(blob), blob->frame_size, is_built, &caller) &&
        try_frame(search, caller))
        return TOP_FRAME_CALLER;
    if (try_frame(search, registers->frame))
        return TOP_FRAME_RUNNING;
    return try_leaf_caller(search) ? TOP_FRAME_CALLER : TOP_FRAME_NOT_FOUND;
}

// The stub through which C calls Java keeps a frame pointer, so any point of it unwinds as its call does.
static bool try_call_stub(struct frame_search *search) {
    struct machine_frame top = search->registers->frame;
    return top.pc - (vm_layout.call_stub_return - CALL_STUB_REACH) < 2 * CALL_STUB_REACH &&
           try_frame(search, (struct machine_frame){vm_layout.call_stub_return, top.sp, top.fp});
}

static bool find_caller_of_stub(struct frame_search *search, const struct code_blob *blob) {
    return try_call_stub(search) || try_leaf_caller(search) ||
           (blob->frame_size &&
            try_caller(search, unwind_sized_frame(search->registers->frame.sp, blob->frame_size))) ||
           try_caller_of_method_entry(search);
}

enum top_frame_kind top_frame_find(struct stack_bounds stack, const struct machine_registers *registers,
                                   const struct code_blob *blob, uintptr_t anchor, struct machine_frame *found) {
    struct frame_search search = {stack, registers, CONVINCING_STEPS, {0}};
    struct machine_frame anchored = unwind_anchored_frame(anchor);
    enum top_frame_kind kind = TOP_FRAME_NOT_FOUND;
    if (blob->kind == CODE_INTERPRETER)
        kind = find_in_interpreter(&search);
    else if (blob->kind == CODE_COMPILED || blob->kind == CODE_NATIVE_WRAPPER)
        kind = find_in_compiled_code(&search, blob);

    bool in_c_code = blob->kind == CODE_OUTSIDE;
    if (kind == TOP_FRAME_NOT_FOUND &&
        ((anchored.sp && try_frame(&search, anchored)) || (in_c_code && try_leaf_caller(&search)) ||
         (blob->kind == CODE_STUB && find_caller_of_stub(&search, blob)) || try_frame_pointers(&search) ||
         (in_c_code && try_every_slot(&search, true)) || try_every_slot(&search, false)))
        kind = TOP_FRAME_CALLER;
    *found = search.found;
    return kind;
}
