// The ledger as tables of a snapshot.
#ifndef JTALLY_RUNTIME_OFFHEAP_OFFHEAP_TABLES_H
#define JTALLY_RUNTIME_OFFHEAP_OFFHEAP_TABLES_H

#include "runtime/model/snapshot.h"
#include "runtime/offheap/offheap_ledger.h"
#include "runtime/offheap/offheap_verdict.h"

struct offheap_setting {
    uint64_t origin_us; // the wall clock at the ledger's millisecond 0
    struct offheap_moment now;
    struct offheap_collections collections;
    bool follows_malloc;
    bool samples_pools; // some pooled buffers stand for others
};

// False when memory runs out.
bool offheap_tables_fill(const struct offheap_ledger *ledger, const struct offheap_setting *setting,
                         struct snapshot *into);

#endif
