#include "agent/collectors/allocations/jni_table.h"

#include "agent/base/context.h"
#include "agent/collectors/allocations/bridge.h"
#include "agent/instrument/current_stack.h"
#include "agent/instrument/java_names.h"
#include "agent/instrument/records.h"
#include "runtime/options/rules.h"

enum {
    NATIVE_LOCATION = -1,
    REMEMBERED_METHODS = 32,
};

static const struct JNINativeInterface_ *inner;
static jfieldID message_field;
static _Atomic uint32_t run_number;

// 0 if the method's allocations are not to be counted here.
static uint32_t number_site(JNIEnv *jni, const struct options *options, jmethodID id) {
    struct arena arena = {0};
    struct java_frame frame;
    uint32_t site = 0;
    if (!current_stack_describe(jni, &arena, (jvmtiFrameInfo){id, NATIVE_LOCATION}, &frame)) {
        arena_release(&arena);
        return 0;
    }
    struct bytes owner = frame.method.owner;
    const char *name = java_names_class(&arena, owner);
    // This Unsafe's allocateInstance is counted at its call.
    if (name && rules_rewrites(options, name) && !bytes_start_with(owner, REWRITE_PROBE_CLASS) &&
        !bytes_equal(owner, "jdk/internal/misc/Unsafe")) {
        struct method method = {.name = frame.method.name, .descriptor = frame.method.descriptor};
        struct site_owner site_owner = {.class_name = owner,
                                        .loader = frame.loader,
                                        .library = current_stack_is_library(jni, options, owner, frame.loader)};
        site = records_add(jni, options, &site_owner, &(struct site){.method = &method, .kind = SITE_ANY_TYPE}, 1);
    }
    inner->DeleteLocalRef(jni, frame.loader);
    arena_release(&arena);
    return site;
}

// The site of the native method that is running, or 0. With none, the caller is a launcher or some agent, on a thread
// or in an event where running Java code is not known to be safe.
static uint32_t current_site(JNIEnv *jni) {
    static _Thread_local struct remembered {
        jmethodID method;
        uint32_t site, run_number;
    } remembered[REMEMBERED_METHODS];
    const struct options *options = context_enter();
    if (!options)
        return 0;
    jmethodID method = NULL;
    jlocation location = 0;
    uint32_t site = 0;
    if ((*jvm.jvmti)->GetFrameLocation(jvm.jvmti, NULL, 0, &method, &location) == JVMTI_ERROR_NONE &&
        location == NATIVE_LOCATION) {
        struct remembered *entry = &remembered[(uintptr_t)method / sizeof(void *) % REMEMBERED_METHODS];
        if (entry->method != method || entry->run_number != run_number)
            *entry = (struct remembered){method, number_site(jni, options, method), run_number};
        site = entry->site;
    }
    context_leave();
    return site;
}

static void count_at(JNIEnv *jni, uint32_t site, jobject made) {
    if (site && made && !inner->ExceptionCheck(jni)) {
        bridge_count_object(jni, site, made);
        jvm_threw(jni);
    }
}

// Careless native code allocates with an exception pending, which must survive.
static jobject counted(JNIEnv *jni, jobject made) {
    if (made && !inner->ExceptionCheck(jni))
        count_at(jni, current_site(jni), made);
    return made;
}

// The site, as current_site gives it, for an object whose constructor is about to run.
static uint32_t before_constructor(JNIEnv *jni, jclass type) {
    uint32_t site = !type || inner->ExceptionCheck(jni) ? 0 : current_site(jni);
    if (site)
        bridge_announce(jni, type);
    return site;
}

#define WRAP_ARRAY(Type)                                                \
    static jarray JNICALL New##Type##Array(JNIEnv *jni, jsize length) { \
        return counted(jni, inner->New##Type##Array(jni, length));      \
    }

WRAP_ARRAY(Boolean)
WRAP_ARRAY(Byte)
WRAP_ARRAY(Char)
WRAP_ARRAY(Short)
WRAP_ARRAY(Int)
WRAP_ARRAY(Long)
WRAP_ARRAY(Float)
WRAP_ARRAY(Double)

static jobjectArray JNICALL new_object_array(JNIEnv *jni, jsize length, jclass element, jobject initial) {
    return counted(jni, inner->NewObjectArray(jni, length, element, initial));
}

static jstring JNICALL new_string(JNIEnv *jni, const jchar *text, jsize length) {
    return counted(jni, inner->NewString(jni, text, length));
}

static jstring JNICALL new_string_utf(JNIEnv *jni, const char *text) {
    return counted(jni, inner->NewStringUTF(jni, text));
}

static jobject JNICALL alloc_object(JNIEnv *jni, jclass type) {
    return counted(jni, inner->AllocObject(jni, type));
}

// Counted by its class, since the array of a constructed String has met a probe already.
static jobject constructed(JNIEnv *jni, uint32_t site, jclass type, jobject made) {
    if (site && made && !inner->ExceptionCheck(jni)) {
        bridge_count(jni, site, type, 0);
        jvm_threw(jni);
    }
    return made;
}

static jobject JNICALL new_object_a(JNIEnv *jni, jclass type, jmethodID constructor, const jvalue *arguments) {
    uint32_t site = before_constructor(jni, type);
    return constructed(jni, site, type, inner->NewObjectA(jni, type, constructor, arguments));
}

static jobject JNICALL new_object_v(JNIEnv *jni, jclass type, jmethodID constructor, va_list arguments) {
    uint32_t site = before_constructor(jni, type);
    return constructed(jni, site, type, inner->NewObjectV(jni, type, constructor, arguments));
}

static jobject JNICALL new_object(JNIEnv *jni, jclass type, jmethodID constructor, ...) {
    va_list arguments;
    va_start(arguments, constructor);
    jobject made = new_object_v(jni, type, constructor, arguments);
    va_end(arguments);
    return made;
}

static jint JNICALL throw_new(JNIEnv *jni, jclass type, const char *message) {
    uint32_t site = before_constructor(jni, type);
    jint status = inner->ThrowNew(jni, type, message);
    jthrowable thrown = site ? inner->ExceptionOccurred(jni) : NULL;
    if (!thrown)
        return status;
    inner->ExceptionClear(jni);
    if (inner->IsInstanceOf(jni, thrown, type)) {
        jobject text = message ? inner->GetObjectField(jni, thrown, message_field) : NULL;
        count_at(jni, site, thrown);
        count_at(jni, site, text);
        inner->DeleteLocalRef(jni, text);
    }
    jvm_throw_again(jni, thrown);
    inner->DeleteLocalRef(jni, thrown);
    return status;
}

bool jni_table_wrap(JNIEnv *jni) {
    static bool wrapped;
    run_number++;
    if (inner)
        return wrapped;
    jclass throwable = (*jni)->FindClass(jni, "java/lang/Throwable");
    message_field = throwable ? (*jni)->GetFieldID(jni, throwable, "detailMessage", "Ljava/lang/String;") : NULL;
    // The JVM makes both copies, since its table may be longer than the one in this build's headers.
    jniNativeInterface *original = NULL;
    jniNativeInterface *table = NULL;
    if (jvm_threw(jni) || (*jvm.jvmti)->GetJNIFunctionTable(jvm.jvmti, &original) != JVMTI_ERROR_NONE)
        return false;
    inner = original;
    if ((*jvm.jvmti)->GetJNIFunctionTable(jvm.jvmti, &table) != JVMTI_ERROR_NONE)
        return false;
    table->NewBooleanArray = NewBooleanArray;
    table->NewByteArray = NewByteArray;
    table->NewCharArray = NewCharArray;
    table->NewShortArray = NewShortArray;
    table->NewIntArray = NewIntArray;
    table->NewLongArray = NewLongArray;
    table->NewFloatArray = NewFloatArray;
    table->NewDoubleArray = NewDoubleArray;
    table->NewObjectArray = new_object_array;
    table->NewString = new_string;
    table->NewStringUTF = new_string_utf;
    table->AllocObject = alloc_object;
    table->NewObject = new_object;
    table->NewObjectA = new_object_a;
    table->NewObjectV = new_object_v;
    table->ThrowNew = throw_new;
    wrapped = (*jvm.jvmti)->SetJNIFunctionTable(jvm.jvmti, table) == JVMTI_ERROR_NONE;
    jvm_free(table);
    return wrapped;
}
