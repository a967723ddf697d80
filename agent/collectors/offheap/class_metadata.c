// Weighs a class loader by the metaspace of its classes, until it is collected. The JVM announces no new loader, so the
// line that is charged is the one that makes it load its first class.
#include "agent/base/context.h"
#include "agent/collectors/offheap/offheap_books.h"
#include "agent/collectors/offheap/offheap_sources.h"
#include "agent/jvm/klass.h"

enum {
    LOADER_BYTES = 3 << 10, // the JVM's own records, and what is left of the first chunks of metaspace
    TAG_OF_CLASS = 1,
    // Of what klass_read allows for a class, as measured against the JVM's figure. Linking adds the caches.
    PERCENT_LOADED = 75,
    PERCENT_LINKED = 20,
};

static jvmtiEnv *environment;

// They never end, and what they load is the program's warm-up.
static bool is_jdk_loader(JNIEnv *jni, jobject loader) {
    bool is_old = jvm.release == 8;
    return jvm_is_of_class(jni, loader,
                           is_old ? "Lsun/misc/Launcher$AppClassLoader;"
                                  : "Ljdk/internal/loader/ClassLoaders$AppClassLoader;") ||
           jvm_is_of_class(jni, loader,
                           is_old ? "Lsun/misc/Launcher$ExtClassLoader;"
                                  : "Ljdk/internal/loader/ClassLoaders$PlatformClassLoader;");
}

// Older JVMs announce a class again for each loader that asks its own for it.
static bool is_new(jvmtiEnv *jvmti, jclass type) {
    jlong tag = 0;
    return (*jvmti)->GetTag(jvmti, type, &tag) == JVMTI_ERROR_NONE && !tag &&
           (*jvmti)->SetTag(jvmti, type, TAG_OF_CLASS) == JVMTI_ERROR_NONE;
}

// The key comes from the loader itself, since two threads may be loading its first classes at once.
static void weigh(jvmtiEnv *jvmti, JNIEnv *jni, jclass type, unsigned percent) {
    jobject loader = NULL;
    jint hash = 0;
    if ((*jvmti)->GetClassLoader(jvmti, type, &loader) != JVMTI_ERROR_NONE || !loader || is_jdk_loader(jni, loader) ||
        (percent == PERCENT_LOADED && !is_new(jvmti, type)) ||
        (*jvmti)->GetObjectHashCode(jvmti, loader, &hash) != JVMTI_ERROR_NONE)
        return;
    uint64_t key = OFFHEAP_KEY_OF_LOADER | (uint32_t)hash, bytes = klass_read(jni, type).metadata_bytes * percent / 100;
    if (!offheap_books_extend(key, bytes) && (*jvmti)->SetTag(jvmti, loader, (jlong)key) == JVMTI_ERROR_NONE)
        offheap_books_take(jni, OFFHEAP_CLASSES, key, LOADER_BYTES + bytes);
}

static void JNICALL on_loaded(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jclass type) {
    (void)thread;
    weigh(jvmti, jni, type, PERCENT_LOADED);
}

static void JNICALL on_linked(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jclass type) {
    (void)thread;
    weigh(jvmti, jni, type, PERCENT_LINKED);
}

static void JNICALL on_collected(jvmtiEnv *jvmti, jlong tag) {
    (void)jvmti;
    if (tag != TAG_OF_CLASS)
        offheap_books_collect((uint64_t)tag);
}

static bool switch_events(bool on) {
    return environment && jvm_switch_event(environment, JVMTI_EVENT_OBJECT_FREE, on) &&
           jvm_switch_event(environment, JVMTI_EVENT_CLASS_LOAD, on) &&
           jvm_switch_event(environment, JVMTI_EVENT_CLASS_PREPARE, on);
}

bool class_metadata_follow(JNIEnv *jni) {
    if (!environment)
        environment = jvm_new_environment(
            &(jvmtiCapabilities){.can_tag_objects = 1, .can_generate_object_free_events = 1},
            &(jvmtiEventCallbacks){.ClassLoad = on_loaded, .ClassPrepare = on_linked, .ObjectFree = on_collected});
    return klass_open(jni) && switch_events(true);
}

// The environment stays, with its tags: to dispose of it while a callback runs is not safe on every JDK.
void class_metadata_unfollow(void) {
    switch_events(false);
}
