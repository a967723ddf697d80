// Divides the anonymous memory that the mappings cannot tell apart, by what the JVM and malloc say that they hold. No
// claim gets more than is resident, and what nobody claims stays unexplained.
#ifndef JTALLY_RUNTIME_MEMORY_MEMORY_CLAIMS_H
#define JTALLY_RUNTIME_MEMORY_MEMORY_CLAIMS_H

#include "runtime/memory/c_allocator.h"

struct memory_claims {
    uint64_t metaspace, card_tables, mark_bitmaps;
    struct malloc_usage malloc;
    uint64_t direct; // it comes from malloc
};

void memory_claims_settle(const struct mapping_totals *mappings, const struct memory_claims *claims,
                          uint64_t resident[MEMORY_PARTS]);

#endif
