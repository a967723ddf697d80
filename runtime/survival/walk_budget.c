#include "runtime/survival/walk_budget.h"

#include "runtime/base/clock.h"
#include "runtime/survival/root_paths.h"

// In bytes. An array counts as it does while it grows, when the old copy and the new one both exist.
enum {
    TAG = 72,          // an entry of HotSpot's tag map, its bucket and its weak handle
    VISIT_STACK = 24,  // a pointer, in an array that doubles
    SAVED_HEADER = 40, // before JDK 19 the walk marks an object in its header, and saves that in two such arrays
    GRAPH_OBJECT = 48, // with its place in the search for paths
    OBJECT = TAG + VISIT_STACK + SAVED_HEADER + GRAPH_OBJECT,
    LINK = 30,
    CLASS = 1024, // HotSpot's list of its fields, and our names
    ROOT_PATH = 176,
    SMALLEST_WALK = 8 << 20,
};

enum {
    // From then on, the marks are in a bitmap with a bit for every 8 bytes, which is made for 64 MB at a time.
    FIRST_WITH_BITMAP = 19,
    HEAP_BYTES_PER_BITMAP_BYTE = 64,
    BITMAP_EDGES = 4 << 20,
    // A quarter of what is free stays so, for the program's native threads and for other processes.
    SPARED_PART = 4,
    REFERENCES_PER_CLOCK_READING = 256,
};

static uint64_t fixed_bytes(struct walk_outlook outlook) {
    uint64_t bitmap = outlook.heap_bytes / HEAP_BYTES_PER_BITMAP_BYTE + BITMAP_EDGES;
    return (outlook.jdk_release >= FIRST_WITH_BITMAP ? bitmap : 0) + outlook.classes * CLASS +
           root_paths_most(outlook.samples) * ROOT_PATH;
}

uint64_t walk_budget_least(struct walk_outlook outlook) {
    uint64_t needed = fixed_bytes(outlook) + (outlook.classes + outlook.samples) * OBJECT + SMALLEST_WALK;
    return needed + needed / (SPARED_PART - 1);
}

uint64_t walk_budget_bytes(struct walk_outlook outlook, uint64_t free_bytes) {
    return free_bytes - free_bytes / SPARED_PART - fixed_bytes(outlook);
}

bool walk_budget_allows(struct walk_budget *budget, const struct heap_graph *graph) {
    if (budget->end != WALK_WHOLE)
        return false;
    if (graph->object_count > budget->objects)
        budget->end = WALK_OUT_OF_OBJECTS;
    else if (graph->object_count * OBJECT + (graph->edge_count + graph->root_count) * LINK > budget->bytes)
        budget->end = WALK_OUT_OF_MEMORY;
    else if (++budget->references % REFERENCES_PER_CLOCK_READING == 0 &&
             clock_ns(CLOCK_MONOTONIC) >= budget->deadline_ns)
        budget->end = WALK_OUT_OF_TIME;
    return budget->end == WALK_WHOLE;
}
