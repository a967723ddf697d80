#include "runtime/timeline/cells.h"

#include <math.h>
#include <stdlib.h>

static size_t order_of(const struct timeline_cell *cell) {
    return timeline_name_number(cell->location) * TIMELINE_MAX_NAMES + timeline_name_number(cell->thread);
}

static int by_name(const void *left, const void *right) {
    size_t a = order_of(left), b = order_of(right);
    return (a > b) - (a < b);
}

static int largest_first(const void *left, const void *right) {
    const struct totals *a = &((const struct timeline_cell *)left)->totals;
    const struct totals *b = &((const struct timeline_cell *)right)->totals;
    if (a->bytes != b->bytes)
        return a->bytes < b->bytes ? 1 : -1;
    if (a->objects != b->objects)
        return a->objects < b->objects ? 1 : -1;
    return by_name(left, right);
}

static size_t combine(struct timeline_names *names, struct timeline_cell *cells, size_t count) {
    qsort(cells, count, sizeof *cells, by_name);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (kept > 0 && cells[kept - 1].location == cells[i].location && cells[kept - 1].thread == cells[i].thread) {
            cells[kept - 1].totals.objects += cells[i].totals.objects;
            cells[kept - 1].totals.bytes += cells[i].totals.bytes;
            timeline_names_release(names, cells[i].location);
            timeline_names_release(names, cells[i].thread);
        } else {
            cells[kept++] = cells[i];
        }
    }
    return kept;
}

static void forget(struct timeline_names *names, enum name_kind kind, const struct place **name) {
    timeline_names_release(names, *name);
    *name = timeline_names_hold_other(names, kind);
}

// A cell that is alone with its location would save no room by giving up its thread.
static void fold_threads(struct timeline_names *names, struct timeline_cell *cells, size_t count) {
    qsort(cells, count, sizeof *cells, by_name);
    for (size_t i = 1; i < count; i++) {
        if (cells[i - 1].location == cells[i].location) {
            forget(names, NAME_THREAD, &cells[i - 1].thread);
            forget(names, NAME_THREAD, &cells[i].thread);
        }
    }
}

size_t timeline_cells_reduce(struct timeline_names *names, struct timeline_cell *cells, size_t count, size_t limit) {
    count = combine(names, cells, count);
    if (count <= limit)
        return count;

    qsort(cells, count, sizeof *cells, largest_first);
    fold_threads(names, cells + limit / 2, count - limit / 2);
    count = combine(names, cells, count);
    if (count <= limit)
        return count;

    qsort(cells, count, sizeof *cells, largest_first);
    for (size_t i = limit - 1; i < count; i++) {
        forget(names, NAME_LOCATION, &cells[i].location);
        forget(names, NAME_THREAD, &cells[i].thread);
    }
    return combine(names, cells, count);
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
