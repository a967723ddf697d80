// What a merge adds up besides rows, such as durations and the collector's pauses, kept apart for each process. With
// these, some of a merge's processes can be shown without the figures of the others.
#ifndef JTALLY_RUNTIME_MODEL_PROCESS_FACTS_H
#define JTALLY_RUNTIME_MODEL_PROCESS_FACTS_H

#include "runtime/model/snapshot.h"

// The groups of facts that are not those of a table.
#define PROCESS_FACTS_RUN "run"
#define PROCESS_FACTS_BLIND "blind_spots" // named by their place

struct process_fact {
    const char *process, *group, *name;
    uint64_t value;
    UT_hash_handle hh;
};

// These copy their strings, and return false when memory runs out.
bool process_facts_add(struct snapshot *snapshot, const struct process_fact *fact);
bool process_facts_copy(struct snapshot *into, const struct snapshot *from);

// Keeps the facts of `from`, which is the profile of one process.
bool process_facts_record(struct snapshot *into, const struct snapshot *from, const char *process);

// A member of the process's `run`, or 0.
uint64_t process_facts_of_run(const struct snapshot *snapshot, const char *process, const char *name);

// Makes the facts of `kept`, a filtered copy of `whole`, those of the chosen processes. What the merge did not keep
// apart becomes unknown. The JVM's figure is set only if `kept` has `all_their_rows`.
bool process_facts_narrow(struct snapshot *kept, const struct snapshot *whole, bool all_their_rows,
                          bool (*is_chosen)(const char *process, void *context), void *context);

#endif
