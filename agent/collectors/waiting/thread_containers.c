#include "agent/collectors/waiting/thread_containers.h"

#include "agent/base/context.h"
#include "agent/base/log.h"
#include "agent/jvm/hotspot.h"

#include <stdlib.h>

#define MAP "java/util/concurrent/ConcurrentHashMap"
#define NODE "L" MAP "$Node;"
#define SET "Ljava/util/Set;"
#define CONTAINERS "jdk/internal/vm/ThreadContainers"
#define UNTRACKED                                                                                               \
    "With -Djdk.trackAllThreads=false, the waiting of a virtual thread that has no carrier is seen only if an " \
    "executor made it."

enum {
    PICKS = 8,          // from one set in one round
    MOST_BUCKETS = 128, // that are read for them: a table never shrinks
    MOST_IN_BUCKET = 64,
    LOCAL_REFERENCES = 8,
};

// The kinds of container, and the fields that lead from each to its set of threads.
static struct container_kind {
    const char *name, *owner_field, *owner_descriptor, *owner_class, *set_field;
    jclass type;
    jfieldID owner, set;
} kinds[] = {
    {"java/util/concurrent/ThreadPerTaskExecutor", .set_field = "threads"},
    {"jdk/internal/vm/SharedThreadContainer", .set_field = "virtualThreads"},
    {"jdk/internal/misc/ThreadFlock$ThreadContainerImpl", "flock", "Ljdk/internal/misc/ThreadFlock;",
     "jdk/internal/misc/ThreadFlock", .set_field = "threads"},
};

static struct map_fields {
    jclass view_type;
    jfieldID map, table, count, key, next, referent;
} fields;

static jobject loose_threads, registry; // sets of threads, and of weak references to containers

struct pick {
    JNIEnv *jni;
    picked_thread_visitor *visit;
    uint64_t random;
};

typedef void key_visitor(struct pick *pick, jobject key, uint64_t stands_for);

jclass thread_containers_class(JNIEnv *jni, const char *name) {
    jclass type = hotspot_find_class(jni, name, NULL);
    return jvm_threw(jni) ? NULL : type;
}

jfieldID thread_containers_field(JNIEnv *jni, const char *class_name, const char *name, const char *descriptor) {
    jclass type = thread_containers_class(jni, class_name);
    jfieldID field = type ? (*jni)->GetFieldID(jni, type, name, descriptor) : NULL;
    bool threw = jvm_threw(jni);
    (*jni)->DeleteLocalRef(jni, type);
    return threw ? NULL : field;
}

static bool is_initialised(jclass type) {
    jint status = 0;
    return type && (*jvm.jvmti)->GetClassStatus(jvm.jvmti, type, &status) == JVMTI_ERROR_NONE &&
           status & JVMTI_CLASS_STATUS_INITIALIZED;
}

static jobject static_set(JNIEnv *jni, jclass type, const char *name) {
    jfieldID field = is_initialised(type) ? (*jni)->GetStaticFieldID(jni, type, name, SET) : NULL;
    return jvm_threw(jni) || !field ? NULL : (*jni)->GetStaticObjectField(jni, type, field);
}

bool thread_containers_open(JNIEnv *jni) {
    fields = (struct map_fields){
        .view_type = thread_containers_class(jni, MAP "$KeySetView"),
        .map = thread_containers_field(jni, MAP "$CollectionView", "map", "L" MAP ";"),
        .table = thread_containers_field(jni, MAP, "table", "[" NODE),
        .count = thread_containers_field(jni, MAP, "baseCount", "J"),
        .key = thread_containers_field(jni, MAP "$Node", "key", "Ljava/lang/Object;"),
        .next = thread_containers_field(jni, MAP "$Node", "next", NODE),
        .referent = thread_containers_field(jni, "java/lang/ref/Reference", "referent", "Ljava/lang/Object;"),
    };
    for (struct container_kind *kind = kinds; kind < kinds + sizeof kinds / sizeof *kinds; kind++) {
        kind->type = thread_containers_class(jni, kind->name);
        kind->set = NULL;
    }
    registry = static_set(jni, thread_containers_class(jni, CONTAINERS), "CONTAINER_REGISTRY");
    loose_threads =
        static_set(jni, thread_containers_class(jni, CONTAINERS "$RootContainer$TrackingRootContainer"), "VTHREADS");
    if (registry && !loose_threads)
        log_note(UNTRACKED);
    return registry && fields.view_type && fields.map && fields.table && fields.count && fields.key && fields.next &&
           fields.referent;
}

static void visit_bucket(struct pick *pick, jobject node, key_visitor *visit, uint64_t stands_for) {
    JNIEnv *jni = pick->jni;
    for (size_t i = 0; node && i < MOST_IN_BUCKET; i++) {
        jobject key = (*jni)->GetObjectField(jni, node, fields.key);
        jobject next = (*jni)->GetObjectField(jni, node, fields.next);
        (*jni)->DeleteLocalRef(jni, node);
        node = next;
        if (key)
            visit(pick, key, stands_for);
        (*jni)->DeleteLocalRef(jni, key);
    }
    (*jni)->DeleteLocalRef(jni, node);
}

// Visits every nth bucket from a random start, so each key has one chance in n. It misses those that a growing table
// has just moved. `stands_for` is as for the set itself.
static void sample_set(struct pick *pick, jobject set, key_visitor *visit, uint64_t stands_for) {
    JNIEnv *jni = pick->jni;
    if (!set || !(*jni)->IsInstanceOf(jni, set, fields.view_type) ||
        (*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) != JNI_OK)
        return;
    jobject map = (*jni)->GetObjectField(jni, set, fields.map);
    jobjectArray table = (*jni)->GetObjectField(jni, map, fields.table);
    int64_t length = table ? (*jni)->GetArrayLength(jni, table) : 0;
    // Under contention, a map keeps a part of its count elsewhere. A wrong one changes only the number of picks.
    int64_t count = llabs((*jni)->GetLongField(jni, map, fields.count));
    int64_t stride = (count < length ? count : length) / PICKS;
    stride = 1 + (stride > (length - 1) / MOST_BUCKETS ? stride : (length - 1) / MOST_BUCKETS);
    pick->random = pick->random * UINT64_C(6364136223846793005) + 1;
    for (int64_t i = (int64_t)(pick->random >> 32) % stride; i < length; i += stride)
        visit_bucket(pick, (*jni)->GetObjectArrayElement(jni, table, (jsize)i), visit, stands_for * (uint64_t)stride);
    (*jni)->PopLocalFrame(jni, NULL);
}

static void visit_thread(struct pick *pick, jobject thread, uint64_t stands_for) {
    pick->visit(pick->jni, thread, stands_for);
}

// A kind's fields are looked up only when it has an instance, since that would initialise its class.
static jobject set_of(JNIEnv *jni, struct container_kind *kind, jobject container) {
    if (!kind->set) {
        kind->owner = kind->owner_field
                          ? thread_containers_field(jni, kind->name, kind->owner_field, kind->owner_descriptor)
                          : NULL;
        kind->set = thread_containers_field(jni, kind->owner ? kind->owner_class : kind->name, kind->set_field, SET);
    }
    jobject owner = kind->owner ? (*jni)->GetObjectField(jni, container, kind->owner) : container;
    return owner && kind->set ? (*jni)->GetObjectField(jni, owner, kind->set) : NULL;
}

static void visit_container(struct pick *pick, jobject reference, uint64_t stands_for) {
    JNIEnv *jni = pick->jni;
    if ((*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) != JNI_OK)
        return;
    jobject container = (*jni)->GetObjectField(jni, reference, fields.referent);
    for (struct container_kind *kind = kinds; container && kind < kinds + sizeof kinds / sizeof *kinds; kind++)
        if (kind->type && (*jni)->IsInstanceOf(jni, container, kind->type))
            sample_set(pick, set_of(jni, kind, container), visit_thread, stands_for);
    (*jni)->PopLocalFrame(jni, NULL);
}

void thread_containers_sample(JNIEnv *jni, picked_thread_visitor *visit, uint64_t seed) {
    struct pick pick = {jni, visit, seed};
    sample_set(&pick, loose_threads, visit_thread, 1);
    sample_set(&pick, registry, visit_container, 1);
}
