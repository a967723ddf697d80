// Reads the current thread's stack, for the few cases in which no probe has recorded the caller.
#ifndef JTALLY_AGENT_INSTRUMENT_CURRENT_STACK_H
#define JTALLY_AGENT_INSTRUMENT_CURRENT_STACK_H

#include "classfile/format/pool.h"
#include "runtime/options/options.h"

#include <jvmti.h>

struct java_frame {
    struct member method; // lives in the arena
    uint16_t line;
    bool obsolete;  // it runs code from before a retransformation
    jobject loader; // a local reference, or NULL
};

// `jni` may be NULL for the boot loader.
bool current_stack_is_library(JNIEnv *jni, const struct options *options, struct bytes class_name, jobject loader);

// False if the method's class has been unloaded, or memory runs out.
bool current_stack_describe(JNIEnv *jni, struct arena *arena, jvmtiFrameInfo info, struct java_frame *frame);

// The nearest frame outside library code, and the method that it called. False if there is none.
bool current_stack_find_caller(JNIEnv *jni, const struct options *options, struct arena *arena,
                               struct java_frame *caller, struct member *called);

#endif
