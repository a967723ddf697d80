// Drains what the threads' counters have gained into totals by name. It is the counters' only reader, and no
// program thread waits for its lock, except to rename another thread, or itself faster than the ledger can follow.
#ifndef JTALLY_RUNTIME_COUNTING_LEDGER_H
#define JTALLY_RUNTIME_COUNTING_LEDGER_H

#include "runtime/counting/hot.h"
#include "runtime/counting/registry.h"

#define LEDGER_FOLDED "<detail lost>"
#define LEDGER_OTHER_THREADS "<other threads>"
#define LEDGER_THREADS_FOLDED                                                                         \
    "There were too many thread names, so the later ones stand together: with * for each number, or " \
    "as " LEDGER_OTHER_THREADS "."

enum {
    LEDGER_MOST_ROWS = 2000000,
    LEDGER_MOST_THREAD_NAMES = 10000
};

// Fills in all of `row` but its thread, with strings interned in `names`. False if it cannot.
typedef bool ledger_namer(struct counter_key key, struct snapshot *names, struct row_key *row);

// Hears of every gain, whoever drains it, under the ledger's lock. The row lives until ledger_close.
struct ledger_listener {
    void (*gained)(void *context, const struct row *row, const char *thread, struct totals gain);
    void *context;
};

// Starts from zero. False when memory runs out.
bool ledger_open(ledger_namer *namer, bool by_thread);
void ledger_close(void);

// While there is a listener, program threads leave all draining to it and never touch the lock. NULL for none.
void ledger_listen(const struct ledger_listener *listener);

// Names a function that is shown the table of each thread that has ended, under the lock, once it has been drained.
void ledger_watch_endings(void (*ended)(const struct counter_table *table));

// For count=lines, before ledger_open. With NULL, what probes of that mode have charged is dropped.
void ledger_watch_meters(line_meter_reader *read);

// Says that from now on probes mark the cells that they add to, so ledger_drain_active need not read the others.
void ledger_expect_marks(void);

// The functions in this group need the lock.
void ledger_lock(void);
void ledger_unlock(void);
void ledger_drain_all(void);
// Visits only the counters used lately, and learns at once of one that wakes. `now_ms` is any steady clock. A gain
// that races with this reading may wait for ledger_drain_all.
void ledger_drain_active(uint32_t now_ms);
// Adds the totals drained so far. False when memory runs out.
bool ledger_copy(struct snapshot *into);

// The rest are for program threads.
// Counts what has no counter, because memory ran out or a limit was reached.
void ledger_add_folded(uint64_t bytes);
// The table is no longer the thread's to use.
void ledger_thread_ended(struct counter_table *table);
// For the table's owner. What it has counted so far stays under its old name.
void ledger_rename_self(struct counter_table *table, const char *name);
// The same for another thread, unless the table is no longer its own. This one waits for the lock.
void ledger_rename_other(struct counter_table *table, int64_t thread_id, const char *name);
// For the table's owner, which has found that `caller` was right for all that it has counted under that number with
// CALLER_UNCONFIRMED. Drains those counts under the plain number: of one counter, or with NULL of all. Counts that
// any other reading drains keep the bit. Both functions give up, and return false, rather than wait for the lock.
bool ledger_confirm(struct counter_table *table, struct counter *counter, uint32_t caller);
// Drains the counts that can no longer be confirmed.
bool ledger_give_up_confirming(struct counter_table *table);
// Frees the counters and site numbers of unloaded classes, if enough may have gathered. Their totals stay.
void ledger_sweep(const struct loader_calls *loaders, hot_publisher *publish);

#endif
