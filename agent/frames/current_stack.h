// Reads the current thread's stack, for the few cases in which no probe has recorded the caller.
#ifndef JTALLY_AGENT_FRAMES_CURRENT_STACK_H
#define JTALLY_AGENT_FRAMES_CURRENT_STACK_H

#include "agent/frames/frame_roles.h"

#include <jvmti.h>

struct java_frame {
    struct member method; // lives in the arena
    uint16_t line;
    jobject loader; // a local reference, or NULL
};

// False if the method's class has been unloaded, or memory runs out.
bool current_stack_describe(JNIEnv *jni, struct arena *arena, jvmtiFrameInfo info, struct java_frame *frame);

// The source line of a frame, or 0.
uint16_t current_stack_line(jvmtiFrameInfo info);

// Forgets which methods are library code, before a run with other options.
void current_stack_reset(void);

// Whether the method is outside library code. Quick for one that it has met before.
bool current_stack_is_program(JNIEnv *jni, const struct options *options, jmethodID method);

enum walk_end {
    WALK_FOUND_NOTHING,
    WALK_FOUND_CALLER,
    WALK_FOUND_LIBRARY, // library code that is not the JDK's, before any caller
};

struct walked_call {
    jvmtiFrameInfo caller; // the nearest frame outside library code
    jmethodID called;      // the method that it called, or NULL
    jint depth;            // how many frames are nearer than the caller
};

// Names nothing, and so is quick for methods that it has met before. Only `stops_at_library` gives WALK_FOUND_LIBRARY.
enum walk_end current_stack_walk(JNIEnv *jni, const struct options *options, bool stops_at_library,
                                 struct walked_call *call);
// False if memory runs out.
bool current_stack_describe_call(JNIEnv *jni, struct arena *arena, struct walked_call call, struct java_frame *caller,
                                 struct member *called);

// The two steps above in one. False if there is no caller.
bool current_stack_find_caller(JNIEnv *jni, const struct options *options, struct arena *arena,
                               struct java_frame *caller, struct member *called);

#endif
