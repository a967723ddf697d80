// Gives each busy pair of site and caller a slot, the same in every thread's array of cells.
//
// Probes find the slot in JTally.hot, a direct-mapped array whose entries the JIT may take for constants. Where it also
// knows the caller, a probe compiles to one add, with no test and no call. A pair with no slot, because it is rare or
// its entry is taken or the slots have run out, counts in the thread's own counters instead: slower, and as exact.
#ifndef JTALLY_RUNTIME_HOT_H
#define JTALLY_RUNTIME_HOT_H

#include "runtime/counters.h"
#include "runtime/snapshot.h"

enum {
    HOT_ENTRY_BITS = 15
};

// JTally.java reads the first two fields.
struct hot_slot {
    uint32_t shape;
    int32_t stamp;
    uint32_t site, caller;
    _Atomic bool in_use;
    struct row *row; // the collector's
};

extern struct hot_slot hot_slots[COUNTERS_CELLS];

// Stores one entry of JTally.hot.
typedef void hot_publisher(void *context, uint32_t index, uint64_t entry);

// Whether a counter has just been used often enough to ask for a slot.
bool hot_is_due(const struct counter *counter);
void hot_promote(struct counter_key key, uint32_t shape, hot_publisher *publish, void *context);

// No slot from this one on has ever been in use.
uint32_t hot_slot_limit(void);
struct counter_key hot_key(uint32_t slot);
struct totals hot_gain(uint32_t slot, struct totals before, struct totals now);
struct totals hot_read(const struct counter_cell *cell);

// For a slot that no code can reach any more, once its cells are collected.
void hot_release(uint32_t slot, hot_publisher *publish, void *context);
// Sends arrays back to the threads' own counters, which alone keep histograms. Compiled code may still use the slots.
void hot_withdraw_arrays(hot_publisher *publish, void *context);

#endif
