// A thread's own counters at one moment, from which it can tell what it has allocated since. For the table's owner.
#ifndef JTALLY_RUNTIME_COUNTING_READING_H
#define JTALLY_RUNTIME_COUNTING_READING_H

#include "runtime/counting/ledger.h"

struct reading;

// NULL when memory runs out. The caller frees it with free.
struct reading *reading_take(const struct counter_table *table);

// Adds a row for each counter that has gained. False when memory runs out. It waits for the ledger's lock.
bool reading_add_gains(const struct reading *reading, ledger_namer *namer, struct snapshot *into);

#endif
