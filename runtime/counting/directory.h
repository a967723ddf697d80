// Finds a thread's table where Thread has no field for it. Each table has a slot for good, which
// agent/collectors/allocations/thread_state.c hides in the Thread. runtime/probe/JTallyDirectory.java reads an entry
// with no test: it is relative to the empty table, whose slot is 0.
#ifndef JTALLY_RUNTIME_COUNTING_DIRECTORY_H
#define JTALLY_RUNTIME_COUNTING_DIRECTORY_H

#include "runtime/counting/counters.h"

enum {
    DIRECTORY_SLOTS = COUNTERS_MOST_TABLES
};

// The entries, or NULL if there is no room for them. The rest need it to have succeeded.
const void *directory_open(void);

// The slots of the first tables lie a cache line apart in an array of ints.
uint32_t directory_slot(const struct counter_table *table);
// Fills the table's entry, and returns its slot.
uint32_t directory_enter(const struct counter_table *table);

// Takes any number, and gives the empty table for one that is no slot.
struct counter_table *directory_find(uint32_t slot);

#endif
