#include "agent/probes/insertion.h"

#include "agent/attach/late_hook.h"
#include "agent/attach/loading.h"
#include "agent/attach/retransform.h"
#include "agent/attach/room.h"
#include "agent/attach/swaps.h"
#include "agent/base/context.h"
#include "agent/base/log.h"
#include "agent/instrument/hook.h"
#include "agent/instrument/probe_classes.h"
#include "agent/instrument/records.h"
#include "agent/instrument/uncounted.h"
#include "agent/jvm/archives.h"
#include "agent/jvm/hotspot.h"
#include "agent/jvm/jit_limits.h"
#include "agent/jvm/klass.h"
#include "agent/origin/app.h"

#define NO_ALLOCATIONS "No allocations were counted (-allocations). CPU time is in the JSON profile (data=FILE)."

struct insertion_way {
    bool retransforms;    // the classes that are loaded already, and again at the stop
    bool defines_classes; // java.lang.JTally and its superclasses
};

static const struct options *options;
static const struct insertion_way *way;
static jvmtiEnv *hooked;  // the environment whose load hook is on, or NULL
static bool must_restore; // the late hook has inserted probes
static bool cut_short;    // for lack of memory, and to remove them would need as much again

// Hooks run in the order in which their environments were made, and a new one runs after those of the other agents on
// the command line. So a coverage agent sees the class that it expects, and what it adds is counted.
// One that cannot retransform spares the JVM from keeping every class's original bytes.
static void hook_last(void) {
    static jvmtiEnv *last;
    if (!last)
        last = jvm_new_environment(NULL, &(jvmtiEventCallbacks){.ClassFileLoadHook = hook_class_file_load});
    if (!last || !jvm_switch_event(last, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, true))
        return;
    if (hooked)
        jvm_switch_event(hooked, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, false);
    hooked = last;
}

static const struct insertion_way at_load = {.defines_classes = true};
static const struct insertion_way by_retransformation = {.retransforms = true, .defines_classes = true};
static const struct insertion_way progress_point_only = {.retransforms = true};
// Its hook changes nothing. It only learns the application's packages and the classes' source maps.
static const struct insertion_way no_probes = {0};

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

static bool check_archives(struct problem *problem) {
    const char *flag = archives_writing_flag();
    return !flag ||
           problem_set(problem,
                       "it writes a class data archive or an AOT cache (%s), and HotSpot can crash while it does so if "
                       "an agent has changed the JDK's classes. Profile a run that only uses the archive",
                       flag);
}

static bool can_retransform(JNIEnv *jni, struct problem *problem) {
    return check_archives(problem) &&
           (klass_open(jni) || problem_set(problem, "its classes are not laid out as jtally expects")) &&
           room_for_visit(jni, options, problem);
}

static bool retransform(JNIEnv *jni, struct problem *problem) {
    if (!late_hook_open(jni))
        return problem_set(problem, "this JVM cannot retransform classes");
    late_hook_set_probing(true);
    if (jvm.release == 8 && options->count == COUNT_OBJECTS && hotspot_is_on("UseSharedSpaces"))
        uncounted_add("<JDK classes loaded after attaching>", "JDK 8 hides those in its class data sharing archive");
    if (jvm.attached)
        loading_await(jni);
    struct problem shortage;
    must_restore = true;
    cut_short = retransform_add_probes(jni, options, &shortage) == RETRANSFORM_CUT_SHORT;
    return !cut_short ||
           problem_set(problem, "%s. jtally stopped at once, and the classes that it had changed keep idle probes",
                       shortage.text);
}

static enum retransform_outcome restore(JNIEnv *jni) {
    must_restore = false;
    late_hook_set_probing(false);
    if (cut_short)
        return RETRANSFORM_CUT_SHORT;
    bool all_loaded = loading_await(jni);
    struct problem shortage;
    enum retransform_outcome outcome = retransform_remove_probes(jni, options, &shortage);
    if (outcome == RETRANSFORM_CUT_SHORT)
        log_line("some classes keep their probes, because %s", shortage.text);
    return outcome == RETRANSFORM_ALL && !all_loaded ? RETRANSFORM_MOST : outcome;
}

bool insertion_load(enum probe_scope scope, struct problem *problem) {
    if (scope != PROBES_NONE && !check_archives(problem))
        return false;
    if (scope != PROBES_ALL_CLASSES)
        return true;
    archives_waive_on_jdk_8();
    if (!archives_must_stay_shared() && hook_from_the_start()) {
        hooked = jvm.jvmti;
        probe_traits = (struct probe_traits){.adds_fields = true, .permanent = true};
    }
    return true;
}

void insertion_vm_started(JNIEnv *jni) {
    if (hooked)
        probe_classes_define(jni);
}

void insertion_begin(const struct options *run_options, enum probe_scope scope) {
    options = run_options;
    if (scope == PROBES_ALL_CLASSES)
        way = hooked ? &at_load : &by_retransformation;
    else if (scope == PROBES_APPLICATION)
        way = &by_retransformation;
    else
        way = scope == PROBES_PROGRESS_POINT ? &progress_point_only : &no_probes;
    hook_reset(options);
    uncounted_reset();
    records_forget_methods();
}

bool insertion_open(JNIEnv *jni, struct problem *problem) {
    if (way->retransforms && !can_retransform(jni, problem))
        return false;
    return !way->defines_classes || probe_classes.tally || probe_classes_define(jni) ||
           problem_set(problem, "cannot define java.lang.JTally: " PROBE_CLASSES_TAKEN);
}

bool insertion_insert(JNIEnv *jni, struct problem *problem) {
    hook_scan_loaded_classes(jni, options, jvm.attached || way == &by_retransformation);
    if (way->retransforms)
        return retransform(jni, problem);
    hook_last();
    return true;
}

const char *insertion_remove(JNIEnv *jni) {
    static const char *const outcomes[] = {
        [RETRANSFORM_ALL] = "The original bytecode is restored.",
        [RETRANSFORM_MOST] = ("The original bytecode is restored, except in classes that the JVM would not "
                              "retransform, or was slow to load."),
        [RETRANSFORM_CUT_SHORT] = "The JVM has too little memory to restore every class, so some keep idle probes.",
    };
    if (hooked)
        jvm_switch_event(hooked, JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, false);
    hooked = NULL;
    enum retransform_outcome outcome = must_restore ? restore(jni) : RETRANSFORM_ALL;
    if (probe_traits.permanent)
        return "This JVM was started with -agentpath, so its classes keep their probes until it ends.";
    if (!way->retransforms)
        return "Sampling has ended. No class was changed.";
    if (outcome != RETRANSFORM_CUT_SHORT)
        jit_limits_note_probes_gone();
    return outcomes[outcome];
}

bool insertion_describe(struct snapshot *into) {
    into->facts.count = options->count;
    into->facts.no_allocations = !options->allocations;
    return (options->allocations || snapshot_add_note(into, NO_ALLOCATIONS)) &&
           (options_have_probes(options) || app_describe(options, into)) && swaps_describe(into);
}
