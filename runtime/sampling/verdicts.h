// Tells which allocations the JIT removes: those are counted, but never reach the heap, where samples are taken.
#ifndef JTALLY_RUNTIME_SAMPLING_VERDICTS_H
#define JTALLY_RUNTIME_SAMPLING_VERDICTS_H

#include "runtime/model/snapshot.h"

// What the note in a report says of them.
#define VERDICTS_MEANING                                                                                           \
    "A row is marked as possibly eliminated when sampled stacks show, with at least 99% confidence, that under a " \
    "quarter of its bytes reached the heap. A row with too few samples is not marked."

// Sets the verdict and confidence of each row of one process's snapshot. Up to `unsampled_bytes` were not sampled at
// random, and may belong to any row. False when memory runs out.
bool verdicts_judge(struct snapshot *snapshot, uint64_t unsampled_bytes);

#endif
