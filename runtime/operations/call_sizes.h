// How many calls of one operation allocated each amount. Any thread may add or read at any time, with no lock.
//
// The first CALL_SIZES_EXACT different amounts are kept exactly. Any other is rounded up, by less than 1%. The count of
// an amount never falls, so the difference of two readings is the distribution of the calls between them.
#ifndef JTALLY_RUNTIME_OPERATIONS_CALL_SIZES_H
#define JTALLY_RUNTIME_OPERATIONS_CALL_SIZES_H

#include <stdbool.h>
#include <stdint.h>

enum {
    CALL_SIZES_EXACT = 1024
};

struct call_sizes;

struct call_totals {
    uint64_t outermost_calls; // those in the distribution
    uint64_t nested_calls;    // those within another call of the same operation, whose bytes belong to that call
    uint64_t rounded_calls;
    uint64_t bytes, maximum; // exact, whatever was rounded
};

// NULL when memory runs out. Free it with free.
struct call_sizes *call_sizes_new(void);
// Only while nothing adds.
void call_sizes_clear(struct call_sizes *sizes);

void call_sizes_add(struct call_sizes *sizes, uint64_t bytes);
void call_sizes_add_nested(struct call_sizes *sizes);

// Visits the amounts in no order, and one of them possibly twice. The totals agree with what was visited.
struct call_totals call_sizes_read(const struct call_sizes *sizes,
                                   void (*visit)(uint64_t bytes, uint64_t calls, void *context), void *context);

#endif
