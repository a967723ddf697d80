// What a source of data gives the agent. agent/collectors/collectors.c lists them all.
#ifndef JTALLY_AGENT_COLLECTORS_COLLECTOR_H
#define JTALLY_AGENT_COLLECTORS_COLLECTOR_H

#include "agent/probes/insertion.h"

#include <stdio.h>

// Any member may be left out. Collectors start in the order of their list, and stop in the opposite order.
struct collector {
    const char *option;                 // it runs when this option is set; NULL for always
    bool needs_counts;                  // and, with this, only when allocations are counted
    bool needs_jit_positions;           // agent/jvm/jit_positions.h
    enum probe_scope needs_probes;      // the run gets the widest scope that a collector needs
    const char *const *lasting_options; // those that shape its probes (agent/control/lasting_options.h), then NULL
    const char *output_option;          // names a file that it writes by itself
    // If it fails, the run goes on without it, and reports say "FAILURE_NOTE: CAUSE.". With NULL the run fails.
    const char *failure_note;
    // A request on the control socket. It is answered between runs too, and `answer` gets what follows the prefix.
    struct collector_request {
        const char *prefix;
        bool (*answer)(const char *arguments, FILE *reply, struct problem *problem);
    } request;

    // Refuses options that cannot work here, before the JVM is touched. It is called even if the collector will not
    // run.
    bool (*check)(const struct options *options, struct problem *problem);

    // The steps of a start, on a JVM thread. Every collector takes one step before any takes the next.
    // Before classes get their probes: defines and binds what the probes call.
    bool (*link)(JNIEnv *jni, const struct options *options, struct problem *problem);
    // Once they have them. What this step allocates in the heap is not counted.
    bool (*prepare)(JNIEnv *jni, const struct options *options, struct problem *problem);
    bool (*start)(JNIEnv *jni, const struct options *options, struct problem *problem);
    // On a JVM thread, after the last snapshot or any failure, so perhaps before `start`. It frees what callbacks use,
    // unless context_is_in_use says that a thread is still in one.
    void (*stop)(JNIEnv *jni);

    // Both add what was collected since the start, on any native thread, and return false when memory runs out.
    // First, every `read_ledger` runs under one hold of the ledger's lock, for figures that must add up to the counts.
    bool (*read_ledger)(struct snapshot *into);
    // Then each `snapshot` runs without that lock, and sees what the collectors before it have added.
    bool (*snapshot)(const struct options *options, struct snapshot *into);
};

extern const struct collector allocations_collector, causal_collector, cpu_collector, lines_collector, live_collector,
    new_jdk_collector, native_collector, offheap_collector, operations_collector, stacks_collector, timeline_collector,
    waiting_collector;

extern const struct collector memory_collector; // it runs always

#endif
