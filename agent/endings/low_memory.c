#include "agent/endings/low_memory.h"

#include "agent/base/context.h"
#include "agent/endings/rescuer.h"
#include "agent/jvm/heap_gauge.h"
#include "agent/jvm/hotspot.h"
#include "agent/jvm/imports.h"
#include "runtime/base/clock.h"
#include "runtime/base/units.h"

#include <spawn.h>
#include <stdatomic.h>
#include <unistd.h>

#define NEARLY_FULL 0.9
#define FIRST_GAP UNITS_SECOND
#define LONGEST_GAP (600 * UNITS_SECOND)

// ZGC and Shenandoah pause several times in a cycle, and a healthy heap may be full until the cycle ends.
#define CONCURRENT_PAUSES 8

static jvmtiEnv *environment;
static unsigned pauses_needed, full_pauses;
static _Atomic uint64_t next_report, gap;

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

static void JNICALL on_pause_end(jvmtiEnv *jvmti) {
    (void)jvmti;
    full_pauses = heap_gauge_share() >= NEARLY_FULL ? full_pauses + 1 : 0;
    if (full_pauses >= pauses_needed)
        report_if_due();
}

static void JNICALL on_out_of_memory(jvmtiEnv *jvmti, JNIEnv *jni, jint flags, const void *reserved, const char *what) {
    (void)jvmti;
    (void)jni;
    (void)flags;
    (void)reserved;
    (void)what;
    report_if_due();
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

static bool is_set(const char *flag) {
    const bool *value = hotspot_flag(flag, false);
    return value && *value;
}

static void enable(jvmtiEvent event, jvmtiCapabilities needed) {
    if ((*environment)->AddCapabilities(environment, &needed) == JVMTI_ERROR_NONE)
        (*environment)->SetEventNotificationMode(environment, JVMTI_ENABLE, event, NULL);
}

void low_memory_watch(void) {
    next_report = 0;
    if (environment || (*jvm.vm)->GetEnv(jvm.vm, (void **)&environment, JVMTI_VERSION_1_2) != JNI_OK)
        return;
    jvmtiEventCallbacks callbacks = {.GarbageCollectionFinish = on_pause_end, .ResourceExhausted = on_out_of_memory};
    (*environment)->SetEventCallbacks(environment, &callbacks, sizeof callbacks);
    enable(JVMTI_EVENT_RESOURCE_EXHAUSTED, (jvmtiCapabilities){.can_generate_resource_exhaustion_heap_events = 1,
                                                               .can_generate_resource_exhaustion_threads_events = 1});
    pauses_needed = is_set("UseZGC") || is_set("UseShenandoahGC") ? CONCURRENT_PAUSES : 1;
    if (heap_gauge_open())
        enable(JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, (jvmtiCapabilities){.can_generate_garbage_collection_events = 1});
    const char *const *command = (const char *const *)hotspot_flag("OnOutOfMemoryError", false);
    if (command && *command && **command) {
        imports_redirect("posix_spawn", (void (*)(void))spawn_after_report);
        imports_redirect("execve", (void (*)(void))execute_after_report);
    }
}
