// Walks the Java frames of the current thread from inside a signal handler, wherever the signal has stopped it.
//
// It reads HotSpot's own structures, so it needs no safepoint, no method id and no call into the JVM. It takes no lock
// and allocates nothing, and no damaged frame makes it crash or loop.
#ifndef JTALLY_AGENT_JVM_WALK_STACK_WALK_H
#define JTALLY_AGENT_JVM_WALK_STACK_WALK_H

#include "agent/jvm/walk/vm_method.h"
#include "runtime/base/problem.h"

#include <sys/types.h>

enum stack_end {
    STACK_WHOLE,
    STACK_VIRTUAL, // the whole stack of a virtual thread
    STACK_FROZEN,  // the top of a virtual thread's stack, whose older frames, in the heap, could not be read
    STACK_CUT,     // the visitor has had enough, or the JVM does not say what lies beyond a call from C
    STACK_FAILED,  // the frames so far are right, but the rest, or all of them, could not be found
};

// What the thread was running.
enum stack_leaf {
    STACK_IN_JAVA,
    STACK_IN_STUB,
    STACK_IN_C,
    STACK_IN_KERNEL,
};

struct walk_result {
    enum stack_end end;
    enum stack_leaf leaf;
    uintptr_t pc;
};

// Hears each frame, leaf first, with inlined methods as frames of their own. False ends the walk.
typedef bool walk_visitor(void *state, const struct vm_method *method, size_t bytecode_index);

// Once the JVM has started, on one of its threads. Any number of calls is fine.
bool stack_walk_prepare(JNIEnv *jni, int jdk_release, struct problem *problem);

// For each new thread, which may be the first to carry virtual threads.
void stack_walk_learn_thread(JNIEnv *jni);

// `context` is the handler's third argument, and `vm_thread` the current thread's.
// Native code can leave a handler very little stack. False unless a walk and a few kilobytes of the caller's will fit.
bool stack_walk_has_room(uintptr_t vm_thread, const void *context);
// For a handler's own reads. If a fault would be fatal there, it calls peek_avoid_faults(true) and returns true.
bool stack_walk_avoid_faults(uintptr_t vm_thread, const void *context);
struct walk_result stack_walk(uintptr_t vm_thread, const void *context, walk_visitor *visit, void *state);

// For any thread that has left Java code, and for the newest chunk of a virtual thread that has no carrier. If
// that thread runs or ends meanwhile, the frames mean nothing, but no harm is done.
enum stack_end stack_walk_blocked(uintptr_t vm_thread, walk_visitor *visit, void *state);
enum stack_end stack_walk_unmounted(uintptr_t chunk, walk_visitor *visit, void *state);

#endif
