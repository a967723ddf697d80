// The references between a heap's objects, and the shortest path from a root to each. It holds no value of any field.
#ifndef JTALLY_RUNTIME_SURVIVAL_HEAP_GRAPH_H
#define JTALLY_RUNTIME_SURVIVAL_HEAP_GRAPH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum link_kind {
    LINK_NONE,
    // From a root. A path starts at one of the first two if it can, since those last.
    LINK_STATIC_FIELD,
    LINK_THREAD,
    LINK_LOCAL_VARIABLE,
    LINK_NATIVE,
    LINK_JVM,
    // From an object.
    LINK_FIELD,
    LINK_STATIC_OF_UNLOADABLE, // a static field that lasts only while something keeps its class's loader
    LINK_ELEMENT,
    LINK_CLASS,    // to its class
    LINK_OF_CLASS, // from a class to its loader, its constants and the like
};

struct heap_link {
    uint32_t kind : 4;
    uint32_t index : 28; // of the field, or of the method that has the variable
};

// Objects are numbered from 1. A class is an object too.
struct heap_object {
    uint32_t type; // its class, or 0 if that is not known
    uint32_t first_edge;
    // The last step of its path. With a root, `holder` is 0 or the class that has the static field.
    // Until paths are found, it is the array that was last seen to hold the object.
    uint32_t holder;
    struct heap_link link; // LINK_NONE if there is no path
};

struct heap_edge {
    uint32_t next, target;
    struct heap_link link;
};

struct heap_root {
    uint32_t holder, target;
    struct heap_link link;
};

// All zero is the empty graph.
struct heap_graph {
    struct heap_object *objects;
    struct heap_edge *edges;
    struct heap_root *roots;
    size_t object_count, edge_count, root_count; // the first two include an unused entry 0
    uint32_t *order;                             // the objects that have a path, each after its holder
    size_t reached;
};

// The new object's number, or 0 when memory runs out.
uint32_t heap_graph_add_object(struct heap_graph *graph, uint32_t type);
// False when memory runs out. An array that holds an object many times gets one link to it.
bool heap_graph_add_link(struct heap_graph *graph, uint32_t holder, uint32_t target, struct heap_link link);

// Whether this field of this class is the referent of a java.lang.ref.Reference.
typedef bool heap_graph_is_weak(void *context, uint32_t type, uint32_t field);

// Gives each object its path, which leads through a referent only if there is no other. False when memory runs out.
bool heap_graph_find_paths(struct heap_graph *graph, heap_graph_is_weak *is_weak, void *context);

static inline bool heap_graph_is_root(struct heap_link link) {
    return link.kind < LINK_FIELD;
}

void heap_graph_free(struct heap_graph *graph);

#endif
