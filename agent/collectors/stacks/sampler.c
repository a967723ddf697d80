// Samples the stacks of allocations that reach the heap, with JVMTI's SampledObjectAlloc (JDK 11 and later), and judges
// from them which rows the JIT has removed. If the JVM gives no samples, the log and the reports say so.
// An attach that leaves code without probes takes samples unasked, and keeps only what they say about that code.
#include "agent/base/context.h"
#include "agent/base/log.h"
#include "agent/collectors/collector.h"
#include "agent/collectors/gaps/accounts.h"
#include "agent/collectors/stacks/recorder.h"
#include "agent/jvm/jvm_bytes.h"
#include "runtime/base/interned.h"
#include "runtime/base/spelling.h"
#include "runtime/sampling/verdicts.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

// JDK 8's headers have no names for these, so they go by their numbers in the JVMTI specification.
enum {
    SAMPLED_OBJECT_ALLOC = 86,
    CAN_SAMPLE_BIT = 43,
    SET_HEAP_SAMPLING_INTERVAL = 156,
    JVM_DEFAULT_INTERVAL = 512 << 10,
};

#define MISSED_INTERVALS 4

static jvmtiEnv *environment;
static _Atomic(struct recorder *) recorder;
static _Atomic bool wanted; // by the options; else samples only serve to place what is not counted
static _Atomic uint64_t most_missed_per_thread, unsampled_bytes;

static pthread_mutex_t logged_lock = PTHREAD_MUTEX_INITIALIZER;
static struct interned *logged;

static void JNICALL on_sample(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object, jclass type, jlong size) {
    (void)jvmti;
    (void)object;
    if (!context_enter())
        return;
    struct recorder *current = recorder;
    if (current)
        recorder_take(current, jni, thread, type, (uint64_t)size, wanted);
    context_leave();
}

static jvmtiCapabilities sampling_capability(void) {
    jvmtiCapabilities capabilities = {0};
    uint64_t bits = 1ULL << CAN_SAMPLE_BIT;
    memcpy(&capabilities, &bits, sizeof bits);
    return capabilities;
}

static bool switch_sampling(bool on, jint interval) {
    jvmtiError (*set_interval)(jvmtiEnv *, jint) = NULL;
    memcpy((void *)&set_interval, (const char *)*environment + (SET_HEAP_SAMPLING_INTERVAL - 1) * sizeof set_interval,
           sizeof set_interval);
    return set_interval(environment, interval) == JVMTI_ERROR_NONE &&
           (*environment)
                   ->SetEventNotificationMode(environment, on ? JVMTI_ENABLE : JVMTI_DISABLE,
                                              (jvmtiEvent)SAMPLED_OBJECT_ALLOC, NULL) == JVMTI_ERROR_NONE;
}

static bool open_environment(void) {
    void (*callbacks[SAMPLED_OBJECT_ALLOC - JVMTI_MIN_EVENT_TYPE_VAL + 1])(void) = {
        [SAMPLED_OBJECT_ALLOC - JVMTI_MIN_EVENT_TYPE_VAL] = (void (*)(void))on_sample};
    if (!environment && (*jvm.vm)->GetEnv(jvm.vm, (void **)&environment, JVMTI_VERSION_1_2) != JNI_OK)
        return false;
    return (*environment)->SetEventCallbacks(environment, (const void *)callbacks, sizeof callbacks) ==
           JVMTI_ERROR_NONE;
}

// HotSpot seeds its sampler with the address of each new thread, and reuses those addresses. Threads that follow one
// another and do the same work are then all sampled at the same points, and a site that lies between two is never seen,
// however many threads run it. That cannot hide a site to which each thread gives more than a few intervals.
static void on_thread_ending(JNIEnv *jni, jobject object, const struct java_thread *thread) {
    (void)jni;
    (void)object;
    uint64_t bytes = jvm_bytes_of(thread), most = most_missed_per_thread;
    unsampled_bytes += bytes < most ? bytes : most;
}

static const struct thread_listener listener = {.ending = on_thread_ending};

static bool start_sampling(JNIEnv *jni, const struct options *options, struct problem *problem) {
    uint64_t interval = options->stacks_bytes ? options->stacks_bytes : JVM_DEFAULT_INTERVAL;
    jvmtiCapabilities capability = sampling_capability();
    if (jvm.release < 11)
        return problem_set(problem, "they need JDK 11 or later");
    if (!open_environment() || (*environment)->AddCapabilities(environment, &capability) != JVMTI_ERROR_NONE)
        return problem_set(problem, "another agent holds the JVM's allocation sampler");
    most_missed_per_thread = MISSED_INTERVALS * interval;
    unsampled_bytes = 0;
    recorder = recorder_new(jni, options, interval, STACK_STORE_ROOM);
    if (recorder && switch_sampling(true, (jint)interval)) {
        accounts_expect_samples(interval);
        java_threads_listen(jni, &listener);
        return true;
    }
    recorder_free(atomic_exchange(&recorder, NULL));
    (*environment)->RelinquishCapabilities(environment, &capability);
    return problem_set(problem, "the sampler did not start");
}

static bool start(JNIEnv *jni, const struct options *options, struct problem *problem) {
    wanted = options->stacks_bytes || options->check_eliminate_allocation || options->verbose_eliminate_allocation;
    if (!wanted && !accounts_expect_gaps())
        return true;
    return start_sampling(jni, options, problem) || !wanted;
}

static void stop(JNIEnv *jni) {
    (void)jni;
    java_threads_unlisten(&listener);
    if (recorder) {
        jvmtiCapabilities capability = sampling_capability();
        switch_sampling(false, JVM_DEFAULT_INTERVAL);
        (*environment)->RelinquishCapabilities(environment, &capability);
    }
    struct recorder *ended = atomic_exchange(&recorder, NULL);
    if (!context_is_in_use())
        recorder_free(ended);
    interned_free(&logged);
}

static void write_place(FILE *out, const char *before, struct place place) {
    fputs(before, out);
    spell_name(out, place.method, "");
    if (place.line)
        fprintf(out, ":%u", place.line);
}

static void log_once(const struct row *row) {
    char *subject = NULL;
    size_t size = 0;
    FILE *out = open_memstream(&subject, &size);
    if (!out)
        return;
    spell_name(out, row->key.type, "");
    write_place(out, " in ", row->key.site);
    if (row->key.caller.method)
        write_place(out, " called from ", row->key.caller);
    if (fclose(out) == 0 && !interned_find(logged, subject) && interned_add(&logged, subject))
        log_line("HotSpot eliminated allocation of %s (confidence 99.%d%%)", subject,
                 row->confidence < 0.999 ? (int)(1000 * row->confidence) % 10 : 9);
    free(subject);
}

static void log_removed(const struct snapshot *snapshot) {
    pthread_mutex_lock(&logged_lock);
    for (const struct row *row = snapshot->rows; row; row = row->hh.next)
        if (row->verdict == JIT_REMOVED)
            log_once(row);
    pthread_mutex_unlock(&logged_lock);
}

static bool describe(const struct options *options, struct snapshot *into) {
    if (!wanted)
        return true;
    if (!recorder_copy(recorder, into) || !verdicts_judge(into, unsampled_bytes))
        return false;
    if (options->verbose_eliminate_allocation)
        log_removed(into);
    return snapshot_add_note(into, VERDICTS_MEANING);
}

const struct collector stacks_collector = {
    .needs_counts = true,
    .failure_note = "There are no sampled stacks and no marks for eliminated allocations",
    .start = start,
    .stop = stop,
    .snapshot = describe,
};
