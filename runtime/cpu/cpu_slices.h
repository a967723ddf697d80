// When each stack used its CPU time, in bounded memory. Nothing here locks.
//
// Time is cut into slices. Once there are too many, two neighbours join, so that detail fades with age. A slice keeps
// its heaviest stacks whole and the next heaviest shortened, and its total is always kept.
#ifndef JTALLY_RUNTIME_CPU_CPU_SLICES_H
#define JTALLY_RUNTIME_CPU_CPU_SLICES_H

#include "runtime/cpu/cpu_table.h"
#include "runtime/stacks/stack_store.h"

enum {
    CPU_SLICES_MOST = 128,
    CPU_SLICES_WHOLE_STACKS = 64,
    CPU_SLICES_MOST_STACKS = 128,
};

struct cpu_slices;

// Times are microseconds since 1970. NULL when memory runs out.
struct cpu_slices *cpu_slices_new(struct stack_store *stacks, uint64_t start_us);
void cpu_slices_free(struct cpu_slices *slices);

// Adds to the open slice.
void cpu_slices_add(struct cpu_slices *slices, struct stored_stack *stack, uint64_t time_ns, uint64_t samples);

// Ends the open slice, and opens the next. Does nothing unless `end_us` is past its start.
void cpu_slices_close(struct cpu_slices *slices, uint64_t end_us);

// Adds the closed slices as the table's points. False when memory runs out.
bool cpu_slices_copy(const struct cpu_slices *slices, struct measure_table *into);

#endif
