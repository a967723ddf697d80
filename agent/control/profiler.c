// A JVM that starts with the agent gets fields in Thread and has each class rewritten once, as it loads. A JVM that is
// already running gets the thread directory instead, and has its classes retransformed.
#include "agent/control/profiler.h"

#include "agent/attach/stalls.h"
#include "agent/attach/visit.h"
#include "agent/base/context.h"
#include "agent/base/log.h"
#include "agent/base/undo.h"
#include "agent/collectors/allocations/activation.h"
#include "agent/collectors/allocations/natives.h"
#include "agent/collectors/allocations/threads.h"
#include "agent/collectors/collectors.h"
#include "agent/instrument/fusion.h"
#include "agent/instrument/hook.h"
#include "agent/instrument/hot_entries.h"
#include "agent/instrument/records.h"
#include "agent/instrument/uncounted.h"
#include "agent/jvm/archives.h"
#include "agent/jvm/hotspot.h"
#include "agent/jvm/jit_limits.h"
#include "agent/jvm/jit_positions.h"
#include "agent/jvm/jvm_bytes.h"
#include "runtime/counting/hot.h"
#include "runtime/formats/attach_words.h"

#define COARSE_POSITIONS                                                                                             \
    "Code that was compiled before the attach has coarser positions, so its CPU time can show on a nearby line, or " \
    "in the method that it was inlined into."

static _Atomic bool active; // probes count, from the first run on

static struct run {
    const struct options *options;
    struct profiler_events events;
    jvmtiEnv *hook; // the environment whose load hook is on, in a run that does not retransform
    bool retransforms, attached;
    struct attach_times attach_times;
    _Atomic bool counting;
} run;

// Hooks run in the order in which their environments were made, and a new one runs after those of the other agents on
// the command line. So a coverage agent sees the class that it expects, and what it adds is counted.
// One that cannot retransform spares the JVM from keeping every class's original bytes.
static void move_hook_last(void) {
    jvmtiEnv *last = jvm_new_environment(NULL, &(jvmtiEventCallbacks){.ClassFileLoadHook = hook_class_file_load});
    if (last && jvm_switch_event(last, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, true)) {
        jvm_switch_event(run.hook, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, false);
        run.hook = last;
    }
}

static void follow_threads(void) {
    jvm_switch_event(jvm.jvmti, JVMTI_EVENT_THREAD_START, true);
    jvm_switch_event(jvm.jvmti, JVMTI_EVENT_THREAD_END, true);
}

// Under -allocations the hook changes nothing. It only learns the application's packages and the classes' source maps.
static void watch_classes(JNIEnv *jni) {
    static jvmtiEnv *watcher;
    follow_threads();
    hook_survey(jni, run.options, run.attached);
    if (!watcher)
        watcher = jvm_new_environment(NULL, &(jvmtiEventCallbacks){.ClassFileLoadHook = hook_class_file_load});
    if (watcher && jvm_switch_event(watcher, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, true))
        run.hook = watcher;
}

static const char *insert_probes(JNIEnv *jni) {
    const struct options *options = run.options;
    const char *failure = run.retransforms ? visit_check(jni, options) : NULL;
    if (failure)
        return failure;
    if (!probe_classes.tally && (jvm.thread_fields || !probe_classes_define(jni, &probe_classes)))
        return "cannot define java.lang.JTally: another copy of jtally may have been loaded into this JVM";
    if (!active && !activation_run(jni, &probe_classes, options))
        return "this JDK's classes are not as jtally expects, or its heap is full";
    active = true;
    (*jvm.jvmti)->AddCapabilities(jvm.jvmti, &(jvmtiCapabilities){.can_get_line_numbers = 1});
    follow_threads();
    threads_give_tables(jni);
    hook_survey(jni, options, run.retransforms);
    if (!run.retransforms)
        move_hook_last();
    if (options->histogram.count || *options->histogram_file)
        hot_withdraw_arrays(hot_entries_publish, jni);
    if (options->inline_limits)
        jit_limits_raise();
    natives_wrap(jni, options);
    if (run.retransforms && (failure = visit_begin(jni, options, run.attached)))
        return failure;
    fusion_prepare(jni, options, probe_classes.chains);
    return NULL;
}

// With no allocations to count, a causal run changes only the class of its progress point.
static const char *insert_progress_probe(JNIEnv *jni) {
    const char *failure = visit_check(jni, run.options);
    if (failure)
        return failure;
    follow_threads();
    hook_survey(jni, run.options, run.attached);
    return visit_begin(jni, run.options, run.attached);
}

static const char *start_counting(JNIEnv *jni) {
    const struct options *options = run.options;
    if (options->cpu_ns || *options->causal)
        jit_positions_record_all();
    const char *failure = NULL;
    if (!collectors_define_probes(jni, options))
        failure =
            "cannot define the classes that probes call: another copy of jtally may have been loaded into this JVM";
    else if (options->allocations)
        failure = insert_probes(jni);
    else if (*options->causal)
        failure = insert_progress_probe(jni);
    else
        watch_classes(jni);
    if (!failure)
        failure = collectors_start(jni, options);
    if (run.attached)
        run.attach_times = stalls_end();
    if (failure)
        return failure;
    run.counting = true;
    run.events.started(jni);
    return NULL;
}

static void log_what_stays(const char *name) {
    log_line("Left in place: %s", name);
}

enum profiler_remains profiler_stop(JNIEnv *jni) {
    run.counting = false;
    collectors_stop(jni);
    if (run.hook)
        jvm_switch_event(run.hook, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, false);
    enum retransform_outcome restored = visit_end(jni, run.options);
    bool changed_classes = run.options->allocations || *run.options->causal;
    if (changed_classes && !jvm.thread_fields && restored != RETRANSFORM_CUT_SHORT)
        jit_limits_note_probes_gone();
    run.hook = NULL;
    natives_unwrap();
    unsigned taken = active ? threads_take_back_tables(jni) : 0;
    if (taken && run.options->verbose)
        log_line("Took back the tables of %u threads that ended while jtally attached", taken);
    context_end();
    collectors_release();
    undo_all(run.options->verbose ? log_what_stays : NULL);
    if (jvm.thread_fields)
        return PROFILER_ALL_PROBES;
    if (!changed_classes)
        return PROFILER_NO_CHANGES;
    if (restored == RETRANSFORM_CUT_SHORT)
        return PROFILER_NO_ROOM;
    return restored == RETRANSFORM_ALL ? PROFILER_NO_PROBES : PROFILER_SOME_PROBES;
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
        log_refusal("Not profiling: %s", failure);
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
    collectors_thread_started(jni, thread, active);
}

static void JNICALL on_thread_end(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    (void)jvmti;
    collectors_thread_ending(jni, thread, active, jvm_bytes_thread_ending(jni, thread));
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
    jvm.jvmti = jvm_new_environment(NULL, &(jvmtiEventCallbacks){.VMStart = on_vm_start,
                                                                 .VMInit = on_vm_init,
                                                                 .VMDeath = on_vm_death,
                                                                 .ThreadStart = on_thread_start,
                                                                 .ThreadEnd = on_thread_end,
                                                                 .ClassFileLoadHook = hook_class_file_load});
    if (!jvm.jvmti || !jvm_switch_event(jvm.jvmti, JVMTI_EVENT_VM_DEATH, true))
        return "this JVM offers no JVMTI";
    jvm.release = release_of(jvm.jvmti);
    return NULL;
}

static void begin(const struct options *options, const struct profiler_events *events, bool attached) {
    run.options = options;
    run.events = *events;
    run.attached = jvm.attached = attached;
    run.retransforms = attached || !jvm.thread_fields;
    hook_reset(options);
    uncounted_reset();
    records_forget_methods();
    context_begin(options);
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
           jvm_switch_event(jvm.jvmti, JVMTI_EVENT_VM_START, true) &&
           jvm_switch_event(jvm.jvmti, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, true);
}

const char *profiler_load(JavaVM *vm, const struct options *options, const struct profiler_events *events) {
    const char *failure = connect_to(vm);
    if (failure || ((options->allocations || *options->causal) && (failure = visit_check_archives())))
        return failure;
    if (options->allocations) {
        archives_waive_on_jdk_8();
        jvm.thread_fields = !archives_must_stay_shared() && hook_from_the_start();
    }
    run.hook = jvm.thread_fields ? jvm.jvmti : NULL;
    begin(options, events, false);
    return jvm_switch_event(jvm.jvmti, JVMTI_EVENT_VM_INIT, true) ? NULL : "this JVM offers no JVMTI";
}

const char *profiler_attach(JavaVM *vm, const struct options *options, const struct profiler_events *events) {
    JNIEnv *jni = NULL;
    const char *failure = connect_to(vm);
    if (failure || (*vm)->GetEnv(vm, (void **)&jni, JNI_VERSION_1_8) != JNI_OK)
        return failure ? failure : "not called on a JVM thread";
    stalls_begin();
    begin(options, events, true);
    failure = start_counting(jni);
    if (failure)
        profiler_stop(jni);
    return failure;
}

void profiler_describe_attach(FILE *out) {
    fprintf(out, "Attached %s.\n", attach_words(run.attach_times.whole_ms, run.attach_times.longest_pause_ms).text);
}

// To insert probes has the JVM compile everything again. To discard its code only for better positions would slow the
// program down for longer than many recordings last.
static bool has_coarse_positions(void) {
    return run.attached && run.options->cpu_ns && !run.options->allocations && !jit_positions_were_always_recorded();
}

struct snapshot *profiler_snapshot(void) {
    struct snapshot *snapshot = snapshot_new();
    if (!snapshot)
        return NULL;
    snapshot->facts.attached = run.attached;
    snapshot->facts.attach_ms = run.attach_times.whole_ms;
    snapshot->facts.attach_pause_ms = run.attach_times.longest_pause_ms;
    if (collectors_snapshot(run.options, snapshot) &&
        (!has_coarse_positions() || snapshot_add_note(snapshot, COARSE_POSITIONS)))
        return snapshot;
    snapshot_free(snapshot);
    return NULL;
}

bool profiler_add_methods(struct snapshot *snapshot) {
    return *run.options->data || records_list_methods(run.options, snapshot);
}
