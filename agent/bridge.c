#include "agent/bridge.h"

#include "agent/frames.h"
#include "agent/hook.h"
#include "agent/hotspot.h"
#include "agent/names.h"
#include "agent/records.h"
#include "agent/session.h"
#include "agent/threads.h"
#include "runtime/directory.h"
#include "runtime/ledger.h"
#include "runtime/rules.h"
#include "runtime/stamps.h"

#include <stdio.h>

static const char element_letters[] = "ZBCSIJFDL";

static jclass tally, throwable_class;
static jmethodID count_object_method, announce_method;
static jmethodID layout_method, count_method, caller_method, set_caller_method;
static jfieldID stamp_field;
static jlongArray hot_entries;
static jlong klass_offset, layout_offset;
static uint32_t array_shapes[sizeof element_letters - 1];

// 0, with the exception left pending, if the stack is too short to ask.
static uint32_t shape_of_class(JNIEnv *jni, jclass type) {
    jint layout = (*jni)->CallStaticIntMethod(jni, tally, layout_method, type, klass_offset, layout_offset);
    if ((*jni)->ExceptionCheck(jni))
        return 0;
    // HotSpot's layout helper: an instance's size with a flag in bit 0, or a negative word that describes an array.
    uint32_t bits = (uint32_t)layout;
    return layout > 0 ? counters_instance_shape(bits & ~1U) : counters_array_shape(bits >> 16 & 0xFF, bits & 0x3F);
}

static uint32_t shape_of_site(JNIEnv *jni, const struct recorded_site *site) {
    uint32_t shape = atomic_load_explicit(site->shape, memory_order_relaxed);
    if (shape)
        return shape;
    if (site->kind == SITE_ARRAY) {
        const char *letter = site->of_element ? NULL : strchr(element_letters, site->type.data[1]);
        shape = array_shapes[letter && *letter ? (size_t)(letter - element_letters) : sizeof element_letters - 2];
    } else {
        // The `new` has just resolved this name, so the JVM has the answer and asks no loader.
        bool boot = !site->loader || bytes_start_with(site->type, "java/lang/");
        jobject loader = boot ? NULL : (*jni)->NewLocalRef(jni, site->loader);
        jclass type = hotspot_find_class(jni, (const char *)site->type.data, loader);
        shape = session_threw(jni) || !type ? 0 : shape_of_class(jni, type);
    }
    atomic_store_explicit(site->shape, shape, memory_order_relaxed);
    return shape;
}

static const struct stamped_type *stamp_class(JNIEnv *jni, jclass type, uint32_t *shape) {
    const struct stamped_type *stamped = stamps_find((*jni)->GetIntField(jni, type, stamp_field));
    *shape = stamped ? stamped->shape : shape_of_class(jni, type);
    char *signature = NULL;
    if (stamped || !*shape || (*jvm.jvmti)->GetClassSignature(jvm.jvmti, type, &signature, NULL) != JVMTI_ERROR_NONE)
        return stamped;
    struct bytes name = names_without_address(names_of_signature(signature));
    size_t start = (size_t)((const char *)name.data - signature);
    signature[start + name.length] = '\0';
    stamped = stamps_intern(signature + start, *shape);
    if (stamped)
        (*jni)->SetIntField(jni, type, stamp_field, stamped->stamp);
    session_free(signature);
    return stamped;
}

static struct counter *new_counter(struct counter_table *table, struct counter_key key, uint32_t shape,
                                   struct bytes type, bool of_element) {
    const struct options *options = counters_is_array(shape) ? session_enter() : NULL;
    if (!options)
        return counters_insert(table, key, shape, NULL, 0);
    struct arena arena = {0};
    const int32_t *bounds = NULL;
    bool wanted = options->histogram.count || *options->histogram_file;
    const char *name = wanted ? names_type(&arena, options, type, of_element) : NULL;
    size_t bound_count = name ? rules_histogram(options, name, &bounds) : 0;
    struct counter *counter = counters_insert(table, key, shape, bounds, bound_count);
    arena_release(&arena);
    session_leave();
    return counter;
}

void bridge_publish_hot(void *jni, uint32_t index, uint64_t entry) {
    (*(JNIEnv *)jni)->SetLongArrayRegion(jni, hot_entries, (jsize)index, 1, &(jlong){(jlong)entry});
}

static void JNICALL count_in_c(JNIEnv *jni, jclass self, jobject carrier, jint site_number, jint caller, jclass type,
                               jint length) {
    (void)self;
    struct counter_table *table = threads_table(jni, carrier);
    struct counter_key key = {(uint32_t)site_number, (uint32_t)caller, 0};
    uint32_t shape = 0;
    const struct stamped_type *stamped = type ? stamp_class(jni, type, &shape) : NULL;
    key.stamp = stamped ? stamped->stamp : 0;
    struct counter *counter = table ? counters_find(table, key) : NULL;
    struct recorded_site site;
    // JTally is public, and a class that was rewritten offline brings numbers of its own: trust neither.
    if (!counter && records_find(key.site, &site) && site.kind != SITE_CALL && !type == (site.type.length > 0)) {
        if (!type)
            shape = shape_of_site(jni, &site);
        if (table && shape && (stamped || !type))
            counter = new_counter(table, key, shape, stamped ? bytes_of(stamped->name) : site.type, site.of_element);
    }
    if (counter) {
        counters_add(table, counter, (uint32_t)length);
        if (hot_is_due(counter))
            hot_promote(key, counter->shape, bridge_publish_hot, jni);
    } else if (!(*jni)->ExceptionCheck(jni)) {
        ledger_add_folded(counters_size(shape, (uint32_t)length));
    }
}

static jint JNICALL find_caller(JNIEnv *jni, jclass self) {
    (void)self;
    const struct options *options = session_enter();
    if (!options)
        return CALLER_NONE;
    struct arena arena = {0};
    struct frame frame;
    struct site site = {.kind = SITE_CALL};
    uint32_t number = CALLER_NONE;
    if (frames_find_caller(jni, options, &arena, &frame, &site.library)) {
        struct method method = {.name = frame.method.name, .descriptor = frame.method.descriptor};
        site.method = &method;
        site.line = frame.line;
        struct site_owner owner = {.class_name = frame.method.owner, .loader = frame.loader};
        number = records_add(jni, options, &owner, &site, 1);
    }
    arena_release(&arena);
    session_leave();
    return (jint)number;
}

static jbyteArray JNICALL rewrite(JNIEnv *jni, jclass self, jclass host, jbyteArray class_file) {
    (void)self;
    return hook_hidden_class(jni, host, class_file);
}

static void JNICALL rename_thread(JNIEnv *jni, jclass self, jobject thread) {
    (void)self;
    threads_renamed(jni, thread);
}

jint bridge_caller(JNIEnv *jni) {
    return (*jni)->CallStaticIntMethod(jni, tally, caller_method);
}

void bridge_set_caller(JNIEnv *jni, jint caller) {
    (*jni)->CallStaticVoidMethod(jni, tally, set_caller_method, caller);
}

void bridge_count(JNIEnv *jni, uint32_t site, jclass type, jint length) {
    (*jni)->CallStaticVoidMethod(jni, tally, count_method, type, length, (jint)site);
}

void bridge_count_object(JNIEnv *jni, uint32_t site, jobject made) {
    (*jni)->CallStaticVoidMethod(jni, tally, count_object_method, made, (jint)site);
}

void bridge_announce(JNIEnv *jni, jclass type) {
    if ((*jni)->IsAssignableFrom(jni, type, throwable_class)) {
        (*jni)->CallStaticVoidMethod(jni, tally, announce_method);
        session_threw(jni);
    }
}

// Each step does nothing once one has failed.
struct activation {
    JNIEnv *jni;
    bool failed;
};

static void *checked(struct activation *activation, void *result) {
    activation->failed |= session_threw(activation->jni) || !result;
    return result;
}

#define STEP(activation, function, ...) \
    ((activation)->failed ? NULL : checked(activation, (*(activation)->jni)->function((activation)->jni, __VA_ARGS__)))

static void set_long(struct activation *activation, jclass owner, const char *name, jlong value) {
    jfieldID field = STEP(activation, GetStaticFieldID, owner, name, "J");
    if (field)
        (*activation->jni)->SetStaticLongField(activation->jni, owner, field, value);
}

static void set_offset(struct activation *activation, jobject unsafe, const char *constant, const char *owner_name,
                       const char *name, const char *descriptor) {
    JNIEnv *jni = activation->jni;
    jclass owner = STEP(activation, FindClass, owner_name);
    jfieldID id = STEP(activation, GetFieldID, owner, name, descriptor);
    jobject field = STEP(activation, ToReflectedField, owner, id, JNI_FALSE);
    jclass unsafe_class = STEP(activation, GetObjectClass, unsafe);
    jmethodID offset_of =
        STEP(activation, GetMethodID, unsafe_class, "objectFieldOffset", "(Ljava/lang/reflect/Field;)J");
    jlong offset = offset_of ? (*jni)->CallLongMethod(jni, unsafe, offset_of, field) : 0;
    activation->failed |= session_threw(jni);
    set_long(activation, tally, constant, offset);
}

static void copy_integer_cache_limit(struct activation *activation) {
    JNIEnv *jni = activation->jni;
    jclass cache = STEP(activation, FindClass, "java/lang/Integer$IntegerCache");
    jfieldID from = STEP(activation, GetStaticFieldID, cache, "high", "I");
    jfieldID to = STEP(activation, GetStaticFieldID, tally, "largestCachedInt", "I");
    if (to)
        (*jni)->SetStaticIntField(jni, tally, to, (*jni)->GetStaticIntField(jni, cache, from));
}

static void measure_arrays(struct activation *activation) {
    for (size_t i = 0; element_letters[i]; i++) {
        char primitive[] = {'[', element_letters[i], '\0'};
        jclass type = STEP(activation, FindClass, element_letters[i] == 'L' ? "[Ljava/lang/Object;" : primitive);
        array_shapes[i] = type ? shape_of_class(activation->jni, type) : 0;
        activation->failed |= session_threw(activation->jni);
    }
}

static void prepare_hot_slots(struct activation *activation, bool marks) {
    enum {
        UNMARKED = 1,
        MARKED
    };
    JNIEnv *jni = activation->jni;
    jlongArray entries = STEP(activation, NewLongArray, 1 << HOT_ENTRY_BITS);
    hot_entries = STEP(activation, NewGlobalRef, entries);
    jfieldID field = STEP(activation, GetStaticFieldID, tally, "hot", "[J");
    if (field)
        (*jni)->SetStaticObjectField(jni, tally, field, entries);
    set_long(activation, tally, "hotSlots", (jlong)(intptr_t)hot_slots);
    set_long(activation, tally, "marking", marks ? MARKED : UNMARKED);
    if (marks)
        ledger_expect_marks();
}

static bool register_natives(JNIEnv *jni) {
    static const struct {
        const char *name, *descriptor;
        void (*function)(void);
    } natives[] = {
        {"countInC", "(Ljava/lang/Object;IILjava/lang/Class;I)V", (void (*)(void))count_in_c},
        {"findCaller", "()I", (void (*)(void))find_caller},
        {"rewrite", "(Ljava/lang/Class;[B)[B", (void (*)(void))rewrite},
        {"rename", "(Ljava/lang/Object;)V", (void (*)(void))rename_thread},
    };
    for (size_t i = 0; i < sizeof natives / sizeof natives[0]; i++)
        if (!probe_classes_bind(jni, tally, natives[i].name, natives[i].descriptor, natives[i].function))
            return false;
    return true;
}

static bool activate(JNIEnv *jni, const struct probe_classes *classes, uint32_t alignment, bool timeline) {
    struct activation steps = {jni, !register_natives(jni) || !threads_prepare(jni)};
    struct activation *activation = &steps;
    layout_method = STEP(activation, GetStaticMethodID, tally, "layoutOf", "(Ljava/lang/Class;JJ)I");
    count_method = STEP(activation, GetStaticMethodID, tally, "madeInC", "(Ljava/lang/Class;II)V");
    count_object_method = STEP(activation, GetStaticMethodID, tally, "madeInC", "(Ljava/lang/Object;I)V");
    announce_method = STEP(activation, GetStaticMethodID, tally, "announce", "()V");
    jclass throwable = STEP(activation, FindClass, "java/lang/Throwable");
    throwable_class = STEP(activation, NewGlobalRef, throwable);
    caller_method = STEP(activation, GetStaticMethodID, tally, "caller", "()I");
    set_caller_method = STEP(activation, GetStaticMethodID, tally, "at", "(I)V");
    jclass class_class = STEP(activation, FindClass, "java/lang/Class");
    stamp_field = STEP(activation, GetFieldID, class_class, "classRedefinedCount", "I");

    char descriptor[64];
    (void)snprintf(descriptor, sizeof descriptor, "L%s;", probe_classes_unsafe());
    jclass unsafe_class = STEP(activation, FindClass, probe_classes_unsafe());
    jfieldID the_unsafe = STEP(activation, GetStaticFieldID, unsafe_class, "theUnsafe", descriptor);
    jobject unsafe = STEP(activation, GetStaticObjectField, unsafe_class, the_unsafe);
    set_offset(activation, unsafe, "stampOffset", "java/lang/Class", "classRedefinedCount", "I");
    set_offset(activation, unsafe, "threadIdOffset", "java/lang/Thread", "tid", "J");
    set_offset(activation, unsafe, "backtraceOffset", "java/lang/Throwable", "backtrace", "Ljava/lang/Object;");
    set_offset(activation, unsafe, "textOffset", "java/lang/String", "value", jvm.release > 8 ? "[B" : "[C");
    if (jvm.release < 24)
        set_offset(activation, unsafe, "domainsOffset", "java/security/AccessControlContext", "context",
                   "[Ljava/security/ProtectionDomain;");
    set_long(activation, tally, "emptyTable", (jlong)(intptr_t)counters_empty_table());
    set_long(activation, tally, "alignmentMask", -(jlong)alignment);
    copy_integer_cache_limit(activation);
    // The JIT builds this choice into its code. A timeline that only a later run asks for reads every cell instead.
    prepare_hot_slots(activation, timeline);
    if (!jvm.thread_fields) {
        const void *directory = checked(activation, (void *)directory_open());
        set_long(activation, classes->state, "directory", (jlong)(intptr_t)directory);
    }

    // Other threads may be running probes already, so `unsafe`, which starts them, is set last.
    jfieldID measuring = STEP(activation, GetStaticFieldID, tally, "measuring", descriptor);
    jfieldID counting = STEP(activation, GetStaticFieldID, tally, "unsafe", descriptor);
    if (counting)
        (*jni)->SetStaticObjectField(jni, tally, measuring, unsafe);
    measure_arrays(activation);
    atomic_thread_fence(memory_order_seq_cst);
    if (!steps.failed)
        (*jni)->SetStaticObjectField(jni, tally, counting, unsafe);
    return !steps.failed;
}

bool bridge_activate(JNIEnv *jni, const struct probe_classes *classes, bool timeline) {
    enum {
        LOCAL_REFERENCES = 64
    };
    const int32_t *klass_at = hotspot_static("java_lang_Class", "_klass_offset");
    const uint32_t *alignment = hotspot_flag("ObjectAlignmentInBytes", false);
    layout_offset = hotspot_offset("Klass", "_layout_helper");
    if (!klass_at || !alignment || layout_offset < 0 || (*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) != JNI_OK)
        return false;
    tally = classes->tally;
    klass_offset = *klass_at;
    counters_set_alignment(*alignment);
    bool active = activate(jni, classes, *alignment, timeline);
    (*jni)->PopLocalFrame(jni, NULL);
    return active;
}
