// What all threads but the calling one allocate between two moments. Both functions wait for the ledger's lock.
#ifndef JTALLY_RUNTIME_COUNTING_OTHER_THREADS_H
#define JTALLY_RUNTIME_COUNTING_OTHER_THREADS_H

#include "runtime/counting/reading.h"

struct other_threads {
    struct snapshot *all; // the totals of every thread at the first moment
    struct reading *own;
};

// `own` is the calling thread's table. False when memory runs out. Call other_threads_free whatever the result.
bool other_threads_begin(struct other_threads *others, const struct counter_table *own);

// Adds rows that name no thread. False when memory runs out.
bool other_threads_add_gains(struct other_threads *others, ledger_namer *namer, struct snapshot *into);

void other_threads_free(struct other_threads *others);

#endif
