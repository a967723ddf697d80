// The ledger's totals: the row that each counter's gains go to. Every function needs the ledger's lock.
#ifndef JTALLY_RUNTIME_COUNTING_LEDGER_ROWS_H
#define JTALLY_RUNTIME_COUNTING_LEDGER_ROWS_H

#include "runtime/counting/ledger.h"

// False when memory runs out.
bool rows_open(ledger_namer *namer, bool by_thread);
void rows_close(void);
void rows_listen(struct ledger_listener listener);

// The row lives until rows_close, and is NULL while closed. The same key has one for each thread if rows_are_by_thread.
struct row *rows_find(struct counter_key key, const char *thread);
bool rows_are_by_thread(void);
// Before site numbers are given to other classes.
void rows_forget_keys(void);

// While closed, these drop the gain and do not look at the row.
void rows_credit(struct row *row, const char *thread, struct totals gain);
void rows_credit_folded(struct totals gain);
void rows_credit_histogram(const struct row *row, const uint64_t *gains, size_t buckets);
// Has the report say that a gain could not be drained when it was due.
void rows_note_shortage(void);

#endif
