#include "agent/collectors/allocations/activation.h"

#include "agent/base/context.h"
#include "agent/collectors/allocations/bridge.h"
#include "agent/collectors/allocations/thread_state.h"
#include "agent/collectors/allocations/threads.h"
#include "agent/jvm/hotspot.h"
#include "runtime/counting/directory.h"
#include "runtime/counting/ledger.h"
#include "runtime/counting/marks.h"

#include <stdio.h>

// Each step does nothing once one has failed.
struct activation {
    JNIEnv *jni;
    bool failed;
};

static void *checked(struct activation *activation, void *result) {
    activation->failed |= jvm_threw(activation->jni) || !result;
    return result;
}

#define STEP(activation, function, ...) \
    ((activation)->failed ? NULL : checked(activation, (*(activation)->jni)->function((activation)->jni, __VA_ARGS__)))

static void set_long(struct activation *activation, const char *name, jlong value) {
    jfieldID field = STEP(activation, GetStaticFieldID, bridge.tally, name, "J");
    if (field)
        (*activation->jni)->SetStaticLongField(activation->jni, bridge.tally, field, value);
}

static void set_int(struct activation *activation, const char *name, jint value) {
    jfieldID field = STEP(activation, GetStaticFieldID, bridge.tally, name, "I");
    if (field)
        (*activation->jni)->SetStaticIntField(activation->jni, bridge.tally, field, value);
}

static void set_object(struct activation *activation, const char *name, const char *descriptor, jobject value) {
    jfieldID field = STEP(activation, GetStaticFieldID, bridge.tally, name, descriptor);
    if (field)
        (*activation->jni)->SetStaticObjectField(activation->jni, bridge.tally, field, value);
}

static jlong field_offset(struct activation *activation, jobject unsafe, const char *owner_name, const char *name,
                          const char *descriptor) {
    JNIEnv *jni = activation->jni;
    jclass owner = STEP(activation, FindClass, owner_name);
    jfieldID id = STEP(activation, GetFieldID, owner, name, descriptor);
    jobject field = STEP(activation, ToReflectedField, owner, id, JNI_FALSE);
    jclass unsafe_class = STEP(activation, GetObjectClass, unsafe);
    jmethodID offset_of =
        STEP(activation, GetMethodID, unsafe_class, "objectFieldOffset", "(Ljava/lang/reflect/Field;)J");
    jlong offset = offset_of ? (*jni)->CallLongMethod(jni, unsafe, offset_of, field) : 0;
    activation->failed |= jvm_threw(jni);
    return offset;
}

static void copy_integer_cache_limit(struct activation *activation) {
    JNIEnv *jni = activation->jni;
    jclass cache = STEP(activation, FindClass, "java/lang/Integer$IntegerCache");
    jfieldID from = STEP(activation, GetStaticFieldID, cache, "high", "I");
    if (from)
        set_int(activation, "largestCachedInt", (*jni)->GetStaticIntField(jni, cache, from));
}

static void measure_arrays(struct activation *activation) {
    static const char *const types[ELEMENT_COUNT] = {"[B", "[C", "[I", "[J", "[Ljava/lang/Object;"};
    JNIEnv *jni = activation->jni;
    for (size_t i = 0; i < ELEMENT_COUNT; i++) {
        jclass type = STEP(activation, FindClass, types[i]);
        bridge.array_shapes[i] = type ? bridge_shape_of_class(jni, type) : 0;
        activation->failed |= jvm_threw(jni);
    }
    jintArray shapes = STEP(activation, NewIntArray, ELEMENT_COUNT);
    if (shapes)
        (*jni)->SetIntArrayRegion(jni, shapes, 0, ELEMENT_COUNT, (const jint *)bridge.array_shapes);
    set_object(activation, "arrayShapes", "[I", shapes);
}

static void prepare_hot_slots(struct activation *activation, bool marks) {
    enum {
        UNMARKED = 1,
        MARKED
    };
    jlongArray entries = STEP(activation, NewLongArray, HOT_WORDS);
    probe_classes.hot = STEP(activation, NewGlobalRef, entries);
    set_object(activation, "hot", "[J", entries);
    set_int(activation, "marking", marks ? MARKED : UNMARKED);
    if (marks)
        ledger_expect_marks();
}

// Returns the array of callers.
static jintArray prepare_directory(struct activation *activation, jobject unsafe) {
    const char *owner = thread_state_owner();
    set_long(activation, "directory", (jlong)(intptr_t)checked(activation, (void *)directory_open()));
    jlong stack_size_offset = field_offset(activation, unsafe, owner, "stackSize", "J");
    thread_state_locate(stack_size_offset);
    set_long(activation, "stackSizeOffset", stack_size_offset);
    set_long(activation, "holderOffset",
             strcmp(owner, THREAD_STATE_HOLDER) == 0
                 ? field_offset(activation, unsafe, "java/lang/Thread", "holder", "L" THREAD_STATE_HOLDER ";")
                 : -1);
    jintArray callers = STEP(activation, NewIntArray, DIRECTORY_SLOTS);
    set_object(activation, "callers", "[I", callers);
    return callers;
}

static bool activate(JNIEnv *jni, uint32_t alignment, const struct options *options) {
    struct activation steps = {jni, !bridge_register_natives(jni)};
    struct activation *activation = &steps;
    bridge.layout_method = STEP(activation, GetStaticMethodID, bridge.tally, "layoutOf", "(Ljava/lang/Class;JJ)I");
    bridge.count_method = STEP(activation, GetStaticMethodID, bridge.tally, "madeInC", "(Ljava/lang/Class;II)V");
    bridge.count_object_method = STEP(activation, GetStaticMethodID, bridge.tally, "madeInC", "(Ljava/lang/Object;I)V");
    bridge.announce_method =
        STEP(activation, GetStaticMethodID, bridge.tally, "announceConstructor", "(Ljava/lang/Class;Z)V");
    jclass throwable = STEP(activation, FindClass, "java/lang/Throwable");
    bridge.throwable_class = STEP(activation, NewGlobalRef, throwable);
    bridge.caller_method = STEP(activation, GetStaticMethodID, bridge.tally, "caller", "()I");
    bridge.set_caller_method = STEP(activation, GetStaticMethodID, bridge.tally, "at", "(I)V");
    jclass class_class = STEP(activation, FindClass, "java/lang/Class");
    const char *stamp_name = probe_traits.adds_fields ? "jtallyStamp" : "classRedefinedCount";
    bridge.stamp_field = STEP(activation, GetFieldID, class_class, stamp_name, "I");

    char descriptor[64];
    (void)snprintf(descriptor, sizeof descriptor, "L%s;", probe_classes_unsafe());
    jclass unsafe_class = STEP(activation, FindClass, probe_classes_unsafe());
    jfieldID the_unsafe = STEP(activation, GetStaticFieldID, unsafe_class, "theUnsafe", descriptor);
    jobject unsafe = STEP(activation, GetStaticObjectField, unsafe_class, the_unsafe);
    set_long(activation, "stampOffset", field_offset(activation, unsafe, "java/lang/Class", stamp_name, "I"));
    set_long(activation, "backtraceOffset",
             field_offset(activation, unsafe, "java/lang/Throwable", "backtrace", "Ljava/lang/Object;"));
    set_long(activation, "textOffset",
             field_offset(activation, unsafe, "java/lang/String", "value", jvm.release > 8 ? "[B" : "[C"));
    if (jvm.release < 24)
        set_long(activation, "domainsOffset",
                 field_offset(activation, unsafe, "java/security/AccessControlContext", "context",
                              "[Ljava/security/ProtectionDomain;"));
    set_long(activation, "memberClassOffset",
             field_offset(activation, unsafe, "java/lang/invoke/MemberName", "clazz", "Ljava/lang/Class;"));
    set_long(activation, "memberNameOffset",
             field_offset(activation, unsafe, "java/lang/invoke/MemberName", "name", "Ljava/lang/String;"));
    set_long(activation, "klassOffset", probe_traits.adds_fields ? -1 : bridge.klass_offset);
    set_long(activation, "emptyTable", (jlong)(intptr_t)checked(activation, counters_empty_table()));
    set_long(activation, "alignmentMask", -(jlong)alignment);
    copy_integer_cache_limit(activation);
    // The JIT builds this choice into its code. A slow timeline, or one of a later run, reads every cell instead.
    prepare_hot_slots(activation, options->timeline_ns && options->timeline_ns < MARKS_NEEDED_BELOW_NS);
    set_int(activation, "summing",
            options->operation.count && options->count == COUNT_OBJECTS ? COUNTERS_SUMMED : COUNTERS_NOT_SUMMED);
    jintArray callers = probe_traits.adds_fields ? NULL : prepare_directory(activation, unsafe);
    steps.failed = steps.failed || !threads_prepare(jni, callers);

    // Other threads may be running probes already, so `unsafe`, which starts them, is set last.
    set_object(activation, "measuring", descriptor, unsafe);
    measure_arrays(activation);
    atomic_thread_fence(memory_order_seq_cst);
    bridge.rehearse_method = STEP(activation, GetStaticMethodID, bridge.tally, "rehearse", "()V");
    set_object(activation, "unsafe", descriptor, unsafe);
    return !steps.failed;
}

bool activation_run(JNIEnv *jni, const struct options *options) {
    enum {
        LOCAL_REFERENCES = 96
    };
    const int32_t *klass_at = hotspot_static("java_lang_Class", "_klass_offset");
    const uint32_t *alignment = hotspot_flag("ObjectAlignmentInBytes", false);
    bridge.layout_offset = hotspot_offset("Klass", "_layout_helper");
    if (!klass_at || !alignment || bridge.layout_offset < 0 || (*jni)->PushLocalFrame(jni, LOCAL_REFERENCES) != JNI_OK)
        return false;
    bridge.tally = probe_classes.tally;
    bridge.klass_offset = *klass_at;
    counters_set_alignment(*alignment);
    bool active = activate(jni, *alignment, options);
    (*jni)->PopLocalFrame(jni, NULL);
    return active;
}
