#include "runtime/cpu/cpu_slices.h"

#include "runtime/base/tables.h"
#include "runtime/base/time_series.h"

#include <stdlib.h>
#include <string.h>

enum {
    OPEN_CELLS = 8192
};

struct cpu_cell {
    struct stored_stack *stack;
    uint64_t time_ns, samples;
};

struct cpu_slice {
    uint64_t start_us, end_us;
    size_t count;
    struct cpu_cell cells[CPU_SLICES_MOST_STACKS];
};

struct cpu_slices {
    struct stack_store *stacks;
    uint64_t now_us; // where the open slice starts
    size_t open_count;
    struct cpu_cell open[OPEN_CELLS]; // a stack may stand here many times
    struct cpu_slice closed[CPU_SLICES_MOST];
    struct time_series series; // of `closed`
};

static int by_stack(const void *first, const void *second) {
    const struct cpu_cell *a = first, *b = second;
    return TABLE_ORDER((uintptr_t)a->stack, (uintptr_t)b->stack);
}

static int heaviest_first(const void *first, const void *second) {
    const struct cpu_cell *a = first, *b = second;
    return TABLE_ORDER(b->time_ns, a->time_ns);
}

// Joins the cells of each stack and puts the heaviest first. This and `trim` return how many are left.
static size_t join_repeats(struct cpu_cell *cells, size_t count) {
    qsort(cells, count, sizeof *cells, by_stack);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept && cells[kept - 1].stack == cells[i].stack) {
            cells[kept - 1].time_ns += cells[i].time_ns;
            cells[kept - 1].samples += cells[i].samples;
        } else {
            cells[kept++] = cells[i];
        }
    }
    qsort(cells, kept, sizeof *cells, heaviest_first);
    return kept;
}

static size_t trim(struct stack_store *stacks, struct cpu_cell *cells, size_t count, size_t whole, size_t most) {
    count = join_repeats(cells, count);
    if (count <= most)
        return count;
    for (size_t i = whole; i < count; i++)
        cells[i].stack = stack_store_shortened(stacks, cells[i].stack);
    count = join_repeats(cells, count);
    for (size_t i = most - 1; count > most && i < count; i++)
        cells[i].stack = stack_store_other(stacks);
    return join_repeats(cells, count);
}

void cpu_slices_add(struct cpu_slices *slices, struct stored_stack *stack, uint64_t time_ns, uint64_t samples) {
    if (slices->open_count == OPEN_CELLS)
        slices->open_count = trim(slices->stacks, slices->open, OPEN_CELLS, OPEN_CELLS / 4, OPEN_CELLS / 2);
    slices->open[slices->open_count++] = (struct cpu_cell){stack, time_ns, samples};
}

static void fill(struct cpu_slices *slices, struct cpu_slice *slice, struct cpu_cell *cells, size_t count) {
    slice->count = trim(slices->stacks, cells, count, CPU_SLICES_WHOLE_STACKS, CPU_SLICES_MOST_STACKS);
    memcpy(slice->cells, cells, slice->count * sizeof *cells);
}

static double length_for_age(const void *owner, size_t i) {
    const struct cpu_slices *slices = owner;
    const struct cpu_slice *first = &slices->closed[i];
    return (double)(first[1].end_us - first->start_us) / (double)(slices->now_us - first->start_us);
}

static bool join_slices(void *owner, size_t i) {
    struct cpu_slice *first = &((struct cpu_slices *)owner)->closed[i], *second = first + 1;
    struct cpu_cell both[2 * CPU_SLICES_MOST_STACKS];
    memcpy(both, first->cells, first->count * sizeof *both);
    memcpy(both + first->count, second->cells, second->count * sizeof *both);
    fill(owner, second, both, first->count + second->count);
    second->start_us = first->start_us;
    return true;
}

struct cpu_slices *cpu_slices_new(struct stack_store *stacks, uint64_t start_us) {
    struct cpu_slices *slices = calloc(1, sizeof *slices);
    if (slices) {
        slices->stacks = stacks;
        slices->now_us = start_us;
        slices->series = TIME_SERIES(slices, slices->closed, length_for_age, join_slices);
    }
    return slices;
}

void cpu_slices_free(struct cpu_slices *slices) {
    free(slices);
}

void cpu_slices_close(struct cpu_slices *slices, uint64_t end_us) {
    uint64_t start_us = slices->now_us;
    if (end_us <= start_us)
        return;
    slices->now_us = end_us;
    time_series_make_room(&slices->series);
    struct cpu_slice *slice = &slices->closed[slices->series.count++];
    slice->start_us = start_us;
    slice->end_us = end_us;
    fill(slices, slice, slices->open, slices->open_count);
    slices->open_count = 0;
}

// The samples of one cell are taken to weigh the same.
static bool copy_cell(const struct stack_store *stacks, const struct cpu_slice *slice, const struct cpu_cell *cell,
                      struct measure_table *into) {
    struct stack_key_parts parts;
    struct table_key key = stack_store_key(stacks, cell->stack, &parts);
    key.start_us = slice->start_us;
    key.end_us = slice->end_us;
    double time = (double)cell->time_ns;
    struct figure figures[MEASURE_TABLE_MAX_MEASURES] = {
        [CPU_TIME_INDEX] = {cell->time_ns, cell->samples ? time * time / (double)cell->samples : 0},
        [CPU_SAMPLES_INDEX] = {cell->samples, 0},
    };
    return measure_table_add(into, &key, figures) != NULL;
}

bool cpu_slices_copy(const struct cpu_slices *slices, struct measure_table *into) {
    for (const struct cpu_slice *slice = slices->closed; slice < slices->closed + slices->series.count; slice++)
        for (size_t i = 0; i < slice->count; i++)
            if (!copy_cell(slices->stacks, slice, &slice->cells[i], into))
                return false;
    return true;
}
