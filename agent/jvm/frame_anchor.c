#include "agent/jvm/frame_anchor.h"

#include "agent/base/context.h"
#include "agent/jvm/hotspot.h"

#include <stdatomic.h>

// From a thread's JNIEnv, which is a member of its JavaThread.
static int64_t pc_at, fp_at;
static _Atomic bool is_open;

// The current thread's JavaThread, or 0.
static int64_t own_address(JNIEnv *jni) {
    jthread thread = NULL;
    jclass type = (*jni)->FindClass(jni, "java/lang/Thread");
    jfieldID field = type ? (*jni)->GetFieldID(jni, type, "eetop", "J") : NULL;
    if (jvm_threw(jni) || !field || (*jvm.jvmti)->GetCurrentThread(jvm.jvmti, &thread) != JVMTI_ERROR_NONE || !thread)
        return 0;
    return (*jni)->GetLongField(jni, thread, field);
}

void frame_anchor_open(JNIEnv *jni) {
    int64_t anchor = hotspot_offset("JavaThread", "_anchor");
    int64_t pc = hotspot_offset("JavaFrameAnchor", "_last_Java_pc");
    int64_t fp = hotspot_offset("JavaFrameAnchor", "_last_Java_fp");
    int64_t thread = is_open || anchor < 0 || pc < 0 || fp < 0 ? 0 : own_address(jni);
    if (!thread)
        return;
    pc_at = thread + anchor + pc - (intptr_t)jni;
    fp_at = thread + anchor + fp - (intptr_t)jni;
    is_open = true;
}

static const void *read_member(JNIEnv *jni, int64_t offset) {
    return *(const void *const volatile *)((intptr_t)jni + offset);
}

const void *frame_anchor_compiled_call(JNIEnv *jni) {
    // Only the interpreter needs its frame pointer recorded.
    return is_open && !read_member(jni, fp_at) ? read_member(jni, pc_at) : NULL;
}
