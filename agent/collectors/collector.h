// What a source of data gives the agent. agent/collectors/collectors.c lists them all.
#ifndef JTALLY_AGENT_COLLECTORS_COLLECTOR_H
#define JTALLY_AGENT_COLLECTORS_COLLECTOR_H

#include "runtime/model/snapshot.h"
#include "runtime/options/options.h"

#include <jni.h>

// Any function may be NULL. Collectors start in the order of their list, and stop in the opposite order.
struct collector {
    // It also runs under -allocations, in a JVM that may never have had probes. The others do not.
    bool needs_no_probes;
    // Before the JVM is touched, on any thread. False, with the reason, if this machine cannot do what is asked.
    bool (*check)(const struct options *options, struct problem *problem);
    // Before any class is given probes, for a collector whose probes call a class of its own. False if the JVM refuses.
    bool (*define_probes)(JNIEnv *jni, const struct options *options);
    // Before any collector starts, so that what it allocates in the heap is not counted.
    void (*prepare)(JNIEnv *jni, const struct options *options);
    // On a JVM thread, once the classes hold their probes. A collector that the options do not ask for does nothing.
    // Returns NULL, or why the JVM cannot be profiled at all. A lesser failure becomes a note in each snapshot.
    const char *(*start)(JNIEnv *jni, const struct options *options);
    // On a JVM thread, after the last snapshot. Also called when the run failed before this collector had started.
    void (*stop)(JNIEnv *jni);
    // After context_end: the place to free what callbacks use, unless context_is_in_use says that one is suspended.
    void (*release)(void);

    // Both add what was collected since the start, on any native thread, and return false when memory runs out.
    // First, every `read_ledger` runs under one hold of the ledger's lock, for figures that must add up to the counts.
    bool (*read_ledger)(struct snapshot *into);
    // Then each `snapshot` runs without that lock, and sees what the collectors before it have added.
    bool (*snapshot)(const struct options *options, struct snapshot *into);

    // On the platform thread itself, between runs too. `allocated` is the JVM's figure for that thread.
    void (*thread_started)(JNIEnv *jni, jobject thread);
    void (*thread_ending)(JNIEnv *jni, jobject thread, uint64_t allocated);
};

#endif
