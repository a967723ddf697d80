// What each line costs in all: the bytes that it allocates, what of them survives, its CPU time, and its estimated part
// of the garbage collector's CPU time.
//
// The garbage collector's time is how often it runs times how long each run takes. So half of it is shared out by the
// bytes that reach the heap, and half by the bytes that collections have to copy or mark. Without survival, all goes by
// bytes.
#ifndef JTALLY_TOOLS_ANALYSIS_LINE_COSTS_H
#define JTALLY_TOOLS_ANALYSIS_LINE_COSTS_H

#include "runtime/model/snapshot.h"

// Walk them with: for (const struct line_cost *line = costs.lines; line; line = line->hh.next).
struct line_cost {
    struct place location;
    uint64_t bytes, heap_bytes; // the second leaves out what the JIT is known to have removed
    uint64_t survived, copied, live;
    uint64_t cpu_ns, gc_ns;
    UT_hash_handle hh;
};

struct line_costs {
    struct line_cost *lines; // by falling sum of the two times
    uint64_t cpu_ns;         // of the whole profile, the garbage collector included
    uint64_t gc_ns;
    uint64_t other_ns; // of no line: the JIT compiler, jtally and so on
    bool has_survival, uses_survival;
};

// No lines unless the snapshot has both allocations and CPU time. The names belong to it. Exits when memory runs out.
struct line_costs line_costs_of(const struct snapshot *snapshot);
void line_costs_free(struct line_costs *costs);

#endif
