// The JVM's samples of allocations, kept in a store of stacks.
#ifndef JTALLY_RUNTIME_SAMPLING_SAMPLES_H
#define JTALLY_RUNTIME_SAMPLING_SAMPLES_H

#include "runtime/options/options.h"
#include "runtime/stacks/stack_store.h"

// Code that allocates this many intervals goes without a sample less than once in a hundred runs.
#define SAMPLES_UNSEEN_INTERVALS 5

// The store's measures.
enum {
    SAMPLES_COUNT,
    SAMPLES_BYTES,
    // Of the samples that may divide a known total (runtime/sampling/division.h).
    SAMPLES_PART_BYTES,
    SAMPLES_PART_OBJECTS,
    SAMPLES_MEASURES,
};

// The bytes that one sample of an object of this size stands for, where samples are `interval` bytes apart on average.
double samples_weight(double size, uint64_t interval);

// What one sample stands for, as an estimated row with no key.
struct row samples_row(uint64_t size, uint64_t interval);

void samples_add(struct stored_stack *stack, uint64_t size, uint64_t interval);
void samples_add_part(struct stored_stack *stack, uint64_t size, uint64_t interval);

// The key that the stack's objects would be counted under. It may point into `label`.
struct row_key samples_key(struct stack_trace trace, const struct options *options, char label[PACKAGES_LABEL_SIZE]);

// A new snapshot with an estimated row for the parts of each key. NULL when memory runs out.
struct snapshot *samples_parts(const struct stack_store *store, const struct options *options);

// Adds the stacks to a snapshot that holds its rows already. False when memory runs out.
bool samples_copy(const struct stack_store *store, struct snapshot *into);

#endif
