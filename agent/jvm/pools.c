#include "agent/jvm/pools.h"

#include "agent/base/context.h"
#include "agent/jvm/hotspot.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef jstring command_function(JNIEnv *, jobject, jstring);

// The native method behind the JDK's DiagnosticCommand bean, which does not look at the bean.
static command_function *find_command_function(void) {
    char *folder = NULL;
    char *path = NULL;
    if ((*jvm.jvmti)->GetSystemProperty(jvm.jvmti, "sun.boot.library.path", &folder) != JVMTI_ERROR_NONE)
        return NULL;
    int length = asprintf(&path, "%.*s/%s", (int)strcspn(folder, ":"), folder,
                          jvm.release > 8 ? "libmanagement_ext.so" : "libmanagement.so");
    jvm_free(folder);
    if (length < 0)
        return NULL;
    void *library = dlopen(path, RTLD_LAZY);
    free(path);
    const char *name = jvm.release > 8
                           ? "Java_com_sun_management_internal_DiagnosticCommandImpl_executeDiagnosticCommand"
                           : "Java_sun_management_DiagnosticCommandImpl_executeDiagnosticCommand";
    jint (*on_load)(JavaVM *, void *) = library ? (jint(*)(JavaVM *, void *))dlsym(library, "JNI_OnLoad") : NULL;
    return on_load && on_load(jvm.vm, NULL) > 0 ? (command_function *)dlsym(library, name) : NULL;
}

// From a line such as "Metaspace       used 2425K, committed 4864K, reserved 1056768K". The limits apply to what is
// committed, but before JDK 16 that includes free chunks, which `capacity` leaves out.
static bool read_figure(const char *report, const char *label, uint64_t *bytes) {
    const char *line = strstr(report, label);
    const char *figure = line ? strstr(line, jvm.release < 16 ? "capacity " : "committed ") : NULL;
    if (figure)
        *bytes = strtoull(strchr(figure, ' '), NULL, 10) << 10;
    return figure != NULL;
}

static bool measure_metaspace(JNIEnv *jni, const char *command, struct metaspace_usage *usage) {
    static command_function *execute;
    execute = execute ? execute : find_command_function();
    jstring request = execute ? (*jni)->NewStringUTF(jni, command) : NULL;
    jstring answer = request ? execute(jni, NULL, request) : NULL;
    const char *report = !jvm_threw(jni) && answer ? (*jni)->GetStringUTFChars(jni, answer, NULL) : NULL;
    bool measured = report && read_figure(report, "Metaspace   ", &usage->whole.used);
    if (report) {
        read_figure(report, "class space   ", &usage->class_space.used);
        (*jni)->ReleaseStringUTFChars(jni, answer, report);
    }
    jvm_threw(jni);
    (*jni)->DeleteLocalRef(jni, answer);
    (*jni)->DeleteLocalRef(jni, request);
    return measured;
}

static uint64_t limit_below(const char *flag, uint64_t unreachable) {
    const size_t *value = hotspot_flag(flag, false);
    return value && *value < unreachable ? *value : 0;
}

struct metaspace_usage pools_metaspace(JNIEnv *jni) {
    const bool *compressed = hotspot_flag("UseCompressedClassPointers", false);
    struct metaspace_usage usage = {.whole.limit = limit_below("MaxMetaspaceSize", UINT64_C(1) << 40)};
    if (!compressed || *compressed)
        usage.class_space.limit = limit_below("CompressedClassSpaceSize", UINT64_C(1) << 30);
    // JDK 25 moved the figures from the first command to the second.
    usage.measured = (usage.whole.limit || usage.class_space.limit) &&
                     (measure_metaspace(jni, "GC.heap_info", &usage) ||
                      (jvm.release > 8 && measure_metaspace(jni, "VM.metaspace basic", &usage)));
    return usage;
}

// What java.lang.Runtime calls.
struct pool_usage pools_heap(void) {
    jlong (*most)(void) = (jlong(*)(void))hotspot_function("JVM_MaxMemory");
    jlong (*total)(void) = (jlong(*)(void))hotspot_function("JVM_TotalMemory");
    jlong (*unused)(void) = (jlong(*)(void))hotspot_function("JVM_FreeMemory");
    if (!most || !total || !unused)
        return (struct pool_usage){0};
    jlong used = total() - unused();
    return (struct pool_usage){used > 0 ? (uint64_t)used : 0, (uint64_t)most()};
}

static const char *pointer_field(const char *record, const char *type, const char *field) {
    return *(const char *const *)(record + hotspot_offset(type, field));
}

// A code heap is a row of blocks. The compilers change it meanwhile, so the walk trusts no length, and stays within the
// committed part, which never shrinks.
static void add_code_heap(const char *heap, struct pool_usage *usage) {
    const char *space = heap + hotspot_offset("CodeHeap", "_memory");
    const char *start = pointer_field(space, "VirtualSpace", "_low");
    size_t committed = (size_t)(pointer_field(space, "VirtualSpace", "_high") - start);
    int shift = *(const int *)(heap + hotspot_offset("CodeHeap", "_log2_segment_size"));
    int64_t used_at = hotspot_offset("HeapBlock::Header", "_used");
    usage->limit += (uint64_t)(pointer_field(space, "VirtualSpace", "_high_boundary") - start);
    for (size_t at = 0, size = 0; at < committed; at += size) {
        size = (size_t)(*(const volatile uint32_t *)(start + at)) << shift;
        if (!size || size > committed - at)
            break;
        usage->used += start[at + (size_t)used_at] ? size : 0;
    }
}

struct pool_usage pools_code_cache(void) {
    static const char *const needed[][2] = {
        {"CodeHeap", "_memory"},        {"CodeHeap", "_log2_segment_size"}, {"VirtualSpace", "_low"},
        {"VirtualSpace", "_high"},      {"VirtualSpace", "_high_boundary"}, {"GrowableArray<int>", "_data"},
        {"HeapBlock::Header", "_used"},
    };
    struct pool_usage usage = {0};
    for (size_t i = 0; i < sizeof needed / sizeof needed[0]; i++)
        if (hotspot_offset(needed[i][0], needed[i][1]) < 0)
            return usage;
    const char *const *only = (const char *const *)hotspot_static("CodeCache", "_heap");
    const char *const *list = (const char *const *)hotspot_static("CodeCache", "_heaps");
    int64_t length_at = hotspot_offset(jvm.release < 14 ? "GenericGrowableArray" : "GrowableArrayBase", "_len");
    if (only)
        add_code_heap(*only, &usage);
    for (int i = 0; list && length_at >= 0 && i < *(const int *)(*list + length_at); i++)
        add_code_heap(((const char *const *)pointer_field(*list, "GrowableArray<int>", "_data"))[i], &usage);
    return usage;
}
