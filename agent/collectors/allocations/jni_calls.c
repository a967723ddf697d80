#include "agent/collectors/allocations/jni_calls.h"

#include "agent/collectors/allocations/upcalls.h"

static const jniNativeInterface *next;

#define LIST(...) __VA_ARGS__

// `keep` stores the result of the call that follows it, and `give` returns that. Both are empty for a void method.
// NOLINTBEGIN(bugprone-macro-parentheses): types and statements cannot have them
#define WRAP_ONE(name, type, keep, give, receiver, passed, arguments_type)                          \
    static type JNICALL name(JNIEnv *jni, LIST receiver, jmethodID method, arguments_type values) { \
        struct upcall upcall = upcalls_begin(jni, __builtin_return_address(0), method);             \
        keep next->name(jni, LIST passed, method, values);                                          \
        upcalls_end(jni, upcall);                                                                   \
        give;                                                                                       \
    }

#define WRAP_FAMILY(name, type, keep, give, receiver, passed)                           \
    WRAP_ONE(name##V, type, keep, give, receiver, passed, va_list)                      \
    WRAP_ONE(name##A, type, keep, give, receiver, passed, const jvalue *)               \
    static type JNICALL name(JNIEnv *jni, LIST receiver, jmethodID method, ...) {       \
        struct upcall upcall = upcalls_begin(jni, __builtin_return_address(0), method); \
        va_list values;                                                                 \
        va_start(values, method);                                                       \
        keep next->name##V(jni, LIST passed, method, values);                           \
        va_end(values);                                                                 \
        upcalls_end(jni, upcall);                                                       \
        give;                                                                           \
    }

#define WRAP_ALL(Type, type, keep, give)                                                                         \
    WRAP_FAMILY(Call##Type##Method, type, keep, give, (jobject object), (object))                                \
    WRAP_FAMILY(CallNonvirtual##Type##Method, type, keep, give, (jobject object, jclass owner), (object, owner)) \
    WRAP_FAMILY(CallStatic##Type##Method, type, keep, give, (jclass owner), (owner))

#define WRAP_RETURNING(Type, type) WRAP_ALL(Type, type, type result =, return result)
// NOLINTEND(bugprone-macro-parentheses)

WRAP_RETURNING(Object, jobject)
WRAP_RETURNING(Boolean, jboolean)
WRAP_RETURNING(Byte, jbyte)
WRAP_RETURNING(Char, jchar)
WRAP_RETURNING(Short, jshort)
WRAP_RETURNING(Int, jint)
WRAP_RETURNING(Long, jlong)
WRAP_RETURNING(Float, jfloat)
WRAP_RETURNING(Double, jdouble)
WRAP_ALL(Void, void, , )

#define IN_ITS_PLACE(name) .name = (name)

const jniNativeInterface *jni_calls_wrap(const jniNativeInterface *inner) {
    static const jniNativeInterface wrappers = {JNI_CALLS(IN_ITS_PLACE)};
    next = inner;
    return &wrappers;
}
