#include "agent/base/context.h"
#include "agent/collectors/offheap/offheap_books.h"
#include "agent/collectors/offheap/offheap_sources.h"
#include "agent/collectors/offheap/rebinding.h"
#include "agent/instrument/probe_classes.h"

static struct rebinding allocation, reallocation, release;

static jlong JNICALL allocate_memory(JNIEnv *jni, jobject unsafe, jlong bytes) {
    jlong address = ((jlong(*)(JNIEnv *, jobject, jlong))allocation.original)(jni, unsafe, bytes);
    offheap_books_take(jni, OFFHEAP_UNSAFE, (uint64_t)address, (uint64_t)bytes);
    return address;
}

static jlong JNICALL reallocate_memory(JNIEnv *jni, jobject unsafe, jlong old, jlong bytes) {
    uint64_t moving = offheap_books_begin_move((uint64_t)old);
    jlong address = ((jlong(*)(JNIEnv *, jobject, jlong, jlong))reallocation.original)(jni, unsafe, old, bytes);
    offheap_books_end_move(jni, OFFHEAP_UNSAFE, moving, (uint64_t)address, (uint64_t)bytes);
    return address;
}

static void JNICALL free_memory(JNIEnv *jni, jobject unsafe, jlong address) {
    offheap_books_release((uint64_t)address);
    ((void (*)(JNIEnv *, jobject, jlong))release.original)(jni, unsafe, address);
}

static bool wrap(JNIEnv *jni, struct rebinding *rebinding, const char *name, const char *descriptor,
                 void (*wrapper)(void)) {
    rebinding->name = name;
    rebinding->descriptor = descriptor;
    rebinding->wrapper = wrapper;
    return rebinding_wrap(jni, probe_classes_unsafe(), rebinding);
}

// Releases come first, so that no block is followed whose release would be missed.
bool unsafe_memory_follow(JNIEnv *jni) {
    bool is_old = jvm.release == 8;
    return wrap(jni, &release, is_old ? "freeMemory" : "freeMemory0", "(J)V", (void (*)(void))free_memory) &&
           wrap(jni, &reallocation, is_old ? "reallocateMemory" : "reallocateMemory0", "(JJ)J",
                (void (*)(void))reallocate_memory) &&
           wrap(jni, &allocation, is_old ? "allocateMemory" : "allocateMemory0", "(J)J",
                (void (*)(void))allocate_memory);
}
