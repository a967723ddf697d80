#include "tools/analysis/call_paths.h"

#include "runtime/model/stack_match.h"
#include "tools/base/cli.h"

#include <stdlib.h>

static size_t fill_frames(struct place *frames, const struct row_key *key, const struct matched_stack *matched) {
    size_t depth = 0;
    if (matched) {
        for (size_t i = matched->stack->key.depth; i > matched->first_frame; i--)
            frames[depth++] = matched->stack->key.frames[i - 1];
        if (matched->has_site)
            return depth;
    } else if (key->caller.method) {
        frames[depth++] = key->caller;
    }
    if (key->via && key->via != key->site.method)
        frames[depth++] = (struct place){.method = key->via};
    frames[depth++] = key->site;
    return depth;
}

static uint64_t share(uint64_t value, uint64_t part, uint64_t whole) {
    return part >= whole ? value : (uint64_t)((unsigned __int128)value * part / whole);
}

// What the stacks up to a running sum of weights get. Taking differences of these loses nothing to rounding.
static struct totals share_so_far(const struct row *row, uint64_t weight, uint64_t all_weight) {
    uint64_t objects = share(row->totals.objects, weight, all_weight);
    bool same_size = row->totals.objects && !snapshot_is_array(row->key.type);
    return (struct totals){objects, same_size ? share(row->totals.bytes, objects, row->totals.objects)
                                              : share(row->totals.bytes, weight, all_weight)};
}

void call_paths_walk(const struct snapshot *snapshot, call_path_visitor *visit, void *context) {
    struct stack_match *match = stack_match_new(snapshot);
    struct place *frames = calloc(CALL_PATHS_MAX_DEPTH, sizeof *frames);
    cli_need_memory(match && frames);
    for (const struct row *row = snapshot->rows; row; row = row->hh.next) {
        const struct matched_stack *matched = stack_match_of(match, row);
        uint64_t all_weight = 0;
        for (const struct matched_stack *each = matched; each; each = each->next)
            all_weight = snapshot_sum(all_weight, each->stack->weight);
        uint64_t weight = 0;
        struct totals given = {0};
        do {
            weight = snapshot_sum(weight, matched ? matched->stack->weight : 0);
            struct totals due = share_so_far(row, weight, all_weight);
            struct totals totals = totals_less(due, given);
            struct figure figures[] = {
                [MEASURED_OBJECTS] = {.value = totals.objects}, [MEASURED_BYTES] = {.value = totals.bytes}};
            if (totals.objects || totals.bytes)
                visit(&(struct call_path){&row->key, frames, fill_frames(frames, &row->key, matched), figures, row,
                                          totals},
                      context);
            given = due;
        } while (matched && (matched = matched->next));
    }
    free(frames);
    stack_match_free(match);
}

void call_paths_walk_table(const struct snapshot *snapshot, const struct measure_table *table, call_path_visitor *visit,
                           void *context) {
    if (table == &measured_allocation) {
        call_paths_walk(snapshot, visit, context);
        return;
    }
    struct place *frames = calloc(CALL_PATHS_MAX_DEPTH, sizeof *frames);
    cli_need_memory(frames);
    for (const struct table_row *row = table->rows; row; row = row->hh.next) {
        const struct table_key *key = &row->key;
        for (size_t i = 0; i < key->depth; i++)
            frames[i] = key->frames[key->depth - 1 - i];
        size_t depth = key->depth ? key->depth : fill_frames(frames, &key->row, NULL);
        visit(&(struct call_path){.key = &key->row, .frames = frames, .depth = depth, .figures = row->figures},
              context);
    }
    free(frames);
}
