// Decides when a walk of the heap must end. HotSpot exits if malloc fails it during one, so the walk counts the most
// memory that each step can take, in the JVM and here, and ends before that exceeds what was free.
#ifndef JTALLY_RUNTIME_SURVIVAL_WALK_BUDGET_H
#define JTALLY_RUNTIME_SURVIVAL_WALK_BUDGET_H

#include "runtime/survival/heap_graph.h"

enum walk_end {
    WALK_WHOLE,
    WALK_OUT_OF_OBJECTS,
    WALK_OUT_OF_TIME,
    WALK_OUT_OF_MEMORY,
};

struct walk_budget {
    uint64_t objects;
    uint64_t deadline_ns; // on CLOCK_MONOTONIC
    uint64_t bytes;       // for objects and references
    uint64_t references;  // so far
    enum walk_end end;
};

struct walk_outlook {
    int jdk_release;
    uint64_t heap_bytes; // committed
    uint64_t classes, samples;
};

// The free memory without which a walk is not worth starting.
uint64_t walk_budget_least(struct walk_outlook outlook);

// What is left of `free_bytes` for objects and references. It must be no less than walk_budget_least.
uint64_t walk_budget_bytes(struct walk_outlook outlook, uint64_t free_bytes);

// For each reference that the JVM reports. Once false, it stays so: HotSpot goes on with some roots after an abort.
bool walk_budget_allows(struct walk_budget *budget, const struct heap_graph *graph);

#endif
