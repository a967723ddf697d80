// The JVM's samples of allocations, kept in a store of stacks.
#ifndef JTALLY_RUNTIME_SAMPLING_SAMPLES_H
#define JTALLY_RUNTIME_SAMPLING_SAMPLES_H

#include "runtime/stacks/stack_store.h"

// The store's measures.
enum {
    SAMPLES_COUNT,
    SAMPLES_BYTES,
    SAMPLES_MEASURES,
};

// The bytes that one sample of an object of this size stands for, where samples are `interval` bytes apart on average.
double samples_weight(double size, uint64_t interval);

void samples_add(struct stored_stack *stack, uint64_t size, uint64_t interval);

// Adds the stacks to a snapshot that holds its rows already. False when memory runs out.
bool samples_copy(const struct stack_store *store, struct snapshot *into);

#endif
