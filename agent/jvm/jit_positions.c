#include "agent/jvm/jit_positions.h"

#include "agent/base/context.h"
#include "agent/jvm/hotspot.h"

bool jit_positions_record_all(void) {
    bool *flag = hotspot_flag("DebugNonSafepoints", true);
    if (!flag || *flag)
        return false;
    *flag = true;
    return true;
}

// HotSpot discards all compiled code at its first retransformation, even one that changes nothing.
void jit_positions_discard_code(JNIEnv *jni) {
    jvmtiEnv *jvmti =
        jvm_new_environment(&(jvmtiCapabilities){.can_retransform_classes = 1}, &(jvmtiEventCallbacks){0});
    if (!jvmti)
        return;
    jclass harmless = hotspot_find_class(jni, "java/lang/Void", NULL);
    if (!jvm_threw(jni) && harmless)
        (*jvmti)->RetransformClasses(jvmti, 1, &harmless);
    (*jvmti)->DisposeEnvironment(jvmti);
}
