#include "agent/collectors/allocations/jni_table.h"

#include "agent/base/context.h"
#include "agent/base/undo.h"
#include "agent/collectors/allocations/bridge.h"
#include "agent/collectors/allocations/jni_calls.h"
#include "agent/collectors/allocations/jni_counts.h"
#include "agent/collectors/allocations/upcalls.h"
#include "agent/jvm/hotspot.h"

#include <stddef.h>

#define CALLED_FROM __builtin_return_address(0)

static jniNativeInterface *inner;
static jfieldID message_field;

static void count_at(JNIEnv *jni, uint32_t site, jobject made) {
    if (site && made && !inner->ExceptionCheck(jni)) {
        bridge_count_object(jni, site, made);
        jvm_threw(jni);
    }
}

static jarray counted_array(JNIEnv *jni, const void *from, jarray made, jsize length) {
    jni_counts_array(jni, from, made, length);
    return made;
}

// For an exception whose constructor is about to run, returns its site. Otherwise 0.
static uint32_t announce(JNIEnv *jni, jclass type) {
    bool is_exception =
        type && !inner->ExceptionCheck(jni) && inner->IsAssignableFrom(jni, type, bridge.throwable_class);
    uint32_t site = is_exception ? jni_counts_site(jni) : 0;
    if (site)
        bridge_announce(jni, type);
    return site;
}

#define WRAP_ARRAY(Type)                                                                      \
    static jarray JNICALL New##Type##Array(JNIEnv *jni, jsize length) {                       \
        return counted_array(jni, CALLED_FROM, inner->New##Type##Array(jni, length), length); \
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
    return counted_array(jni, CALLED_FROM, inner->NewObjectArray(jni, length, element, initial), length);
}

static jstring JNICALL new_string(JNIEnv *jni, const jchar *text, jsize length) {
    jstring made = inner->NewString(jni, text, length);
    unsigned bits = 0;
    for (jsize i = 0; made && i < length; i++)
        bits |= text[i];
    jni_counts_string(jni, CALLED_FROM, made, bits <= UINT8_MAX ? length : -1);
    return made;
}

static jstring JNICALL new_string_utf(JNIEnv *jni, const char *text) {
    jstring made = inner->NewStringUTF(jni, text);
    jsize ascii = 0;
    while (made && ascii < INT32_MAX && (signed char)text[ascii] > 0)
        ascii++;
    jni_counts_string(jni, CALLED_FROM, made, made && !text[ascii] ? ascii : -1);
    return made;
}

// Counts through Java, so that the probe at a call of JDK 8's Unsafe.allocateInstance does not count the object again.
static jobject JNICALL alloc_object(JNIEnv *jni, jclass type) {
    jobject made = inner->AllocObject(jni, type);
    if (made && !inner->ExceptionCheck(jni))
        count_at(jni, jni_counts_site(jni), made);
    return made;
}

static jobject JNICALL new_object_a(JNIEnv *jni, jclass type, jmethodID constructor, const jvalue *arguments) {
    struct upcall upcall = upcalls_begin(jni, CALLED_FROM, constructor);
    announce(jni, type);
    jobject made = inner->NewObjectA(jni, type, constructor, arguments);
    upcalls_end(jni, upcall);
    jni_counts_constructed(jni, CALLED_FROM, made, type);
    return made;
}

static jobject construct(JNIEnv *jni, const void *from, jclass type, jmethodID constructor, va_list arguments) {
    struct upcall upcall = upcalls_begin(jni, from, constructor);
    announce(jni, type);
    jobject made = inner->NewObjectV(jni, type, constructor, arguments);
    upcalls_end(jni, upcall);
    jni_counts_constructed(jni, from, made, type);
    return made;
}

static jobject JNICALL new_object_v(JNIEnv *jni, jclass type, jmethodID constructor, va_list arguments) {
    return construct(jni, CALLED_FROM, type, constructor, arguments);
}

static jobject JNICALL new_object(JNIEnv *jni, jclass type, jmethodID constructor, ...) {
    va_list arguments;
    va_start(arguments, constructor);
    jobject made = construct(jni, CALLED_FROM, type, constructor, arguments);
    va_end(arguments);
    return made;
}

static jint JNICALL throw_new(JNIEnv *jni, jclass type, const char *message) {
    struct upcall upcall = upcalls_begin(jni, CALLED_FROM, NULL);
    uint32_t site = announce(jni, type);
    jint status = inner->ThrowNew(jni, type, message);
    upcalls_end(jni, upcall);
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

typedef void (*jni_function)(void);

#define WRAPPER(name, wrapper) \
    { offsetof(jniNativeInterface, name), (jni_function)(wrapper), false }
// jni_calls_wrap gives the function.
#define CALL_WRAPPER(name) WRAPPER(name, NULL)

static struct wrapper {
    size_t offset;
    jni_function function;
    bool installed; // in the table, or beneath another agent's wrapper
} wrappers[] = {
    WRAPPER(NewBooleanArray, NewBooleanArray),
    WRAPPER(NewByteArray, NewByteArray),
    WRAPPER(NewCharArray, NewCharArray),
    WRAPPER(NewShortArray, NewShortArray),
    WRAPPER(NewIntArray, NewIntArray),
    WRAPPER(NewLongArray, NewLongArray),
    WRAPPER(NewFloatArray, NewFloatArray),
    WRAPPER(NewDoubleArray, NewDoubleArray),
    WRAPPER(NewObjectArray, new_object_array),
    WRAPPER(NewString, new_string),
    WRAPPER(NewStringUTF, new_string_utf),
    WRAPPER(AllocObject, alloc_object),
    WRAPPER(NewObject, new_object),
    WRAPPER(NewObjectA, new_object_a),
    WRAPPER(NewObjectV, new_object_v),
    WRAPPER(ThrowNew, throw_new),
    JNI_CALLS(CALL_WRAPPER),
};

enum {
    WRAPPERS = sizeof wrappers / sizeof *wrappers
};

static jni_function *place_in(jniNativeInterface *table, const struct wrapper *wrapper) {
    return (jni_function *)((char *)table + wrapper->offset);
}

// The JVM makes the copy, since its table may be longer than the one in this build's headers. NULL on failure.
static jniNativeInterface *copy_table(void) {
    jniNativeInterface *table = NULL;
    return (*jvm.jvmti)->GetJNIFunctionTable(jvm.jvmti, &table) == JVMTI_ERROR_NONE ? table : NULL;
}

static bool install_and_free(jniNativeInterface *table) {
    bool installed = (*jvm.jvmti)->SetJNIFunctionTable(jvm.jvmti, table) == JVMTI_ERROR_NONE;
    jvm_free(table);
    return installed;
}

static bool unwrap(void *unused) {
    (void)unused;
    jniNativeInterface *table = copy_table();
    if (!table)
        return false;
    bool all = true;
    for (struct wrapper *wrapper = wrappers; wrapper < wrappers + WRAPPERS; wrapper++) {
        jni_function *place = place_in(table, wrapper);
        if (*place == wrapper->function)
            *place = *place_in(inner, wrapper);
        wrapper->installed &= *place != *place_in(inner, wrapper);
        all &= !wrapper->installed;
    }
    return install_and_free(table) && all;
}

bool jni_table_wrap(JNIEnv *jni) {
    static struct undo_entry entry = {.name = "wrappers in the JNI function table", .undo = unwrap};
    jni_counts_start(jni);
    jclass throwable = (*jni)->FindClass(jni, "java/lang/Throwable");
    message_field = throwable ? (*jni)->GetFieldID(jni, throwable, "detailMessage", "Ljava/lang/String;") : NULL;
    if (jvm_threw(jni) || (!inner && !(inner = copy_table())))
        return false;
    jniNativeInterface *table = copy_table();
    if (!table)
        return false;
    jniNativeInterface calls = *jni_calls_wrap(inner);
    // Those wrappers would change the warnings that -Xcheck:jni prints.
    for (struct wrapper *wrapper = wrappers; wrapper < wrappers + WRAPPERS; wrapper++) {
        jni_function *place = place_in(table, wrapper);
        if (!wrapper->function && hotspot_is_on("CheckJNICalls"))
            continue;
        if (!wrapper->function)
            wrapper->function = *place_in(&calls, wrapper);
        // To wrap a function that calls our wrapper would make a loop.
        bool is_covered = wrapper->installed && *place != *place_in(inner, wrapper);
        if (!is_covered && *place != wrapper->function) {
            *place_in(inner, wrapper) = *place;
            *place = wrapper->function;
        }
        wrapper->installed = true;
    }
    undo_add(&entry);
    return install_and_free(table);
}
