#include "agent/collectors/collectors.h"

#include "agent/base/log.h"
#include "agent/jvm/jit_positions.h"
#include "runtime/counting/ledger.h"
#include "runtime/options/table.h"

#include <string.h>

// Every source of data. One that builds on another's figures stands after it. Operations are read just before
// the counts, since those are divided by them.
const struct collector *const collectors[] = {
    &operations_collector, &allocations_collector,
    &lines_collector,      &new_jdk_collector,
    &timeline_collector,   &stacks_collector,
    &live_collector,       &offheap_collector,
    &native_collector,     &cpu_collector,
    &waiting_collector,    &causal_collector,
    &memory_collector,     NULL,
};

enum {
    COUNT = sizeof collectors / sizeof collectors[0] - 1
};

static bool running[COUNT]; // from collectors_link until it stops

static bool is_wanted(const struct collector *collector, const struct options *options) {
    const char *name = collector->option;
    return (options->allocations || !collector->needs_counts) &&
           (options->count != COUNT_SAMPLES || collector->needs_probes == PROBES_NONE) &&
           (!name || option_is_set(options, option_find(name, strlen(name))));
}

bool collectors_check(const struct options *options, struct problem *problem) {
    for (size_t i = 0; i < COUNT; i++)
        if (collectors[i]->check && !collectors[i]->check(options, problem))
            return false;
    return true;
}

enum probe_scope collectors_probe_scope(const struct options *options) {
    enum probe_scope widest = PROBES_NONE;
    for (size_t i = 0; i < COUNT; i++)
        if (is_wanted(collectors[i], options) && collectors[i]->needs_probes > widest)
            widest = collectors[i]->needs_probes;
    return widest == PROBES_ALL_CLASSES && options->count == COUNT_LINES ? PROBES_APPLICATION : widest;
}

static void stop(size_t index, JNIEnv *jni) {
    if (running[index] && collectors[index]->stop)
        collectors[index]->stop(jni);
    running[index] = false;
}

// The balance sheet comes with every run, and is no reason for one.
static bool runs_what_was_asked_for(void) {
    for (size_t i = 0; i < COUNT; i++)
        if (running[i] && collectors[i] != &memory_collector)
            return true;
    return false;
}

// False if the run cannot go on: it needs this collector, or has no other left.
static bool take_step(size_t index, bool (*step)(JNIEnv *, const struct options *, struct problem *), JNIEnv *jni,
                      const struct options *options, struct problem *problem) {
    if (!running[index] || !step || step(jni, options, problem))
        return true;
    if (!collectors[index]->failure_note)
        return false;
    stop(index, jni);
    struct problem cause = *problem;
    problem_set(problem, "%s: %s.", collectors[index]->failure_note, cause.text);
    if (!runs_what_was_asked_for())
        return false;
    log_note(problem->text);
    return true;
}

bool collectors_link(JNIEnv *jni, const struct options *options, struct problem *problem) {
    for (size_t i = 0; i < COUNT; i++) {
        running[i] = is_wanted(collectors[i], options);
        if (running[i] && collectors[i]->needs_jit_positions)
            jit_positions_record_all();
    }
    bool linked = true;
    for (size_t i = 0; i < COUNT && linked; i++)
        linked = take_step(i, collectors[i]->link, jni, options, problem);
    return linked;
}

bool collectors_start(JNIEnv *jni, const struct options *options, struct problem *problem) {
    bool started = true;
    for (size_t i = 0; i < COUNT && started; i++)
        started = take_step(i, collectors[i]->prepare, jni, options, problem);
    for (size_t i = 0; i < COUNT && started; i++)
        started = take_step(i, collectors[i]->start, jni, options, problem);
    return started;
}

void collectors_stop(JNIEnv *jni) {
    for (size_t i = COUNT; i-- > 0;)
        stop(i, jni);
}

bool collectors_snapshot(const struct options *options, struct snapshot *into) {
    bool whole = true;
    ledger_lock();
    for (size_t i = 0; i < COUNT && whole; i++)
        whole = !running[i] || !collectors[i]->read_ledger || collectors[i]->read_ledger(into);
    ledger_unlock();
    for (size_t i = 0; i < COUNT && whole; i++)
        whole = !running[i] || !collectors[i]->snapshot || collectors[i]->snapshot(options, into);
    return whole;
}
