// Reads what counters and cells have gained since the last reading, and credits it to their rows.
#ifndef JTALLY_RUNTIME_COUNTING_LEDGER_DRAIN_H
#define JTALLY_RUNTIME_COUNTING_LEDGER_DRAIN_H

#include "runtime/counting/ledger.h"

// Leaves the table of a thread that has ended to drain_leftovers. Unlike the rest, it needs no lock.
void drain_later(struct counter_table *table);

// Whether the counter had gained.
bool drain_counter(struct counter_table *table, struct counter *counter);
void drain_cell(struct counter_table *table, uint32_t slot);
// What the call that the thread is in has allocated so far, under count=lines.
void drain_open_line(struct counter_table *table);
void drain_cells(struct counter_table *table);
// Drains all of the table under its old name first.
void drain_and_rename(struct counter_table *table, const char *name);
// The same for the table's owner, in a time that depends little on what has not changed.
void drain_own_and_rename(struct counter_table *table, const char *name);
// For the table's owner: one counter with an unconfirmed caller, or with NULL all. Only those of `confirmed` lose the
// bit.
void drain_unconfirmed(struct counter_table *table, struct counter *counter, uint32_t confirmed);
// The tables of ended threads, which it then releases, and what had no counter.
void drain_leftovers(void);

#endif
