// Keeps an account for each platform thread, of what the JVM says that it allocated, what was counted and what was
// sampled. runtime/sampling/thread_gap.h makes estimates of them. A virtual thread counts in its carrier's.
#ifndef JTALLY_AGENT_COLLECTORS_GAPS_ACCOUNTS_H
#define JTALLY_AGENT_COLLECTORS_GAPS_ACCOUNTS_H

#include "runtime/counting/counters.h"
#include "runtime/model/snapshot.h"
#include "runtime/options/options.h"

#include <jni.h>

// Once the classes hold their probes, and the ledger and the JVM's figure have started. False when memory runs out.
bool accounts_start(JNIEnv *jni, const struct options *options);
void accounts_stop(void);

// Whether any code is known to run without probes.
bool accounts_expect_gaps(void);
// Says that samples will come, at this mean distance.
void accounts_expect_samples(uint64_t interval);

// Before accounts_start. The function gives the calling thread's table, or NULL.
void accounts_find_tables_with(struct counter_table *(*own_table)(void));
// Whether the run is count=lines, and whether what the calling thread allocates now will be in a metered row.
bool accounts_are_metered(void);
bool accounts_line_is_open(void);

// On the thread that allocated. `key` is as for thread_gap_add_sample.
void accounts_add_sample(const struct row_key *key, uint64_t size, uint64_t interval);

// Under the ledger's lock. The JVM's figures are read before the counts are collected, so that what a thread allocates
// in between makes no gap. The second returns false when memory runs out.
void accounts_read_jvm(void);
bool accounts_add_gaps(struct snapshot *into);

#endif
