// Reads the code that a frame really runs, to tell what it allocates with no probe to count it.
#ifndef JTALLY_AGENT_COLLECTORS_GAPS_PROBELESS_H
#define JTALLY_AGENT_COLLECTORS_GAPS_PROBELESS_H

#include "classfile/format/pool.h"

#include <jvmti.h>

// What a frame is doing, as far as it matters to whether the object that is being made gets counted.
enum probeless_step {
    PROBELESS_NO,
    PROBELESS_ALLOCATES,
    PROBELESS_CALLS, // a method whose object is counted at the call, or would have been
};

// For a frame of the current thread. `name` is its method's in reports.
enum probeless_step probeless_step_of(JNIEnv *jni, jvmtiFrameInfo frame, const char *name);

// Whether objects of this class are counted in its constructor, and so whoever makes them.
bool probeless_counts_itself(struct bytes class_name);

// What a frame can still allocate before it returns, if it kept its old code at an attach.
struct probeless_future {
    bool allocates;
    bool in_loop;
    jlocation only_place; // of those instructions, if they are all on one line; else -1
};
struct probeless_future probeless_future_of(JNIEnv *jni, jvmtiFrameInfo frame, bool any_call);

#endif
