// JVMTI has an event for an OutOfMemoryError, but HotSpot prints a line on the program's standard output whenever it
// sends one. So this file watches for what comes before each kind of that error.
#include "agent/endings/low_memory.h"

#include "agent/base/context.h"
#include "agent/base/undo.h"
#include "agent/endings/rescuer.h"
#include "agent/jvm/gc_pauses.h"
#include "agent/jvm/heap_gauge.h"
#include "agent/jvm/hotspot.h"
#include "agent/jvm/imports.h"
#include "agent/jvm/perf_counters.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"

#include <pthread.h>
#include <spawn.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#define NEARLY_FULL 0.9
#define FIRST_GAP UNITS_SECOND
#define LONGEST_GAP (600 * UNITS_SECOND)

// ZGC and Shenandoah pause several times in a cycle, and a healthy heap may be full until the cycle ends.
#define CONCURRENT_PAUSES 8

static jvmtiEnv *environment;
static unsigned pauses_needed, full_pauses;
static _Atomic uint64_t next_report, gap;
static bool is_shenandoah;
static jobject soft_reference;
static _Atomic jlong referent_tag = 1; // a new one for each run, since an earlier run's referent is garbage

// A program can live with a full heap for days, so the gap between reports doubles for as long as the trouble lasts.
static void report_if_due(void) {
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    uint64_t due = next_report;
    if (now < due)
        return;
    uint64_t longer = !due || now - due > LONGEST_GAP ? FIRST_GAP : 2 * gap;
    longer = longer < LONGEST_GAP ? longer : LONGEST_GAP;
    if (atomic_compare_exchange_strong(&next_report, &due, now + longer)) {
        gap = longer;
        rescuer_ask(DUMP_ON_LOW_MEMORY);
    }
}

static void on_pause_end(uint64_t start_ns, uint64_t end_ns) {
    (void)start_ns;
    (void)end_ns;
    full_pauses = heap_gauge_share() >= NEARLY_FULL ? full_pauses + 1 : 0;
    if (full_pauses >= pauses_needed)
        report_if_due();
}

// Shenandoah clears every soft reference in a collection that somebody has asked for, too.
static bool was_asked_for(const char *cause_counter) {
    const char *cause = perf_counters_find_text(cause_counter);
    return cause && (strstr(cause, "System.gc") || strstr(cause, "Diagnostic") || strstr(cause, "Jvmti"));
}

static void JNICALL on_object_freed(jvmtiEnv *jvmti, jlong tag) {
    (void)jvmti;
    if (tag == referent_tag && !(is_shenandoah && (was_asked_for("sun.gc.cause") || was_asked_for("sun.gc.lastCause"))))
        report_if_due();
}

static int create_thread_or_report(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                                   void *argument) {
    int error = pthread_create(thread, attributes, run, argument);
    if (error)
        report_if_due();
    return error;
}

// The JVM starts a program only to run a command such as -XX:OnOutOfMemoryError='kill -9 %p'.
static int spawn_after_report(pid_t *child, const char *path, const posix_spawn_file_actions_t *actions,
                              const posix_spawnattr_t *attributes, char *const arguments[], char *const variables[]) {
    rescuer_ask_and_wait(DUMP_ON_LOW_MEMORY);
    return posix_spawn(child, path, actions, attributes, arguments, variables);
}

// Older JDKs get here by vfork, whose child still shares the rescuer's memory.
static int execute_after_report(const char *path, char *const arguments[], char *const variables[]) {
    rescuer_ask_and_wait(DUMP_ON_LOW_MEMORY);
    return execve(path, arguments, variables);
}

static bool enable(jvmtiEvent event, jvmtiCapabilities needed) {
    return (*environment)->AddCapabilities(environment, &needed) == JVMTI_ERROR_NONE &&
           jvm_switch_event(environment, event, true);
}

// The JVM clears every soft reference before it gives up on the heap or on metaspace. Otherwise it clears only those
// that have long been unused, and this one was last used in the far future.
static void plant_soft_reference(JNIEnv *jni) {
    jclass type = hotspot_find_class(jni, "java/lang/ref/SoftReference", NULL);
    jmethodID constructor = type ? (*jni)->GetMethodID(jni, type, "<init>", "(Ljava/lang/Object;)V") : NULL;
    jfieldID last_use = constructor ? (*jni)->GetFieldID(jni, type, "timestamp", "J") : NULL;
    jobject referent = last_use ? (*jni)->NewByteArray(jni, 0) : NULL;
    jobject reference = referent ? (*jni)->NewObject(jni, type, constructor, referent) : NULL;
    if (!jvm_threw(jni) && reference) {
        (*jni)->SetLongField(jni, reference, last_use, INT64_MAX / 2);
        soft_reference = (*jni)->NewGlobalRef(jni, reference);
        if (soft_reference)
            (*environment)->SetTag(environment, referent, referent_tag);
    }
    (*jni)->DeleteLocalRef(jni, reference);
    (*jni)->DeleteLocalRef(jni, referent);
    (*jni)->DeleteLocalRef(jni, type);
}

static bool stop_watching(void *unused) {
    (void)unused;
    referent_tag++;
    gc_pauses_unlisten(on_pause_end);
    jvm_switch_event(environment, JVMTI_EVENT_OBJECT_FREE, false);
    JNIEnv *jni = jvm_jni();
    if (soft_reference)
        (*jni)->DeleteGlobalRef(jni, soft_reference);
    soft_reference = NULL;
    return true;
}

static void watch_collections(void) {
    static struct undo_entry entry = {.name = "the watch on collections", .undo = stop_watching};
    jvmtiEventCallbacks callbacks = {.ObjectFree = on_object_freed};
    if (!environment && !(environment = jvm_new_environment(NULL, &callbacks)))
        return;
    undo_add(&entry);
    is_shenandoah = hotspot_is_on("UseShenandoahGC");
    pauses_needed = hotspot_is_on("UseZGC") || is_shenandoah ? CONCURRENT_PAUSES : 1;
    if (heap_gauge_open())
        gc_pauses_listen(on_pause_end);
    if (enable(JVMTI_EVENT_OBJECT_FREE,
               (jvmtiCapabilities){.can_tag_objects = 1, .can_generate_object_free_events = 1}))
        plant_soft_reference(jvm_jni());
}

void low_memory_watch(void) {
    next_report = 0;
    watch_collections();
    imports_redirect("pthread_create", (void (*)(void))create_thread_or_report);
    const char *const *command = (const char *const *)hotspot_flag("OnOutOfMemoryError", false);
    if (command && *command && **command) {
        imports_redirect("posix_spawn", (void (*)(void))spawn_after_report);
        imports_redirect("execve", (void (*)(void))execute_after_report);
    }
}
