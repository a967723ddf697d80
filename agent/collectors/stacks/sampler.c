// Samples the stacks of allocations that reach the heap, with JVMTI's SampledObjectAlloc (JDK 11 and later), and judges
// from them which rows the JIT has removed. If the JVM gives no samples, the log and the reports say so.
// Under count=lines and count=samples, they also divide the bytes among types and sites.
// An attach that leaves code without probes takes samples unasked, and keeps only what they say about that code.
#include "agent/base/context.h"
#include "agent/base/log.h"
#include "agent/collectors/collector.h"
#include "agent/collectors/gaps/accounts.h"
#include "agent/collectors/stacks/intervals.h"
#include "agent/collectors/stacks/recorder.h"
#include "agent/instrument/idiom_lines.h"
#include "agent/jvm/jvm_bytes.h"
#include "runtime/base/interned.h"
#include "runtime/base/spelling.h"
#include "runtime/sampling/division.h"
#include "runtime/sampling/sample_budget.h"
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
};

#define MISSED_INTERVALS 4

static jvmtiEnv *environment;
static _Atomic(struct recorder *) recorder;
static _Atomic bool wanted; // by the options; else samples only serve to place what is not counted
static _Atomic uint64_t unsampled_bytes;
static bool reads_jvm_bytes; // under count=samples, where no other collector does

static pthread_mutex_t logged_lock = PTHREAD_MUTEX_INITIALIZER;
static struct interned *logged;

static void JNICALL on_sample(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jobject object, jclass type, jlong size) {
    (void)jvmti;
    (void)object;
    if (!context_enter())
        return;
    struct recorder *current = recorder;
    if (current)
        recorder_take(current, jni, thread, type, (uint64_t)size, intervals_take_sample(), wanted);
    context_leave();
}

static jvmtiCapabilities sampling_capability(void) {
    jvmtiCapabilities capabilities = {0};
    uint64_t bits = 1ULL << CAN_SAMPLE_BIT;
    memcpy(&capabilities, &bits, sizeof bits);
    return capabilities;
}

static bool set_interval(uint64_t interval) {
    jvmtiError (*set)(jvmtiEnv *, jint) = NULL;
    memcpy((void *)&set, (const char *)*environment + (SET_HEAP_SAMPLING_INTERVAL - 1) * sizeof set, sizeof set);
    return set(environment, (jint)interval) == JVMTI_ERROR_NONE;
}

static void change_interval(uint64_t interval) {
    set_interval(interval);
    accounts_expect_samples(intervals_typical());
}

static bool switch_sampling(bool on, uint64_t interval) {
    return set_interval(interval) && jvm_switch_event(environment, (jvmtiEvent)SAMPLED_OBJECT_ALLOC, on);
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
    uint64_t bytes = jvm_bytes_of(thread), most = MISSED_INTERVALS * intervals_current();
    unsampled_bytes += bytes < most ? bytes : most;
}

static void on_thread_added(JNIEnv *jni, jobject object, const struct java_thread *thread, bool is_new) {
    (void)jni;
    (void)object;
    if (is_new)
        intervals_add_thread(thread);
}

static const struct thread_listener listener = {on_thread_added, on_thread_ending};

static bool start_sampling(JNIEnv *jni, const struct options *options, struct problem *problem) {
    bool is_auto = options->stacks_auto || (!options->stacks_bytes && options->count != COUNT_OBJECTS);
    uint64_t interval = options->stacks_bytes ? options->stacks_bytes
                        : is_auto             ? SAMPLE_BUDGET_LEAST_INTERVAL
                                              : INTERVALS_JVM_DEFAULT;
    jvmtiCapabilities capability = sampling_capability();
    if (jvm.release < 11)
        return problem_set(problem, "they need JDK 11 or later");
    if (!open_environment() || (*environment)->AddCapabilities(environment, &capability) != JVMTI_ERROR_NONE)
        return problem_set(problem, "another agent holds the JVM's allocation sampler");
    (*jvm.jvmti)->AddCapabilities(jvm.jvmti, &(jvmtiCapabilities){.can_get_line_numbers = 1});
    intervals_start(interval, is_auto ? change_interval : NULL);
    unsampled_bytes = 0;
    recorder = recorder_new(jni, options, STACK_STORE_ROOM);
    if (recorder && switch_sampling(true, interval)) {
        accounts_expect_samples(interval);
        java_threads_listen(jni, &listener);
        return true;
    }
    recorder_free(atomic_exchange(&recorder, NULL));
    (*environment)->RelinquishCapabilities(environment, &capability);
    return problem_set(problem, "the sampler did not start");
}

// The bytes are known without samples, so these modes go on.
static void note_lack_of_samples(enum count_mode mode, const char *cause) {
    struct problem note;
    problem_set(&note, "There are no allocation samples, because %s. So %s; count=objects gives those.", cause,
                mode == COUNT_LINES ? "a library call has its bytes, but no types, sites or number of objects"
                                    : "only the JVM's total is known, and no lines, types or number of objects");
    log_note(note.text);
}

static bool start(JNIEnv *jni, const struct options *options, struct problem *problem) {
    reads_jvm_bytes = options->count == COUNT_SAMPLES;
    if (reads_jvm_bytes)
        jvm_bytes_start(jni);
    if (options->count != COUNT_OBJECTS) {
        wanted = true;
        if (!start_sampling(jni, options, problem))
            note_lack_of_samples(options->count, problem->text);
        return true;
    }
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
        switch_sampling(false, INTERVALS_JVM_DEFAULT);
        (*environment)->RelinquishCapabilities(environment, &capability);
    }
    struct recorder *ended = atomic_exchange(&recorder, NULL);
    if (!context_is_in_use())
        recorder_free(ended);
    interned_free(&logged);
    if (reads_jvm_bytes)
        jvm_bytes_stop();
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

static bool read_jvm_bytes(struct snapshot *into) {
    if (reads_jvm_bytes)
        into->facts.jvm_bytes = jvm_bytes_total();
    return true;
}

static bool divide(enum count_mode mode, struct snapshot *into) {
    if (mode == COUNT_OBJECTS || (mode == COUNT_LINES && !recorder))
        return true;
    struct snapshot *sampled = recorder ? recorder_parts(recorder) : snapshot_new();
    bool whole = sampled && (mode == COUNT_LINES ? division_of_lines : division_of_total)(sampled, into);
    snapshot_free(sampled);
    idiom_lines_mark(into);
    return whole;
}

static bool describe(const struct options *options, struct snapshot *into) {
    into->facts.callers = options->callers;
    if (!divide(options->count, into))
        return false;
    if (!wanted || !recorder)
        return true;
    into->facts.stack_interval = intervals_typical();
    if (!recorder_copy(recorder, into) || !verdicts_judge(into, unsampled_bytes))
        return false;
    if (options->verbose_eliminate_allocation)
        log_removed(into);
    return options->count == COUNT_SAMPLES || snapshot_add_note(into, VERDICTS_MEANING);
}

const struct collector stacks_collector = {
    .needs_counts = true,
    .failure_note = "There are no sampled stacks and no marks for eliminated allocations",
    .start = start,
    .stop = stop,
    .read_ledger = read_jvm_bytes,
    .snapshot = describe,
};
