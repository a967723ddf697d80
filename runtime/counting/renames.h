// Marks where a thread's counters stood when it changed its name, so that it need not wait for the ledger.
//
// The thread publishes the mark before it counts anything under the new name. So a reading of its counters belongs to
// the table's present name if no rename is waiting once the reading has been taken.
#ifndef JTALLY_RUNTIME_COUNTING_RENAMES_H
#define JTALLY_RUNTIME_COUNTING_RENAMES_H

#include "runtime/counting/counters.h"
#include "runtime/model/snapshot.h"

struct count_reading {
    struct counter *counter; // NULL for a cell
    uint32_t uses;           // of the counter
    uint32_t slot;           // of the cell
    struct totals totals;
    uint64_t *histogram; // the counter's buckets, or NULL
};

struct rename {
    struct rename *next;
    size_t size; // in memory
    char name[COUNTERS_NAME_SIZE];
    size_t count;
    struct count_reading readings[]; // of whatever had not been drained
};

// `histogram` has room for the counter's buckets. Where there are any, the objects are their sum.
struct count_reading renames_read_counter(struct counter *counter, uint64_t *histogram);

// For the table's owner. False when memory runs out, or the ledger has fallen far behind.
bool renames_add(struct counter_table *table, const char *name);

// For the ledger.
bool renames_are_waiting(const struct counter_table *table);
struct rename *renames_take(struct counter_table *table); // oldest first
struct rename *renames_free(struct rename *rename);       // returns the next

#endif
