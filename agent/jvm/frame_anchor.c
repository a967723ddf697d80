#include "agent/jvm/frame_anchor.h"

#include "agent/jvm/hotspot.h"
#include "agent/jvm/java_threads.h"

#include <stdatomic.h>

// From a thread's JNIEnv, which is a member of its JavaThread.
static int64_t pc_at, fp_at;
static _Atomic bool is_open;

void frame_anchor_open(JNIEnv *jni) {
    int64_t anchor = hotspot_offset("JavaThread", "_anchor");
    int64_t pc = hotspot_offset("JavaFrameAnchor", "_last_Java_pc");
    int64_t fp = hotspot_offset("JavaFrameAnchor", "_last_Java_fp");
    if (is_open || anchor < 0 || pc < 0 || fp < 0 || !java_threads_current())
        return;
    int64_t thread = (int64_t)java_threads_current()->address;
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
