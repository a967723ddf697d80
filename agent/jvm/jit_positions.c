#include "agent/jvm/jit_positions.h"

#include "agent/base/context.h"
#include "agent/jvm/hotspot.h"
#include "classfile/format/class.h"

#include <stddef.h>
#include <string.h>

static void (*deoptimize_all)(JNIEnv *, jobject);

bool jit_positions_record_all(void) {
    bool *flag = hotspot_flag("DebugNonSafepoints", true);
    if (!flag || *flag)
        return false;
    *flag = true;
    return true;
}

static jint JNICALL catch_function(JNIEnv *jni, jclass type, const JNINativeMethod *methods, jint count) {
    (void)jni;
    (void)type;
    for (jint i = 0; i < count; i++)
        if (strcmp(methods[i].name, "deoptimizeAll") == 0 && strcmp(methods[i].signature, "()V") == 0)
            memcpy((void *)&deoptimize_all, (const void *)&methods[i].fnPtr, sizeof deoptimize_all);
    return JNI_OK;
}

// A class of the boot loader with one member: `static native void registerNatives()`. NULL on failure.
static jclass define_registrar(JNIEnv *jni, const char *name) {
    enum {
        JAVA_8 = 52,
        THIS_CLASS = 2,
        SUPERCLASS = 4,
        METHOD_NAME = 5,
        METHOD_DESCRIPTOR = 6,
        CONSTANTS = 7,
    };
    const char *const texts[] = {name, "java/lang/Object", "registerNatives", "()V"};
    struct arena arena = {0};
    struct buffer file = {.arena = &arena};
    buffer_u4(&file, 0xCAFEBABE);
    buffer_u4(&file, JAVA_8);
    buffer_u2(&file, CONSTANTS);
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++) {
        buffer_u1(&file, POOL_UTF8);
        buffer_u2(&file, strlen(texts[i]));
        buffer_append(&file, bytes_of(texts[i]));
        if (i < 2) {
            buffer_u1(&file, POOL_CLASS);
            buffer_u2(&file, 2 * i + 1);
        }
    }
    // The class's flags and names, no interfaces or fields, the method, and no attributes of either.
    const size_t rest[] = {0,           THIS_CLASS,        SUPERCLASS, 0, 0, 1, ACCESS_STATIC | ACCESS_NATIVE,
                           METHOD_NAME, METHOD_DESCRIPTOR, 0,          0};
    for (size_t i = 0; i < sizeof rest / sizeof *rest; i++)
        buffer_u2(&file, rest[i]);
    jclass type =
        file.failed ? NULL : (*jni)->DefineClass(jni, name, NULL, (const jbyte *)file.data, (jsize)file.length);
    arena_release(&arena);
    return jvm_threw(jni) ? NULL : type;
}

// JVMTI can discard code only by redefining classes. HotSpot's WhiteBox interface has a function for it, but gives out
// its functions only by registering them as native methods, to a class whose name ends like its own. So this thread's
// RegisterNatives is replaced for the length of that call, and no class gains any of them.
static void find_function(JNIEnv *jni) {
    bool *offers = hotspot_flag("WhiteBoxAPI", true);
    jclass registrar = offers ? define_registrar(jni, jvm.release < 17 ? "jtally/Java/sun/hotspot/WhiteBox"
                                                                       : "jtally/Java/jdk/test/whitebox/WhiteBox")
                              : NULL;
    jmethodID offer = registrar ? (*jni)->GetStaticMethodID(jni, registrar, "registerNatives", "()V") : NULL;
    if (jvm_threw(jni) || !offer)
        return;
    // Older JDKs have shorter tables, and the call uses only what all of them have.
    const struct JNINativeInterface_ *usual = *jni;
    struct JNINativeInterface_ catching = {0};
    memcpy(&catching, usual, offsetof(struct JNINativeInterface_, GetObjectRefType));
    catching.RegisterNatives = catch_function;
    *jni = &catching;
    *offers = true;
    (*jni)->CallStaticVoidMethod(jni, registrar, offer);
    *offers = false;
    *jni = usual;
    jvm_threw(jni);
}

bool jit_positions_discard_code(JNIEnv *jni) {
    find_function(jni);
    if (deoptimize_all)
        deoptimize_all(jni, NULL);
    return deoptimize_all != NULL;
}
