#include "agent/control/profiler.h"

#include "agent/attach/stalls.h"
#include "agent/base/context.h"
#include "agent/base/log.h"
#include "agent/base/undo.h"
#include "agent/collectors/collectors.h"
#include "agent/instrument/hook.h"
#include "agent/instrument/records.h"
#include "agent/jvm/hotspot.h"
#include "agent/jvm/java_threads.h"
#include "agent/jvm/jvm_bytes.h"
#include "agent/probes/insertion.h"
#include "runtime/formats/attach_words.h"

static struct run {
    const struct options *options;
    struct profiler_events events;
    struct attach_times attach_times;
    _Atomic bool counting;
} run;

static bool start_counting(JNIEnv *jni, struct problem *problem) {
    bool started = insertion_open(jni, problem) &&
                   (java_threads_open(jni) || problem_set(problem, "jtally cannot find this JVM's threads")) &&
                   collectors_link(jni, run.options, problem) && insertion_insert(jni, problem) &&
                   collectors_start(jni, run.options, problem);
    if (jvm.attached)
        run.attach_times = stalls_end();
    run.counting = started;
    if (started)
        run.events.started(jni);
    return started;
}

static void log_what_stays(const char *name) {
    log_line("Left in place: %s", name);
}

const char *profiler_stop(JNIEnv *jni) {
    run.counting = false;
    context_end();
    collectors_stop(jni);
    const char *outcome = insertion_remove(jni);
    undo_all(run.options->verbose ? log_what_stays : NULL);
    return outcome;
}

static void JNICALL on_vm_start(jvmtiEnv *jvmti, JNIEnv *jni) {
    (void)jvmti;
    insertion_vm_started(jni);
}

static void JNICALL on_vm_init(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread) {
    (void)jvmti;
    (void)thread;
    struct problem problem;
    if (!start_counting(jni, &problem)) {
        log_refusal("Not profiling: %s", problem.text);
        profiler_stop(jni);
    }
}

static void JNICALL on_vm_death(jvmtiEnv *jvmti, JNIEnv *jni) {
    (void)jvmti;
    if (run.counting)
        run.events.exiting(jni);
    jvm_bytes_freeze();
}

static int release_of(jvmtiEnv *jvmti) {
    jint version = 0;
    (*jvmti)->GetVersionNumber(jvmti, &version);
    int major = (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR;
    // JVMTI's version has been the JDK's since 13, and before that it moved at 9 and 11.
    return major < 9 ? 8 : major;
}

static bool connect_to(JavaVM *vm, struct problem *problem) {
    if (jvm.jvmti)
        return true;
    if (!hotspot_open(vm))
        return problem_set(problem, "jtally needs a HotSpot JVM");
    jvm.vm = vm;
    // On JDK 8, to ask for any capability this early is to turn class data sharing off.
    jvm.jvmti = jvm_new_environment(NULL, &(jvmtiEventCallbacks){.VMStart = on_vm_start,
                                                                 .VMInit = on_vm_init,
                                                                 .VMDeath = on_vm_death,
                                                                 .ClassFileLoadHook = hook_class_file_load});
    if (!jvm.jvmti || !jvm_switch_event(jvm.jvmti, JVMTI_EVENT_VM_DEATH, true))
        return problem_set(problem, "this JVM offers no JVMTI");
    jvm.release = release_of(jvm.jvmti);
    return true;
}

static void begin(const struct options *options, const struct profiler_events *events, bool attached) {
    run.options = options;
    run.events = *events;
    jvm.attached = attached;
    insertion_begin(options, collectors_probe_scope(options));
    context_begin(options);
}

bool profiler_load(JavaVM *vm, const struct options *options, const struct profiler_events *events,
                   struct problem *problem) {
    if (!connect_to(vm, problem) || !insertion_load(collectors_probe_scope(options), problem))
        return false;
    if (options->count != COUNT_OBJECTS)
        jvm_bytes_prevent_overstating();
    begin(options, events, false);
    return jvm_switch_event(jvm.jvmti, JVMTI_EVENT_VM_INIT, true) || problem_set(problem, "this JVM offers no JVMTI");
}

bool profiler_attach(JavaVM *vm, const struct options *options, const struct profiler_events *events,
                     struct problem *problem) {
    if (!connect_to(vm, problem))
        return false;
    JNIEnv *jni = jvm_jni();
    stalls_begin();
    begin(options, events, true);
    if (start_counting(jni, problem))
        return true;
    profiler_stop(jni);
    return false;
}

void profiler_describe_attach(FILE *out) {
    fprintf(out, "Attached %s.\n", attach_words(run.attach_times.whole_ms, run.attach_times.longest_pause_ms).text);
}

struct snapshot *profiler_snapshot(enum dump_reason reason) {
    struct snapshot *snapshot = snapshot_new();
    if (!snapshot)
        return NULL;
    snapshot->facts.reason = dump_reason_name(reason);
    snapshot->facts.attached = jvm.attached;
    snapshot->facts.attach_ms = run.attach_times.whole_ms;
    snapshot->facts.attach_pause_ms = run.attach_times.longest_pause_ms;
    if (insertion_describe(snapshot) && collectors_snapshot(run.options, snapshot))
        return snapshot;
    snapshot_free(snapshot);
    return NULL;
}

bool profiler_add_methods(struct snapshot *snapshot) {
    return *run.options->data || records_list_methods(run.options, snapshot);
}
