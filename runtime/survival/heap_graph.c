#include "runtime/survival/heap_graph.h"

#include "runtime/base/array.h"

#include <stdlib.h>

// Entry 0 stays unused, and the numbers of the others must fit in 32 bits.
#define APPEND_NUMBERED(items, count, ...) \
    ((count) < UINT32_MAX && ((count) || ARRAY_RESIZE(items, count, 1)) && ARRAY_APPEND(items, count, __VA_ARGS__))

uint32_t heap_graph_add_object(struct heap_graph *graph, uint32_t type) {
    bool added = APPEND_NUMBERED(graph->objects, graph->object_count, (struct heap_object){.type = type});
    return added ? (uint32_t)graph->object_count - 1 : 0;
}

bool heap_graph_add_link(struct heap_graph *graph, uint32_t holder, uint32_t target, struct heap_link link) {
    if (heap_graph_is_root(link))
        return ARRAY_APPEND(graph->roots, graph->root_count, (struct heap_root){holder, target, link});
    if (link.kind == LINK_ELEMENT) {
        if (graph->objects[target].holder == holder)
            return true;
        graph->objects[target].holder = holder;
    }
    struct heap_edge edge = {graph->objects[holder].first_edge, target, link};
    if (!APPEND_NUMBERED(graph->edges, graph->edge_count, edge))
        return false;
    graph->objects[holder].first_edge = (uint32_t)graph->edge_count - 1;
    return true;
}

static void reach(struct heap_graph *graph, uint32_t holder, uint32_t target, struct heap_link link) {
    struct heap_object *object = &graph->objects[target];
    if (target == 0 || object->link.kind != LINK_NONE)
        return;
    object->holder = holder;
    object->link = link;
    graph->order[graph->reached++] = target;
}

// Goes on breadth first from the object at this place in the order. With no `is_weak`, it follows every field.
static void spread(struct heap_graph *graph, size_t next, heap_graph_is_weak *is_weak, void *context) {
    for (; next < graph->reached; next++) {
        uint32_t holder = graph->order[next], type = graph->objects[holder].type;
        for (uint32_t i = graph->objects[holder].first_edge; i; i = graph->edges[i].next) {
            const struct heap_edge *edge = &graph->edges[i];
            if (edge->link.kind != LINK_FIELD || !is_weak || !is_weak(context, type, edge->link.index))
                reach(graph, holder, edge->target, edge->link);
        }
        reach(graph, holder, type, (struct heap_link){.kind = LINK_CLASS});
    }
}

bool heap_graph_find_paths(struct heap_graph *graph, heap_graph_is_weak *is_weak, void *context) {
    if (!(graph->order = calloc(graph->object_count + 1, sizeof *graph->order)))
        return false;
    for (size_t i = 0; i < graph->object_count; i++)
        graph->objects[i].holder = 0;
    for (int lasting = 1; lasting >= 0; lasting--) {
        size_t first = graph->reached;
        for (size_t i = 0; i < graph->root_count; i++)
            if ((graph->roots[i].link.kind <= LINK_THREAD) == lasting)
                reach(graph, graph->roots[i].holder, graph->roots[i].target, graph->roots[i].link);
        spread(graph, first, is_weak, context);
    }
    spread(graph, 0, NULL, NULL);
    return true;
}

void heap_graph_free(struct heap_graph *graph) {
    free(graph->objects);
    free(graph->edges);
    free(graph->roots);
    free(graph->order);
    *graph = (struct heap_graph){0};
}
