// Chooses the name under which a thread's counts are kept, so that memory follows the number of threads and not the
// number of their names. A name has all of its counts or none: it never changes its label.
#ifndef JTALLY_RUNTIME_COUNTING_THREAD_LABELS_H
#define JTALLY_RUNTIME_COUNTING_THREAD_LABELS_H

#include "runtime/base/interned.h"

#include <stdbool.h>

// Starts out zeroed.
struct thread_labels {
    struct interned *names;
    struct interned *families; // such as `request-*`
    bool full;                 // new names now join a family
};

// The name itself, its family, or LEDGER_OTHER_THREADS. `rows` is how many rows the totals hold now.
const char *thread_labels_choose(struct thread_labels *labels, const char *name, size_t rows);

void thread_labels_clear(struct thread_labels *labels);

#endif
