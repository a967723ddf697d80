#include "agent/jvm/walk/stack_walk.h"

#include "agent/base/context.h"
#include "agent/jvm/hotspot.h"
#include "agent/jvm/walk/array_copies.h"
#include "agent/jvm/walk/frozen_frames.h"
#include "agent/jvm/walk/peek.h"
#include "agent/jvm/walk/top_frame.h"
#include "agent/jvm/walk/vm_layout.h"

#include <signal.h>
#include <ucontext.h>

enum {
    MOST_FROZEN_FRAMES = 4096,
    ROOM_TO_WALK = 16 << 10,
    GUARD_ZONES = 20 << 10, // HotSpot's, at the end of each thread's stack
};

struct walker {
    struct stack_bounds stack;
    walk_visitor *visit;
    void *state;
    enum stack_end end; // why the walk has stopped
    bool is_copying;    // the next frame has called a stub that copies arrays
};

static bool is_prepared;

static void find_platform_loader(JNIEnv *jni, int jdk_release) {
    // JDK 8 has no accessor for it, but there it is the parent of the launcher's loader.
    const char *owner_name = jdk_release > 8 ? "jdk/internal/loader/ClassLoaders" : "sun/misc/Launcher$ExtClassLoader";
    jclass owner = hotspot_find_class(jni, owner_name, NULL);
    jfieldID field = NULL;
    if (!jvm_threw(jni) && owner)
        field = jdk_release > 8
                    ? (*jni)->GetStaticFieldID(jni, owner, "PLATFORM_LOADER",
                                               "Ljdk/internal/loader/ClassLoaders$PlatformClassLoader;")
                    : (*jni)->GetStaticFieldID(jni, owner, "instance", "Lsun/misc/Launcher$ExtClassLoader;");
    if (!jvm_threw(jni) && field)
        vm_method_set_platform_loader((*jni)->NewGlobalRef(jni, (*jni)->GetStaticObjectField(jni, owner, field)));
}

bool stack_walk_prepare(JNIEnv *jni, int jdk_release, struct problem *problem) {
    if (!is_prepared && !vm_layout_read(jdk_release, problem))
        return false;
    // Under -Xcheck:jni, the JVM complains on standard output about any change to its handlers.
    peek_prepare(hotspot_is_on("CheckJNICalls"));
    if (!is_prepared)
        find_platform_loader(jni, jdk_release);
    is_prepared = true;
    return true;
}

void stack_walk_learn_thread(JNIEnv *jni) {
    frozen_frames_prepare(jni);
}

static bool stop(struct walker *walker, enum stack_end end) {
    walker->end = end;
    return false;
}

static bool visit_method(struct walker *walker, uintptr_t address, size_t bytecode_index) {
    struct vm_method method;
    if (!vm_method_open(address, &method))
        return stop(walker, STACK_FAILED);
    return walker->visit(walker->state, &method, bytecode_index) || stop(walker, STACK_CUT);
}

static bool visit_compiled(struct walker *walker, const struct code_blob *blob, uintptr_t pc) {
    uint32_t next = blob->kind == CODE_COMPILED ? code_blob_find_scope(blob, pc) : 0;
    if (!next)
        return visit_method(walker, code_blob_method(blob), 0);
    struct copy_call copy;
    if (!walker->is_copying || !array_copies_find_call(blob, pc, &copy))
        copy.depth = 0;
    for (size_t i = 0; i < copy.depth; next = copy.scopes[i++].outer)
        if (!visit_method(walker, copy.scopes[i].method, copy.scopes[i].bytecode_index))
            return false;
    while (next) {
        struct code_scope scope = code_blob_scope(blob, next);
        if (!visit_method(walker, scope.method, scope.bytecode_index))
            return false;
        next = scope.outer;
    }
    return true;
}

// The running frame's position is in a register. It is saved in the frame only for a call.
static bool visit_interpreted(struct walker *walker, struct machine_frame frame, uintptr_t running_bytecode) {
    struct vm_method method;
    uintptr_t saved = 0;
    if (!unwind_read_interpreted(walker->stack, frame, &method, &saved))
        return stop(walker, STACK_FAILED);
    size_t index = running_bytecode - method.code;
    if (index >= method.code_size)
        index = saved - method.code;
    return walker->visit(walker->state, &method, index < method.code_size ? index : 0) || stop(walker, STACK_CUT);
}

static bool visit_frame(struct walker *walker, const struct code_blob *blob, struct machine_frame frame,
                        uintptr_t running_bytecode) {
    if (blob->kind == CODE_INTERPRETER)
        return visit_interpreted(walker, frame, running_bytecode);
    return blob->kind == CODE_STUB || visit_compiled(walker, blob, code_blob_original_pc(blob, frame.pc, frame.sp));
}

static enum stack_end end_of(enum unwind_result result) {
    static const enum stack_end ends[] = {
        [UNWIND_BOTTOM] = STACK_WHOLE, [UNWIND_VIRTUAL_BOTTOM] = STACK_VIRTUAL, [UNWIND_FROZEN] = STACK_FROZEN,
        [UNWIND_FOREIGN] = STACK_CUT,  [UNWIND_BROKEN] = STACK_FAILED,
    };
    return ends[result];
}

// Each step moves up the stack, so this ends.
static enum stack_end walk_from(struct walker *walker, struct machine_frame frame, uintptr_t running_bytecode) {
    for (;; running_bytecode = 0) {
        struct code_blob blob = code_blob_at(frame.pc);
        struct machine_frame caller = frame;
        enum unwind_result result = unwind_step(walker->stack, &blob, &caller);
        if (result != UNWIND_STEPPED)
            return end_of(result);
        if (!visit_frame(walker, &blob, frame, running_bytecode))
            return walker->end;
        frame = caller;
        walker->is_copying = false;
    }
}

// Damaged chunks could lead in a circle, so the number of frames has a limit.
static enum stack_end walk_chunks(struct walker *walker, struct frozen_cursor cursor, enum frozen_step step) {
    for (size_t i = 0; step == FROZEN_AT_FRAME && i < MOST_FROZEN_FRAMES; i++, step = frozen_frames_next(&cursor)) {
        struct code_blob blob = code_blob_at(cursor.frame.pc);
        walker->stack = (struct stack_bounds){cursor.chunk, cursor.end};
        if (!visit_frame(walker, &blob, cursor.frame, 0))
            break;
    }
    return step == FROZEN_NO_MORE ? STACK_VIRTUAL : STACK_FROZEN;
}

static enum stack_end walk_frozen(struct walker *walker, uintptr_t vm_thread) {
    struct frozen_cursor cursor = {0};
    enum frozen_step step = frozen_frames_first(vm_thread, &cursor);
    return walk_chunks(walker, cursor, step);
}

static enum stack_end walk(struct walker *walker, uintptr_t vm_thread, const struct machine_registers *registers,
                           const struct code_blob *running) {
    uintptr_t anchor = vm_thread + vm_layout.thread.anchor;
    // A thread that is starting or ending has no Java frame.
    if (!unwind_anchored_frame(anchor).sp && running->kind == CODE_OUTSIDE &&
        peek_int(vm_thread + vm_layout.thread.state) != vm_layout.thread.in_java)
        return STACK_WHOLE;
    struct machine_frame frame;
    enum top_frame_kind kind = top_frame_find(walker->stack, registers, running, anchor, &frame);
    if (kind == TOP_FRAME_NOT_FOUND)
        return STACK_FAILED;
    // A compiled method is running even while it has no frame.
    if (kind == TOP_FRAME_CALLER && (running->kind == CODE_COMPILED || running->kind == CODE_NATIVE_WRAPPER) &&
        !visit_method(walker, code_blob_method(running), 0))
        return walker->end;
    enum stack_end end = walk_from(walker, frame, kind == TOP_FRAME_RUNNING ? registers->bytecode : 0);
    return end == STACK_FROZEN ? walk_frozen(walker, vm_thread) : end;
}

static bool lies_within(uintptr_t address, struct stack_bounds stack) {
    return address >= stack.low && address < stack.high;
}

static struct stack_bounds own_stack(uintptr_t vm_thread) {
    uintptr_t base = peek_pointer(vm_thread + vm_layout.thread.stack_base);
    return (struct stack_bounds){base - peek_pointer(vm_thread + vm_layout.thread.stack_size), base};
}

static struct stack_bounds alternate_stack(const void *context) {
    const stack_t *stack = &((const ucontext_t *)context)->uc_stack;
    return (struct stack_bounds){(uintptr_t)stack->ss_sp, (uintptr_t)stack->ss_sp + stack->ss_size};
}

bool stack_walk_has_room(uintptr_t vm_thread, const void *context) {
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    struct stack_bounds stack = alternate_stack(context);
    if (!lies_within(here, stack)) {
        stack = own_stack(vm_thread);
        stack.low += GUARD_ZONES;
    }
    stack.low += ROOM_TO_WALK;
    return lies_within(here, stack);
}

// For a thread whose registers say nothing of its Java frames.
static enum stack_end walk_from_anchor(struct walker *walker, uintptr_t vm_thread) {
    struct machine_frame frame = unwind_anchored_frame(vm_thread + vm_layout.thread.anchor);
    if (!frame.sp)
        return STACK_WHOLE;
    if (!lies_within(frame.sp, walker->stack))
        return STACK_FAILED;
    walker->stack.low = frame.sp;
    enum stack_end end = walk_from(walker, frame, 0);
    return end == STACK_FROZEN ? walk_frozen(walker, vm_thread) : end;
}

enum stack_end stack_walk_blocked(uintptr_t vm_thread, walk_visitor *visit, void *state) {
    return walk_from_anchor(&(struct walker){.stack = own_stack(vm_thread), .visit = visit, .state = state}, vm_thread);
}

enum stack_end stack_walk_unmounted(uintptr_t chunk, walk_visitor *visit, void *state) {
    struct frozen_cursor cursor = {0};
    enum frozen_step step = frozen_frames_first_in(chunk, &cursor);
    return walk_chunks(&(struct walker){.visit = visit, .state = state}, cursor, step);
}

// A fault ends the process while faults are blocked, as they can be in another handler. An alternate stack means a
// runtime such as Go's, which takes any fault during its own code for a bug of its own.
bool stack_walk_avoid_faults(uintptr_t vm_thread, const void *context) {
    bool in_java = peek_int(vm_thread + vm_layout.thread.state) == vm_layout.thread.in_java;
    const sigset_t *blocked = &((const ucontext_t *)context)->uc_sigmask;
    bool must_not_fault = sigismember(blocked, SIGSEGV) || sigismember(blocked, SIGBUS) ||
                          (!in_java && lies_within((uintptr_t)__builtin_frame_address(0), alternate_stack(context)));
    if (must_not_fault)
        peek_avoid_faults(true);
    return must_not_fault;
}

struct walk_result stack_walk(uintptr_t vm_thread, const void *context, walk_visitor *visit, void *state) {
    struct machine_registers registers = machine_registers(context);
    struct walk_result result = {STACK_FAILED, STACK_IN_C, registers.frame.pc};
    bool in_java = peek_int(vm_thread + vm_layout.thread.state) == vm_layout.thread.in_java;
    bool must_not_fault = stack_walk_avoid_faults(vm_thread, context);
    struct code_blob running = code_blob_at(registers.frame.pc);
    if (running.kind != CODE_OUTSIDE)
        result.leaf = running.kind == CODE_STUB ? STACK_IN_STUB : STACK_IN_JAVA;
    else if (machine_at_system_call(registers.frame.pc))
        result.leaf = STACK_IN_KERNEL;

    struct walker walker = {own_stack(vm_thread), visit, state, STACK_FAILED, array_copies_is_stub(registers.frame.pc)};
    if (lies_within(registers.frame.sp, walker.stack)) {
        walker.stack.low = registers.frame.sp;
        result.end = walk(&walker, vm_thread, &registers, &running);
    } else if (!in_java) {
        result.end = walk_from_anchor(&walker, vm_thread);
    }
    if (must_not_fault)
        peek_avoid_faults(false);
    return result;
}
