// A JVM that starts with the agent gets fields in Thread and has each class rewritten once, as it loads. A JVM that is
// already running gets the thread directory instead, and has its classes retransformed.
#include "agent/control/profiler.h"

#include "agent/base/context.h"
#include "agent/base/log.h"
#include "agent/collectors/allocations/activation.h"
#include "agent/collectors/allocations/natives.h"
#include "agent/collectors/allocations/threads.h"
#include "agent/control/collectors.h"
#include "agent/instrument/fusion.h"
#include "agent/instrument/hook.h"
#include "agent/instrument/hot_entries.h"
#include "agent/instrument/loading.h"
#include "agent/instrument/retransform.h"
#include "agent/instrument/uncounted.h"
#include "agent/jvm/hotspot.h"
#include "agent/jvm/jit_limits.h"
#include "agent/jvm/jvm_bytes.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"
#include "runtime/counting/hot.h"

static _Atomic bool active; // probes count, from the first run on

static struct run {
    const struct options *options;
    struct profiler_events events;
    jvmtiEnv *hook; // the environment whose load hook is on
    bool retransforms, attached;
    _Atomic bool counting;
    uint64_t retransform_ms;
} run;

static jvmtiEnv *new_environment(const jvmtiCapabilities *capabilities, const jvmtiEventCallbacks *callbacks) {
    jvmtiEnv *jvmti = NULL;
    if ((*jvm.vm)->GetEnv(jvm.vm, (void **)&jvmti, JVMTI_VERSION_1_2) != JNI_OK)
        return NULL;
    if ((!capabilities || (*jvmti)->AddCapabilities(jvmti, capabilities) == JVMTI_ERROR_NONE) &&
        (*jvmti)->SetEventCallbacks(jvmti, callbacks, sizeof *callbacks) == JVMTI_ERROR_NONE)
        return jvmti;
    (*jvmti)->DisposeEnvironment(jvmti);
    return NULL;
}

static bool switch_event(jvmtiEnv *jvmti, jvmtiEvent event, bool on) {
    return (*jvmti)->SetEventNotificationMode(jvmti, on ? JVMTI_ENABLE : JVMTI_DISABLE, event, NULL) ==
           JVMTI_ERROR_NONE;
}

// Hooks run in the order in which their environments were made, and a new one runs after those of the other agents on
// the command line. So a coverage agent sees the class that it expects, and what it adds is counted.
// One that cannot retransform spares the JVM from keeping every class's original bytes.
static bool move_hook_last(bool retransforms) {
    static jvmtiEnv *environments[2];
    jvmtiEnv **hook = &environments[retransforms];
    if (!*hook)
        *hook = new_environment(&(jvmtiCapabilities){.can_retransform_classes = retransforms},
                                &(jvmtiEventCallbacks){.ClassFileLoadHook = hook_class_file_load});
    if (!*hook || !switch_event(*hook, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, true))
        return false;
    if (run.hook)
        switch_event(run.hook, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, false);
    run.hook = *hook;
    return true;
}

// JDK 8 offers no archived class to a hook.
static void list_archived_classes(void) {
    const bool *sharing = jvm.release == 8 ? hotspot_flag("UseSharedSpaces", false) : NULL;
    if (sharing && *sharing)
        uncounted_add("<JDK classes loaded after attaching>", "JDK 8 hides those in its class data sharing archive");
}

static const char *start_counting(JNIEnv *jni) {
    const struct options *options = run.options;
    if (!probe_classes.tally && (jvm.thread_fields || !probe_classes_define(jni, &probe_classes)))
        return "cannot define java.lang.JTally: another copy of jtally may have been loaded into this JVM";
    if (!active && !activation_run(jni, &probe_classes, options->timeline_ns))
        return "this JDK's classes are not as jtally expects, or its heap is full";
    active = true;
    (*jvm.jvmti)->AddCapabilities(jvm.jvmti, &(jvmtiCapabilities){.can_get_line_numbers = 1});
    switch_event(jvm.jvmti, JVMTI_EVENT_THREAD_START, true);
    switch_event(jvm.jvmti, JVMTI_EVENT_THREAD_END, true);
    threads_give_tables(jni);
    if (!move_hook_last(run.retransforms) && run.retransforms)
        return "this JVM cannot retransform classes";
    if (options->histogram.count || *options->histogram_file)
        hot_withdraw_arrays(hot_entries_publish, jni);
    if (options->inline_limits)
        jit_limits_raise();
    natives_wrap(jni, options);
    if (run.retransforms) {
        list_archived_classes();
        if (run.attached)
            loading_await(jni);
        uint64_t start = clock_ns(CLOCK_MONOTONIC);
        retransform_all(run.hook, jni, options);
        run.retransform_ms = (clock_ns(CLOCK_MONOTONIC) - start) / UNITS_MILLISECOND;
    }
    fusion_prepare(jni, options, probe_classes.chains);
    const char *failure = collectors_start(jni, options);
    if (failure)
        return failure;
    run.counting = true;
    run.events.started(jni);
    return NULL;
}

static void JNICALL hand_back_unchanged(jvmtiEnv *jvmti, JNIEnv *jni, jclass redefined, jobject loader,
                                        const char *name, jobject domain, jint size, const unsigned char *bytes,
                                        jint *new_size, unsigned char **new_bytes) {
    (void)jni;
    (void)loader;
    (void)name;
    (void)domain;
    if (redefined && (*jvmti)->Allocate(jvmti, size, new_bytes) == JVMTI_ERROR_NONE) {
        memcpy(*new_bytes, bytes, (size_t)size);
        *new_size = size;
    }
}

// Newer JDKs forget a class's original bytes when a retransformation changes nothing. The next one then starts from the
// merged constant pool, which can double each time until it overflows. A copy counts as a change.
static bool restore_classes(JNIEnv *jni) {
    jvmtiEnv *hook = run.hook;
    jvmtiEventCallbacks callbacks = {.ClassFileLoadHook = hand_back_unchanged};
    if ((*hook)->SetEventCallbacks(hook, &callbacks, sizeof callbacks) == JVMTI_ERROR_NONE)
        switch_event(hook, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, true);
    bool restored = loading_await(jni);
    restored &= retransform_all(hook, jni, run.options);
    switch_event(hook, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, false);
    callbacks.ClassFileLoadHook = hook_class_file_load;
    (*hook)->SetEventCallbacks(hook, &callbacks, sizeof callbacks);
    return restored;
}

enum profiler_remains profiler_stop(JNIEnv *jni) {
    bool restored = true;
    run.counting = false;
    collectors_stop(jni);
    if (run.hook)
        switch_event(run.hook, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, false);
    if (run.hook && run.retransforms) {
        restored = restore_classes(jni);
        jit_limits_restore();
    }
    run.hook = NULL;
    natives_unwrap();
    context_end();
    collectors_release();
    return jvm.thread_fields ? PROFILER_ALL_PROBES : restored ? PROFILER_NO_PROBES : PROFILER_SOME_PROBES;
}

static void JNICALL on_vm_start(jvmtiEnv *jvmti, JNIEnv *jni) {
    (void)jvmti;
    if (jvm.thread_fields)
        probe_classes_define(jni, &probe_classes);
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    (void)jvmti;
    (void)thread;
    const char *failure = start_counting(jni);
    if (failure) {
        log_line("Not profiling: %s", failure);
        profiler_stop(jni);
    }
}

static void JNICALL on_vm_death(jvmtiEnv *jvmti, JNIEnv *jni) {
    (void)jvmti;
    if (run.counting)
        run.events.exiting(jni);
}

static void JNICALL on_thread_start(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    (void)jvmti;
    jvm_bytes_thread_started(jni, thread);
    collectors_thread_started(jni, thread);
}

static void JNICALL on_thread_end(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    (void)jvmti;
    collectors_thread_ending(jni, thread, jvm_bytes_thread_ending(jni, thread));
}

static int release_of(jvmtiEnv *jvmti) {
    jint version = 0;
    (*jvmti)->GetVersionNumber(jvmti, &version);
    int major = (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR;
    // JVMTI's version has been the JDK's since 13, and before that it moved at 9 and 11.
    return major < 9 ? 8 : major;
}

static const char *connect_to(JavaVM *vm) {
    if (jvm.jvmti)
        return NULL;
    if (!hotspot_open(vm))
        return "jtally needs a HotSpot JVM";
    jvm.vm = vm;
    // On JDK 8, to ask for any capability this early is to turn class data sharing off.
    jvm.jvmti = new_environment(NULL, &(jvmtiEventCallbacks){.VMStart = on_vm_start,
                                                             .VMInit = on_vm_init,
                                                             .VMDeath = on_vm_death,
                                                             .ThreadStart = on_thread_start,
                                                             .ThreadEnd = on_thread_end,
                                                             .ClassFileLoadHook = hook_class_file_load});
    if (!jvm.jvmti || !switch_event(jvm.jvmti, JVMTI_EVENT_VM_DEATH, true))
        return "this JVM offers no JVMTI";
    jvm.release = release_of(jvm.jvmti);
    return NULL;
}

static void begin(const struct options *options, const struct profiler_events *events, bool attached) {
    run.options = options;
    run.events = *events;
    run.attached = attached;
    run.retransforms = attached || !jvm.thread_fields;
    hook_reset();
    uncounted_reset();
    context_begin(options);
}

// A hook that sees Thread turns class data sharing off, and a JVM that was told to insist on it would not start.
static bool insists_on_sharing(void) {
    const bool *required = hotspot_flag("RequireSharedSpaces", false); // a flag until JDK 18
    const char *share = hotspot_argument("-Xshare:");
    const char *cache = hotspot_argument("-XX:AOTMode=");
    return (required && *required) || (share && strcmp(share, "-Xshare:on") == 0) ||
           (cache && strcmp(cache, "-XX:AOTMode=on") == 0);
}

// There, sharing would leave classes uncounted.
static bool waive_sharing_on_jdk_8(void) {
    bool *required = jvm.release == 8 ? hotspot_flag("RequireSharedSpaces", false) : NULL;
    if (required)
        *required = false;
    return required != NULL;
}

static bool hook_from_the_start(void) {
    // JDK 8 does so anyway, and its headers have no names for these two bits.
    enum {
        EARLY_VM_START = 41,
        EARLY_CLASS_HOOK = 42
    };
    jvmtiCapabilities early = {.can_generate_all_class_hook_events = 1};
    uint64_t bits = 0;
    memcpy(&bits, &early, sizeof bits);
    bits |= jvm.release > 8 ? 1ULL << EARLY_VM_START | 1ULL << EARLY_CLASS_HOOK : 0;
    memcpy(&early, &bits, sizeof bits);
    return (*jvm.jvmti)->AddCapabilities(jvm.jvmti, &early) == JVMTI_ERROR_NONE &&
           switch_event(jvm.jvmti, JVMTI_EVENT_VM_START, true) &&
           switch_event(jvm.jvmti, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, true);
}

const char *profiler_load(JavaVM *vm, const struct options *options, const struct profiler_events *events) {
    const char *failure = connect_to(vm);
    if (failure)
        return failure;
    jvm.thread_fields = (waive_sharing_on_jdk_8() || !insists_on_sharing()) && hook_from_the_start();
    run.hook = jvm.thread_fields ? jvm.jvmti : NULL;
    begin(options, events, false);
    return switch_event(jvm.jvmti, JVMTI_EVENT_VM_INIT, true) ? NULL : "this JVM offers no JVMTI";
}

const char *profiler_attach(JavaVM *vm, const struct options *options, const struct profiler_events *events) {
    JNIEnv *jni = NULL;
    const char *failure = connect_to(vm);
    if (failure || (*vm)->GetEnv(vm, (void **)&jni, JNI_VERSION_1_8) != JNI_OK)
        return failure ? failure : "not called on a JVM thread";
    begin(options, events, true);
    failure = start_counting(jni);
    if (failure)
        profiler_stop(jni);
    return failure;
}

struct snapshot *profiler_snapshot(void) {
    struct snapshot *snapshot = snapshot_new();
    if (!snapshot)
        return NULL;
    snapshot->facts.attached = run.attached;
    snapshot->facts.attach_pause_ms = run.attached ? run.retransform_ms : 0;
    if (collectors_snapshot(run.options, snapshot))
        return snapshot;
    snapshot_free(snapshot);
    return NULL;
}
