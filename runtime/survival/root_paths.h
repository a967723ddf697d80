// Groups the paths to some objects by the classes and fields along them, and writes the commonest.
#ifndef JTALLY_RUNTIME_SURVIVAL_ROOT_PATHS_H
#define JTALLY_RUNTIME_SURVIVAL_ROOT_PATHS_H

#include "runtime/survival/heap_graph.h"

#include <stdio.h>

// The names must last until root_paths_write returns, and equal names must be equal pointers. None is NULL.
struct heap_namer {
    const char *(*type)(void *context, uint32_t type);
    const char *(*field)(void *context, uint32_t type, uint32_t field); // `pkg.Class.field`
    const char *(*method)(void *context, uint32_t method);
    heap_graph_is_weak *is_weak;
    void *context;
};

struct path_end {
    uint32_t object;
    double bytes, objects; // that it stands for
};

// The most paths that root_paths_write keeps in memory for so many ends.
uint64_t root_paths_most(uint64_t end_count);

// The graph must have its paths. Ends that have none are left out. False when memory runs out.
bool root_paths_write(FILE *out, const struct heap_graph *graph, const struct heap_namer *namer,
                      const struct path_end *ends, size_t end_count);

#endif
