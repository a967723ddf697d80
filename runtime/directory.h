// Finds a thread's table by its id, where Thread has no field for it. runtime/probe/JTallyDirectory.java reads an entry
// with no test: it is relative to the empty table, and so is 0 for a thread that has none.
#ifndef JTALLY_RUNTIME_DIRECTORY_H
#define JTALLY_RUNTIME_DIRECTORY_H

#include "runtime/counters.h"

// Address space only: a page takes memory while a live thread's entry is in it.
enum {
    DIRECTORY_ENTRIES = 1 << 25
};

// The entries, or NULL if there is no room for them. The rest need it to have succeeded.
const void *directory_open(void);

struct counter_table *directory_find(int64_t thread_id);
// Of two live threads whose ids share an entry, the first keeps it.
void directory_enter(struct counter_table *table);
void directory_leave(const struct counter_table *table);

#endif
