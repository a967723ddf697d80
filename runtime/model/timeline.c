#include "runtime/model/timeline.h"

#include "runtime/base/time_series.h"
#include "runtime/model/timeline_cells.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum {
    MAX_OPEN_CELLS = TIMELINE_CELLS_MOST_REDUCED,
    QUARTER = TIMELINE_MAX_SLICES / 4,
};

struct stored_slice {
    struct timeline_slice slice;
    double error; // at most this many bytes lie on the wrong side of any moment within the slice
    struct timeline_cell cells[];
};

struct timeline {
    struct timeline_clock clock;
    struct timeline_names names;
    struct timeline_cell open[MAX_OPEN_CELLS];
    size_t open_count;
    struct stored_slice *slices[TIMELINE_MAX_SLICES];
    float join_errors[TIMELINE_MAX_SLICES]; // the error of slices i and i + 1 as one
    uint64_t joins;
    struct timeline_pause pauses[TIMELINE_MAX_PAUSES];
    struct time_series slice_series, pause_series;
};

static struct stored_slice *allocate_slice(size_t cell_count) {
    return calloc(1, sizeof(struct stored_slice) + MIN(cell_count, TIMELINE_MAX_CELLS) * sizeof(struct timeline_cell));
}

// The slice takes over the cells' references.
static void fill_slice(struct stored_slice *stored, const struct timeline_cell *cells, size_t count) {
    stored->slice.cells = memcpy(stored->cells, cells, count * sizeof *cells);
    stored->slice.cell_count = count;
    for (size_t i = 0; i < count; i++)
        totals_add(&stored->slice.totals, cells[i].totals);
}

static double slice_join_error(const void *owner, size_t i) {
    const struct timeline *timeline = owner;
    const struct stored_slice *earlier = timeline->slices[i], *later = timeline->slices[i + 1];
    return MAX(earlier->error, later->error) + timeline_cells_displacement(&earlier->slice, &later->slice);
}

// The newest quarter is never joined. Every 8th join leaves the next quarter alone too, and every 64th the one after
// that. Slices so move down at a steady pace and meet others of their own size first, where one old, long slice would
// otherwise swallow a burst a reading at a time.
static size_t joinable_slices(uint64_t joins) {
    return (size_t)QUARTER * (joins % 64 == 63 ? 1 : joins % 8 == 7 ? 2 : 3);
}

static bool join_slices(void *owner, size_t i) {
    struct timeline *timeline = owner;
    const struct timeline_slice *first = &timeline->slices[i]->slice, *second = &timeline->slices[i + 1]->slice;
    size_t count = first->cell_count + second->cell_count;
    struct stored_slice *joined = allocate_slice(count);
    if (!joined)
        return false;
    struct timeline_cell cells[2 * TIMELINE_MAX_CELLS];
    memcpy(cells, first->cells, first->cell_count * sizeof *cells);
    memcpy(cells + first->cell_count, second->cells, second->cell_count * sizeof *cells);
    fill_slice(joined, cells, timeline_cells_reduce(&timeline->names, cells, count, TIMELINE_MAX_CELLS));
    joined->slice.start = first->start;
    joined->slice.end = second->end;
    joined->slice.peak =
        timeline_peak_rate(&second->peak) > timeline_peak_rate(&first->peak) ? second->peak : first->peak;
    joined->error = timeline->join_errors[i];
    free(timeline->slices[i]);
    free(timeline->slices[i + 1]);
    timeline->slices[i + 1] = joined;
    timeline->slice_series.joinable = joinable_slices(++timeline->joins);
    return true;
}

static double span_of_pauses(const void *owner, size_t i) {
    const struct timeline_pause *pauses = ((const struct timeline *)owner)->pauses;
    return (double)(pauses[i + 1].end - pauses[i].start);
}

static bool join_pauses(void *owner, size_t i) {
    struct timeline_pause *a = &((struct timeline *)owner)->pauses[i], *b = a + 1;
    *b = (struct timeline_pause){a->start, MAX(a->end, b->end), a->count + b->count, a->paused + b->paused,
                                 MAX(a->longest, b->longest)};
    return true;
}

struct timeline *timeline_new(uint64_t origin, uint64_t period) {
    struct timeline *timeline = calloc(1, sizeof *timeline);
    if (!timeline)
        return NULL;
    timeline->clock = (struct timeline_clock){.origin = origin, .period = period};
    timeline->slice_series = TIME_SERIES(timeline, timeline->slices, slice_join_error, join_slices);
    timeline->slice_series.costs = timeline->join_errors;
    timeline->slice_series.joinable = joinable_slices(0);
    timeline->pause_series = TIME_SERIES(timeline, timeline->pauses, span_of_pauses, join_pauses);
    timeline->pause_series.joinable = TIMELINE_MAX_PAUSES / 2;
    if (!timeline_names_init(&timeline->names)) {
        timeline_free(timeline);
        return NULL;
    }
    return timeline;
}

void timeline_free(struct timeline *timeline) {
    if (!timeline)
        return;
    for (size_t i = 0; i < timeline->slice_series.count; i++)
        free(timeline->slices[i]);
    timeline_names_destroy(&timeline->names);
    free(timeline);
}

void timeline_add_cells(struct timeline *timeline, const struct timeline_cell *cells, size_t count) {
    for (size_t i = 0; i < count; i++)
        timeline_add(timeline, *cells[i].location, cells[i].thread->method, cells[i].totals);
}

struct timeline *timeline_copy(const struct timeline *timeline) {
    struct timeline *copy = timeline_new(0, 0);
    if (!copy)
        return NULL;
    for (size_t i = 0; i < timeline->slice_series.count; i++) {
        const struct timeline_slice *slice = timeline_slice(timeline, i);
        timeline_add_cells(copy, slice->cells, slice->cell_count);
        if (!timeline_close_slice(copy, slice->end, &slice->peak)) {
            timeline_free(copy);
            return NULL;
        }
    }
    timeline_add_cells(copy, timeline->open, timeline->open_count);
    copy->clock = timeline->clock;
    copy->pause_series.count = timeline->pause_series.count;
    memcpy(copy->pauses, timeline->pauses, timeline->pause_series.count * sizeof *timeline->pauses);
    return copy;
}

// Gains come a thread at a time, so most have the name of the one before.
static const struct place *hold_thread(struct timeline *timeline, const char *thread) {
    const struct place *last = timeline->open_count ? timeline->open[timeline->open_count - 1].thread : NULL;
    if (!thread)
        return timeline_names_hold_other(&timeline->names, NAME_THREAD);
    if (last && strcmp(last->method, thread) == 0)
        return timeline_names_hold_again(last);
    return timeline_names_hold(&timeline->names, NAME_THREAD, (struct place){thread, 0});
}

void timeline_add(struct timeline *timeline, struct place location, const char *thread, struct totals totals) {
    if (totals.objects == 0 && totals.bytes == 0)
        return;
    struct timeline_names *names = &timeline->names;
    if (timeline->open_count == MAX_OPEN_CELLS)
        timeline->open_count = timeline_cells_reduce(names, timeline->open, MAX_OPEN_CELLS, MAX_OPEN_CELLS / 2);
    const struct place *held_thread = hold_thread(timeline, thread);
    timeline->open[timeline->open_count++] = (struct timeline_cell){
        .location = timeline_names_hold(names, NAME_LOCATION, location),
        .thread = held_thread,
        .totals = totals,
    };
}

double timeline_peak_rate(const struct timeline_peak *peak) {
    return (double)peak->bytes * 1e9 / (double)(peak->end - peak->start);
}

bool timeline_close_slice(struct timeline *timeline, uint64_t end, const struct timeline_peak *peak) {
    uint64_t start = timeline_end(timeline);
    if (end <= start)
        return false;
    // An idle stretch needs one slice, however many readings it lasts.
    struct timeline_slice *last = start ? &timeline->slices[timeline->slice_series.count - 1]->slice : NULL;
    if (last && last->cell_count == 0 && timeline->open_count == 0) {
        last->end = end;
        return true;
    }
    if (!time_series_make_room(&timeline->slice_series))
        return false;
    timeline->open_count =
        timeline_cells_reduce(&timeline->names, timeline->open, timeline->open_count, TIMELINE_MAX_CELLS);
    struct stored_slice *stored = allocate_slice(timeline->open_count);
    if (!stored)
        return false;
    fill_slice(stored, timeline->open, timeline->open_count);
    stored->slice.start = start;
    stored->slice.end = end;
    stored->slice.peak = peak ? *peak : (struct timeline_peak){start, end, stored->slice.totals.bytes};
    timeline->open_count = 0;
    timeline->slices[timeline->slice_series.count++] = stored;
    return true;
}

void timeline_add_pause(struct timeline *timeline, struct timeline_pause pause) {
    time_series_make_room(&timeline->pause_series);
    size_t index = timeline->pause_series.count++;
    for (; index > 0 && timeline->pauses[index - 1].start > pause.start; index--)
        timeline->pauses[index] = timeline->pauses[index - 1];
    timeline->pauses[index] = pause;
}

const struct timeline_clock *timeline_clock(const struct timeline *timeline) {
    return &timeline->clock;
}

void timeline_set_clock(struct timeline *timeline, struct timeline_clock clock) {
    timeline->clock = clock;
}

uint64_t timeline_achieved_period(const struct timeline *timeline) {
    uint64_t trusted = timeline->clock.readings - timeline->clock.merged_readings;
    return trusted ? timeline->clock.observed / trusted : timeline->clock.observed;
}

double timeline_merged_share(const struct timeline *timeline) {
    return timeline->clock.readings ? (double)timeline->clock.merged_readings / (double)timeline->clock.readings : 0;
}

uint64_t timeline_end(const struct timeline *timeline) {
    return timeline->slice_series.count ? timeline->slices[timeline->slice_series.count - 1]->slice.end : 0;
}

size_t timeline_slice_count(const struct timeline *timeline) {
    return timeline->slice_series.count;
}

const struct timeline_slice *timeline_slice(const struct timeline *timeline, size_t index) {
    return &timeline->slices[index]->slice;
}

size_t timeline_find(const struct timeline *timeline, uint64_t time) {
    size_t low = 0, high = timeline->slice_series.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (timeline->slices[middle]->slice.end > time)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

size_t timeline_pause_count(const struct timeline *timeline) {
    return timeline->pause_series.count;
}

const struct timeline_pause *timeline_pause(const struct timeline *timeline, size_t index) {
    return &timeline->pauses[index];
}
