// How the timeline's observer finds the cells that have changed, without reading all of them.
//
// While marks are wanted, a probe that adds to a cell also sets one of its thread's marks, chosen by the site's number
// so that the JIT knows it. The marks of all threads stand together, so that one look over them is quick.
#ifndef JTALLY_RUNTIME_COUNTING_MARKS_H
#define JTALLY_RUNTIME_COUNTING_MARKS_H

#include "runtime/counting/counters.h"

// With a longer period there is time to read every cell, which spares each count a store.
#define MARKS_NEEDED_BELOW_NS 10000000

enum {
    MARKS_PER_TABLE = 256,
    // What the probes are told. Neither is 0, which the JIT would not take for a constant.
    MARKS_UNWANTED = 1,
    MARKS_WANTED = 2,
};

// Numbers a new table, which is never freed, and returns its marks. NULL if there are COUNTERS_MOST_TABLES already.
_Atomic uint8_t *marks_add_table(struct counter_table *table);

// One thread at a time may add or remove a slot, and none may remove one during marks_visit.
void marks_add_slot(uint32_t slot, uint32_t site);
void marks_remove_slot(uint32_t slot, uint32_t site);

// Clears each mark that is set, and visits each table once with the slots, in order, of the sites that share those.
// For one thread at a time.
void marks_visit(void (*visit)(struct counter_table *table, const uint16_t *slots, size_t count));

#endif
