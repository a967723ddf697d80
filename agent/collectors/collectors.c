#include "agent/collectors/collectors.h"

#include "agent/collectors/allocations/allocations.h"
#include "agent/collectors/allocations/new_jdk.h"
#include "agent/collectors/causal/causal_collector.h"
#include "agent/collectors/cpu/cpu_collector.h"
#include "agent/collectors/live/live.h"
#include "agent/collectors/operations/operation_counts.h"
#include "agent/collectors/stacks/sampler.h"
#include "agent/collectors/timeline/observer.h"
#include "runtime/counting/ledger.h"

// Every source of data. One that builds on another's figures stands after it. Operations are read just before
// the counts, since those are divided by them.
static const struct collector *const collectors[] = {
    &operations_collector, &allocations_collector, &new_jdk_collector, &timeline_collector,
    &stacks_collector,     &live_collector,        &cpu_collector,     &causal_collector,
};

enum {
    COUNT = sizeof collectors / sizeof collectors[0]
};

// Whether the latest run to reach collectors_start counts allocations.
static bool run_has_probes = true;

static bool takes_part(size_t index, bool has_probes) {
    return has_probes || collectors[index]->needs_no_probes;
}

bool collectors_check(const struct options *options, struct problem *problem) {
    for (size_t i = 0; i < COUNT; i++)
        if (collectors[i]->check && !collectors[i]->check(options, problem))
            return false;
    return true;
}

bool collectors_define_probes(JNIEnv *jni, const struct options *options) {
    for (size_t i = 0; i < COUNT; i++)
        if (collectors[i]->define_probes && !collectors[i]->define_probes(jni, options))
            return false;
    return true;
}

const char *collectors_start(JNIEnv *jni, const struct options *options) {
    run_has_probes = options->allocations;
    for (size_t i = 0; i < COUNT; i++)
        if (takes_part(i, run_has_probes) && collectors[i]->prepare)
            collectors[i]->prepare(jni, options);
    const char *failure = NULL;
    for (size_t i = 0; i < COUNT && !failure; i++)
        if (takes_part(i, run_has_probes) && collectors[i]->start)
            failure = collectors[i]->start(jni, options);
    return failure;
}

void collectors_stop(JNIEnv *jni) {
    for (size_t i = COUNT; i-- > 0;)
        if (takes_part(i, run_has_probes) && collectors[i]->stop)
            collectors[i]->stop(jni);
}

void collectors_release(void) {
    for (size_t i = COUNT; i-- > 0;)
        if (takes_part(i, run_has_probes) && collectors[i]->release)
            collectors[i]->release();
}

bool collectors_snapshot(const struct options *options, struct snapshot *into) {
    bool whole = true;
    ledger_lock();
    for (size_t i = 0; i < COUNT && whole; i++)
        whole = !takes_part(i, run_has_probes) || !collectors[i]->read_ledger || collectors[i]->read_ledger(into);
    ledger_unlock();
    for (size_t i = 0; i < COUNT && whole; i++)
        whole = !takes_part(i, run_has_probes) || !collectors[i]->snapshot || collectors[i]->snapshot(options, into);
    return whole;
}

void collectors_thread_started(JNIEnv *jni, jobject thread, bool has_probes) {
    for (size_t i = 0; i < COUNT; i++)
        if (takes_part(i, has_probes) && collectors[i]->thread_started)
            collectors[i]->thread_started(jni, thread);
}

void collectors_thread_ending(JNIEnv *jni, jobject thread, bool has_probes, uint64_t allocated) {
    for (size_t i = COUNT; i-- > 0;)
        if (takes_part(i, has_probes) && collectors[i]->thread_ending)
            collectors[i]->thread_ending(jni, thread, allocated);
}
