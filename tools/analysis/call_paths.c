#include "tools/analysis/call_paths.h"

#include "runtime/base/tables.h"
#include "runtime/model/estimates.h"
#include "tools/analysis/caller_stacks.h"
#include "tools/analysis/stack_spread.h"
#include "tools/base/cli.h"

#include <stdlib.h>

// Steps of this size, in 64 bits, fall evenly over the whole range.
#define GOLDEN_STEP UINT64_C(0x9e3779b97f4a7c15)

struct path_walker {
    call_path_visitor *visit;
    void *context;
    bool labels;
    struct place *frames;
    const struct caller_stacks *callers;
    struct stack_spread *spreads;
    uint64_t all_bytes, stack_count;
    uint64_t rounding; // a fraction in 64 bits, which differs from row to row
};

// Each of these adds frames after the first `depth`, and returns the new depth.
static size_t append_stack(struct place *frames, size_t depth, const struct stack_key *stack, size_t first_frame) {
    for (size_t i = stack->depth; i > first_frame; i--)
        frames[depth++] = stack->frames[i - 1];
    return depth;
}

static size_t append_below_caller(struct place *frames, size_t depth, const struct row_key *key) {
    if (key->via && key->via != key->site.method)
        frames[depth++] = (struct place){.method = key->via};
    frames[depth++] = key->site;
    return depth;
}

static size_t append_short_stack(struct place *frames, size_t depth, const struct row_key *key) {
    if (key->caller.method)
        frames[depth++] = key->caller;
    return append_below_caller(frames, depth, key);
}

static size_t fill_own(struct place *frames, const struct row_key *key, const struct matched_stack *matched) {
    size_t depth = append_stack(frames, 0, &matched->stack->key, matched->first_frame);
    return matched->has_site ? depth : append_below_caller(frames, depth, key);
}

static size_t fill_borrowed(struct place *frames, const struct row_key *key, const struct matched_stack *matched) {
    size_t depth = append_stack(frames, 0, &matched->stack->key, matched->first_frame + 1);
    if (caller_stacks_anchor(key).method == key->caller.method)
        return append_short_stack(frames, depth, key);
    frames[depth] = key->site;
    return depth + 1;
}

static void visit_path(const struct path_walker *walker, const struct row *row, size_t depth, struct totals totals,
                       bool unsampled) {
    struct estimates whole = estimates_of_row(row);
    double part = row->totals.bytes ? (double)totals.bytes / (double)row->totals.bytes : 0;
    struct figure figures[] = {[MEASURED_OBJECTS] = {totals.objects, part * whole.objects.variance},
                               [MEASURED_BYTES] = {totals.bytes, part * whole.bytes.variance}};
    walker->visit(&(struct call_path){&row->key, walker->frames, depth, figures, row, totals, unsampled, NULL},
                  walker->context);
}

// `rounding` is added, as a fraction in 64 bits, before the result is rounded down.
static uint64_t share(uint64_t value, uint64_t part, uint64_t whole, uint64_t rounding) {
    if (part >= whole)
        return value;
    return (uint64_t)(((unsigned __int128)value * part + (((unsigned __int128)whole * rounding) >> 64)) / whole);
}

// What the stacks up to a running sum of weights get. Taking differences of these loses nothing to rounding.
// A row that borrows its stacks often has fewer objects than there are stacks. Its objects stay whole, and each such
// row rounds differently, so that they do not all land on the same stack.
static struct totals share_so_far(const struct path_walker *walker, const struct row *row, bool borrowed,
                                  uint64_t weight, uint64_t all_weight) {
    uint64_t objects = share(row->totals.objects, weight, all_weight, borrowed ? walker->rounding : 0);
    bool by_objects = row->totals.objects && (borrowed || !snapshot_is_array(row->key.type));
    return (struct totals){objects, by_objects ? share(row->totals.bytes, objects, row->totals.objects, 0)
                                               : share(row->totals.bytes, weight, all_weight, 0)};
}

// Gives a stack what the row is now `due`, less what the stacks before it were `given`.
static void give(const struct path_walker *walker, const struct row *row, bool borrowed,
                 const struct matched_stack *stack, struct totals due, struct totals *given) {
    struct totals part = totals_less(due, *given);
    if (part.objects || part.bytes)
        visit_path(walker, row, (borrowed ? fill_borrowed : fill_own)(walker->frames, &row->key, stack), part, false);
    *given = due;
}

// Equal pieces go to the stacks at even steps of weight. The first step differs from row to row, so that over many
// rows each stack gets its share.
static void divide_in_pieces(const struct path_walker *walker, const struct row *row, bool borrowed,
                             const struct stack_spread *spread, uint64_t pieces) {
    uint64_t all_weight = spread->stacks[spread->count - 1].weight_so_far;
    // The halves are swapped, or the step would decide as well which piece a lone object falls in.
    uint64_t first = share(all_weight, walker->rounding << 32 | walker->rounding >> 32, UINT64_MAX, 0) / pieces;
    struct totals given = {0};
    const struct matched_stack *stack = stack_spread_at(spread, first);
    for (uint64_t piece = 1; piece <= pieces; piece++) {
        const struct matched_stack *next =
            piece < pieces ? stack_spread_at(spread, first + share(all_weight, piece, pieces, 0)) : NULL;
        if (next != stack)
            give(walker, row, borrowed, stack, share_so_far(walker, row, borrowed, piece, pieces), &given);
        stack = next;
    }
}

// Thousands of rows can share thousands of stacks, and every pair would be a path. So only the first row that has
// them as its own is sure to get them all. Any other gets a few, and more by its share of the profile's bytes.
static void divide_row(struct path_walker *walker, const struct row *row, const struct matched_stack *stacks,
                       bool borrowed) {
    const struct stack_spread *spread = stack_spread_of(&walker->spreads, stacks, borrowed);
    uint64_t pieces = CALL_PATHS_PER_ROW + share(walker->stack_count, row->totals.bytes, walker->all_bytes, 0);
    if (spread->count > pieces && (borrowed || spread->uses > 1)) {
        divide_in_pieces(walker, row, borrowed, spread, pieces);
        return;
    }
    uint64_t all_weight = spread->stacks[spread->count - 1].weight_so_far;
    struct totals given = {0};
    for (const struct spread_stack *each = spread->stacks; each < spread->stacks + spread->count; each++)
        give(walker, row, borrowed, each->matched, share_so_far(walker, row, borrowed, each->weight_so_far, all_weight),
             &given);
}

// A thread with no sample at all has only short stacks, so there is nothing to tell them apart from.
static void visit_unsampled(const struct path_walker *walker, const struct row *row) {
    size_t depth = 0;
    if (walker->labels && caller_stacks_sampled_thread(walker->callers, &row->key))
        walker->frames[depth++] = (struct place){.method = CALL_PATHS_UNSAMPLED};
    if (row->totals.objects || row->totals.bytes)
        visit_path(walker, row, append_short_stack(walker->frames, depth, &row->key), row->totals, true);
}

static void walk_allocation(const struct snapshot *snapshot, struct path_walker *walker) {
    struct stack_match *match = stack_match_new(snapshot);
    cli_need_memory(match);
    struct caller_stacks *callers = caller_stacks_new(snapshot, match);
    walker->callers = callers;
    walker->all_bytes = snapshot_sum(snapshot_totals(snapshot).bytes, 1);
    walker->stack_count = HASH_COUNT(snapshot->stacks);
    for (const struct row *row = snapshot->rows; row; row = row->hh.next, walker->rounding += GOLDEN_STEP) {
        const struct matched_stack *own = stack_match_of(match, row);
        const struct matched_stack *stacks = own ? own : caller_stacks_of(callers, &row->key);
        if (stacks)
            divide_row(walker, row, stacks, !own);
        else
            visit_unsampled(walker, row);
    }
    TABLE_FREE(walker->spreads);
    caller_stacks_free(callers);
    stack_match_free(match);
}

static void walk_declared(const struct measure_table *table, const struct path_walker *walker) {
    for (const struct table_row *row = table->rows; row; row = row->hh.next) {
        const struct table_key *key = &row->key;
        struct stack_key stack = {.frames = key->frames, .depth = key->depth};
        struct call_path path = {.key = &key->row, .frames = walker->frames, .figures = row->figures};
        path.unsampled = !key->depth;
        path.distribution = &row->distribution;
        path.depth =
            key->depth ? append_stack(walker->frames, 0, &stack, 0) : append_short_stack(walker->frames, 0, &key->row);
        walker->visit(&path, walker->context);
    }
}

static void walk(const struct snapshot *snapshot, const struct measure_table *table, struct path_walker walker) {
    walker.frames = calloc(CALL_PATHS_MAX_DEPTH, sizeof *walker.frames);
    cli_need_memory(walker.frames);
    if (table == &measured_allocation)
        walk_allocation(snapshot, &walker);
    else
        walk_declared(table, &walker);
    free(walker.frames);
}

void call_paths_walk_table(const struct snapshot *snapshot, const struct measure_table *table, call_path_visitor *visit,
                           void *context) {
    // Unless the profile says that stacks were sampled throughout, the lack of one means nothing.
    bool labels = snapshot->facts.stack_interval != 0;
    walk(snapshot, table, (struct path_walker){.visit = visit, .context = context, .labels = labels});
}

void call_paths_walk(const struct snapshot *snapshot, call_path_visitor *visit, void *context) {
    walk(snapshot, &measured_allocation, (struct path_walker){.visit = visit, .context = context});
}
