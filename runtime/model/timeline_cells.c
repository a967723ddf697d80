#include "runtime/model/timeline_cells.h"

#include "runtime/base/tables.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static size_t order_of(const struct timeline_cell *cell) {
    return timeline_name_number(cell->location) * TIMELINE_MAX_NAMES + timeline_name_number(cell->thread);
}

static int by_name(const void *left, const void *right) {
    return TABLE_ORDER(order_of(left), order_of(right));
}

// The observer reduces hundreds of cells at every reading, which is too often to sort them or to allocate a table.
struct cell_index {
    uint16_t places[2 * TIMELINE_CELLS_MOST_REDUCED]; // one more than a cell's place; 0 for none
    size_t size;
};

static void clear_index(struct cell_index *index, size_t count) {
    index->size = 1;
    while (index->size < 2 * count)
        index->size *= 2;
    memset(index->places, 0, index->size * sizeof *index->places);
}

// The first cell like this one that the index has met, which may be the cell itself.
static struct timeline_cell *first_alike(struct cell_index *index, struct timeline_cell *cells, size_t place,
                                         bool by_thread) {
    const struct timeline_cell *cell = &cells[place];
    size_t hash = timeline_name_number(cell->location) + (by_thread ? 613 * timeline_name_number(cell->thread) : 0);
    for (;; hash++) {
        uint16_t *entry = &index->places[hash & (index->size - 1)];
        if (!*entry)
            *entry = (uint16_t)(place + 1);
        struct timeline_cell *found = &cells[*entry - 1];
        if (found->location == cell->location && (!by_thread || found->thread == cell->thread))
            return found;
    }
}

static size_t combine(struct timeline_names *names, struct timeline_cell *cells, size_t count) {
    struct cell_index index;
    clear_index(&index, count);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        struct timeline_cell cell = cells[kept] = cells[i];
        struct timeline_cell *first = first_alike(&index, cells, kept, true);
        if (first == &cells[kept]) {
            kept++;
        } else {
            first->totals.objects += cell.totals.objects;
            first->totals.bytes += cell.totals.bytes;
            timeline_names_release(names, cell.location);
            timeline_names_release(names, cell.thread);
        }
    }
    return kept;
}

static bool is_larger(const struct timeline_cell *a, const struct timeline_cell *b) {
    if (a->totals.bytes != b->totals.bytes)
        return a->totals.bytes > b->totals.bytes;
    return a->totals.objects != b->totals.objects ? a->totals.objects > b->totals.objects : order_of(a) < order_of(b);
}

static void swap(struct timeline_cell *a, struct timeline_cell *b) {
    struct timeline_cell held = *a;
    *a = *b;
    *b = held;
}

// Quickselect.
static void move_largest_to_front(struct timeline_cell *cells, size_t count, size_t wanted) {
    for (size_t low = 0, high = count; low < wanted && wanted < high;) {
        swap(&cells[low + (high - low) / 2], &cells[high - 1]);
        size_t larger_end = low;
        for (size_t i = low; i < high - 1; i++)
            if (is_larger(&cells[i], &cells[high - 1]))
                swap(&cells[i], &cells[larger_end++]);
        swap(&cells[larger_end], &cells[high - 1]);
        if (larger_end < wanted)
            low = larger_end + 1;
        else
            high = larger_end;
    }
}

static void forget(struct timeline_names *names, enum name_kind kind, const struct place **name) {
    timeline_names_release(names, *name);
    *name = timeline_names_hold_other(names, kind);
}

// A cell that is alone with its location would save no room by giving up its thread.
static void fold_threads(struct timeline_names *names, struct timeline_cell *cells, size_t count) {
    struct cell_index index;
    clear_index(&index, count);
    for (size_t i = 0; i < count; i++) {
        struct timeline_cell *first = first_alike(&index, cells, i, false);
        if (first != &cells[i]) {
            forget(names, NAME_THREAD, &first->thread);
            forget(names, NAME_THREAD, &cells[i].thread);
        }
    }
}

size_t timeline_cells_reduce(struct timeline_names *names, struct timeline_cell *cells, size_t count, size_t limit) {
    count = combine(names, cells, count);
    if (count > limit) {
        move_largest_to_front(cells, count, limit / 2);
        fold_threads(names, cells + limit / 2, count - limit / 2);
        count = combine(names, cells, count);
    }
    if (count > limit) {
        move_largest_to_front(cells, count, limit - 1);
        for (size_t i = limit - 1; i < count; i++) {
            forget(names, NAME_LOCATION, &cells[i].location);
            forget(names, NAME_THREAD, &cells[i].thread);
        }
        count = combine(names, cells, count);
    }
    qsort(cells, count, sizeof *cells, by_name);
    return count;
}

double timeline_cells_displacement(const struct timeline_slice *earlier, const struct timeline_slice *later) {
    double early_share = (double)(earlier->end - earlier->start) / (double)(later->end - earlier->start);
    double moved = 0;
    size_t e = 0, l = 0;
    while (e < earlier->cell_count || l < later->cell_count) {
        size_t early_name = e < earlier->cell_count ? order_of(&earlier->cells[e]) : SIZE_MAX;
        size_t late_name = l < later->cell_count ? order_of(&later->cells[l]) : SIZE_MAX;
        double early = early_name <= late_name ? (double)earlier->cells[e++].totals.bytes : 0;
        double late = late_name <= early_name ? (double)later->cells[l++].totals.bytes : 0;
        moved += fabs(early - (early + late) * early_share);
    }
    return moved;
}
