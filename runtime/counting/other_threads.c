#include "runtime/counting/other_threads.h"

#include <stdlib.h>

// With no thread in any row, so that they match the rows of a reading. NULL when memory runs out.
static struct snapshot *totals_of_all(void) {
    struct snapshot *by_thread = snapshot_new(), *all = snapshot_new();
    ledger_lock();
    ledger_drain_all();
    bool whole = by_thread && all && ledger_copy(by_thread);
    ledger_unlock();
    for (const struct row *row = whole ? by_thread->rows : NULL; whole && row; row = row->hh.next) {
        struct row_key key = row->key;
        key.thread = NULL;
        whole = snapshot_add(all, &key, row->totals, NULL, 0);
    }
    snapshot_free(by_thread);
    if (whole)
        return all;
    snapshot_free(all);
    return NULL;
}

bool other_threads_begin(struct other_threads *others, const struct counter_table *own) {
    *others = (struct other_threads){.all = totals_of_all(), .own = reading_take(own)};
    return others->all && others->own;
}

bool other_threads_add_gains(struct other_threads *others, ledger_namer *namer, struct snapshot *into) {
    struct snapshot *now = totals_of_all();
    // The calling thread's gains join the earlier totals, so that one subtraction takes both away.
    bool whole = now && reading_add_gains(others->own, namer, others->all);
    for (const struct row *row = whole ? now->rows : NULL; whole && row; row = row->hh.next) {
        const struct row *before = snapshot_find(others->all, &row->key);
        struct totals gain = before ? totals_less(row->totals, before->totals) : row->totals;
        whole = !gain.objects || snapshot_add(into, &row->key, gain, NULL, 0);
    }
    snapshot_free(now);
    return whole;
}

void other_threads_free(struct other_threads *others) {
    snapshot_free(others->all);
    free(others->own);
}
