// Weighs a thread by the stack that it reserves, from its start to its end.
#include "agent/base/context.h"
#include "agent/collectors/offheap/offheap_books.h"
#include "agent/collectors/offheap/offheap_sources.h"
#include "agent/collectors/offheap/rebinding.h"
#include "agent/jvm/hotspot.h"
#include "agent/jvm/java_threads.h"

static void JNICALL start_thread(JNIEnv *jni, jobject thread);

static struct rebinding starting = {.name = "start0", .descriptor = "()V", .wrapper = (void (*)(void))start_thread};
static jfieldID holder_field, stack_size_field; // from JDK 19 on, the size is in a holder
static uint64_t usual_stack_bytes;

static uint64_t key_of(JNIEnv *jni, jobject thread) {
    return OFFHEAP_KEY_OF_THREAD | (uint64_t)java_threads_java_id(jni, thread);
}

// The probes keep a number in the upper half of the field.
static uint64_t stack_bytes(JNIEnv *jni, jobject thread) {
    jobject owner = holder_field ? (*jni)->GetObjectField(jni, thread, holder_field) : thread;
    jint asked = owner ? (jint)(*jni)->GetLongField(jni, owner, stack_size_field) : 0;
    return asked > 0 ? (uint64_t)asked : usual_stack_bytes;
}

// It is counted first, since it may end before the call returns.
static void JNICALL start_thread(JNIEnv *jni, jobject thread) {
    uint64_t key = key_of(jni, thread);
    offheap_books_take(jni, OFFHEAP_THREAD, key, stack_bytes(jni, thread));
    ((void (*)(JNIEnv *, jobject))starting.original)(jni, thread);
    if ((*jni)->ExceptionCheck(jni))
        offheap_books_release(key);
}

static void end_thread(JNIEnv *jni, jobject object, const struct java_thread *thread) {
    (void)thread;
    offheap_books_release(key_of(jni, object));
}

static const struct thread_listener listener = {.ending = end_thread};

static bool find_fields(JNIEnv *jni) {
    jclass owner = hotspot_find_class(jni, "java/lang/Thread", NULL);
    if (owner && jvm.release >= 19) {
        holder_field = (*jni)->GetFieldID(jni, owner, "holder", "Ljava/lang/Thread$FieldHolder;");
        owner = holder_field ? hotspot_find_class(jni, "java/lang/Thread$FieldHolder", NULL) : NULL;
    }
    stack_size_field = owner ? (*jni)->GetFieldID(jni, owner, "stackSize", "J") : NULL;
    return !jvm_threw(jni) && stack_size_field;
}

bool thread_stacks_follow(JNIEnv *jni) {
    const intptr_t *kilobytes = hotspot_flag("ThreadStackSize", false);
    usual_stack_bytes = kilobytes && *kilobytes > 0 ? (uint64_t)*kilobytes << 10 : 1 << 20;
    if (!stack_size_field && !find_fields(jni))
        return false;
    java_threads_listen(jni, &listener);
    return rebinding_wrap(jni, "java/lang/Thread", &starting);
}

void thread_stacks_unfollow(void) {
    java_threads_unlisten(&listener);
}
