// Gives each busy pair of site and caller a slot, the same in every thread's array of cells.
//
// Probes find the slot in JTallyCounts.hot, a direct-mapped array whose entries the JIT may take for constants. Where
// it also knows the caller, a probe compiles to one add, with no test and no call. A pair with no slot, because it is
// rare or its entry is taken or the slots have run out, counts in the thread's own counters instead: slower, and as
// exact.
//
// From the top, an entry holds the caller, the site's high bits plus one, whether there is a stamp, and the offset of
// the cell. Its index accounts for the site's low bits. After the entries comes each slot's stamp, above its shape.
#ifndef JTALLY_RUNTIME_COUNTING_HOT_H
#define JTALLY_RUNTIME_COUNTING_HOT_H

#include "runtime/counting/counters.h"
#include "runtime/model/snapshot.h"

enum {
    HOT_ENTRY_BITS = 15,
    HOT_SLOTS = COUNTERS_TABLE_CELLS - 1, // the last cell is for JTallyCounts.rehearse
    HOT_WORDS = (1 << HOT_ENTRY_BITS) + COUNTERS_CELLS,

    // Fibonacci hashing: odd, and the entry count divided by the golden ratio, so that nearby pairs do not collide.
    HOT_SITE_SPREAD = 20251,
    HOT_TYPED_SHIFT = COUNTERS_CELL_BITS + COUNTERS_CELL_SHIFT,
    HOT_SITE_SHIFT,
    HOT_CALLER_SHIFT = HOT_SITE_SHIFT + COUNTERS_SITE_BITS - HOT_ENTRY_BITS + 1,

    // Early enough that C2, which waits for thousands of calls, finds the entry there. A refused pair asks again.
    HOT_DUE_AT = 128,
    HOT_DUE_EVERY = 1 << 16,
    // A large program could use up the slots as it starts, so the last of them are for pairs that have asked before.
    HOT_SLOTS_AT_FIRST_ASKING = HOT_SLOTS * 3 / 4,
};

struct hot_slot {
    uint32_t shape;
    int32_t stamp;
    uint32_t site, caller;
    _Atomic bool in_use;
    struct row *row; // the ledger's
};

extern struct hot_slot hot_slots[COUNTERS_CELLS];

// Stores one word of JTallyCounts.hot.
typedef void hot_publisher(void *context, uint32_t index, uint64_t entry);

// Where a pair's entry belongs, and what that holds besides the offset.
uint32_t hot_entry_index(struct counter_key key);
uint64_t hot_entry_key(struct counter_key key);

// Whether a counter has just been used often enough to ask for a slot.
bool hot_is_due(const struct counter *counter);
void hot_promote(struct counter_key key, uint32_t shape, hot_publisher *publish, void *context);

// No slot from this one on has ever been in use.
uint32_t hot_slot_limit(void);
struct counter_key hot_key(uint32_t slot);
struct totals hot_gain(uint32_t slot, struct totals before, struct totals now);
struct totals hot_read(const struct counter_cell *cell);

// Publishing enters the JVM, which can hold a thread for good. So these two give up, and return false, rather than wait
// for a thread that is publishing.
typedef bool hot_filter(uint32_t slot);
// Takes the chosen slots' entries away. Compiled code may still use the slots.
bool hot_withdraw(hot_filter *is_chosen, hot_publisher *publish, void *context);
// For withdrawn slots that no code can reach any more, once their cells are drained. Only the ledger may call it.
// Also false if one has an entry again.
bool hot_release(hot_filter *is_chosen);

// Sends arrays back to the threads' own counters, which alone keep histograms.
void hot_withdraw_arrays(hot_publisher *publish, void *context);

#endif
