// Cuts a timeline where an earlier copy of it ends. Only the slice that holds that border has to be divided.
#include "runtime/model/timeline.h"

#include <string.h>

static bool same_names(const struct timeline_cell *one, const struct timeline_cell *other) {
    return one->location->line == other->location->line &&
           strcmp(one->location->method, other->location->method) == 0 &&
           strcmp(one->thread->method, other->thread->method) == 0;
}

static struct totals sum_of_slices(const struct timeline *timeline, size_t count) {
    struct totals sum = {0};
    for (size_t i = 0; i < count; i++)
        totals_add(&sum, timeline_slice(timeline, i)->totals);
    return sum;
}

// What a cell of the slice that begins at `start` has gained since the earlier copy was made.
static struct totals gain_of(const struct timeline_cell *cell, uint64_t start, const struct timeline *earlier) {
    struct totals gain = cell->totals;
    for (size_t i = timeline_find(earlier, start); i < timeline_slice_count(earlier); i++) {
        const struct timeline_slice *slice = timeline_slice(earlier, i);
        for (const struct timeline_cell *before = slice->cells; before < slice->cells + slice->cell_count; before++) {
            if (same_names(cell, before))
                gain = totals_less(gain, before->totals);
        }
    }
    return gain;
}

// The two timelines may have folded different cells, so the gains are scaled to the total, which is known exactly.
static void add_rest_of_slice(struct timeline *cut, const struct timeline_slice *slice, struct totals rest,
                              const struct timeline *earlier) {
    struct totals gains[TIMELINE_MAX_CELLS], all = {0}, so_far = {0}, given = {0};
    for (size_t i = 0; i < slice->cell_count; i++) {
        gains[i] = gain_of(&slice->cells[i], slice->start, earlier);
        totals_add(&all, gains[i]);
    }
    for (size_t i = 0; i < slice->cell_count; i++) {
        totals_add(&so_far, gains[i]);
        struct totals due = {totals_share(rest.objects, so_far.objects, all.objects),
                             totals_share(rest.bytes, so_far.bytes, all.bytes)};
        timeline_add(cut, *slice->cells[i].location, slice->cells[i].thread->method, totals_less(due, given));
        given = due;
    }
    timeline_add(cut, (struct place){TIMELINE_OTHER_LOCATIONS, 0}, NULL, totals_less(rest, given));
}

static bool add_slices(struct timeline *cut, const struct timeline *later, const struct timeline *earlier) {
    uint64_t border = timeline_end(earlier);
    size_t first = timeline_find(later, border);
    struct totals before = sum_of_slices(earlier, timeline_slice_count(earlier));
    struct totals through = sum_of_slices(later, first);
    for (size_t i = first; i < timeline_slice_count(later); i++) {
        const struct timeline_slice *slice = timeline_slice(later, i);
        // A reading that raced with the earlier dump can put some of that dump's counts a slice later.
        bool divided = i == first || through.objects < before.objects || through.bytes < before.bytes;
        struct totals given = i == first ? (struct totals){0} : totals_less(through, before);
        totals_add(&through, slice->totals);
        if (divided)
            add_rest_of_slice(cut, slice, totals_less(totals_less(through, before), given), earlier);
        else
            timeline_add_cells(cut, slice->cells, slice->cell_count);
        struct timeline_peak peak = {timeline_end(cut), slice->end - border, 0};
        if (slice->peak.start >= border)
            peak = (struct timeline_peak){slice->peak.start - border, slice->peak.end - border, slice->peak.bytes};
        if (!timeline_close_slice(cut, slice->end - border, &peak))
            return false;
    }
    return true;
}

static void add_pauses(struct timeline *cut, const struct timeline *later, uint64_t border) {
    for (size_t i = 0; i < timeline_pause_count(later); i++) {
        struct timeline_pause pause = *timeline_pause(later, i);
        if (pause.start < border)
            continue;
        pause.start -= border;
        pause.end -= border;
        timeline_add_pause(cut, pause);
    }
}

struct timeline *timeline_since(const struct timeline *later, const struct timeline *earlier) {
    const struct timeline_clock *now = timeline_clock(later), *before = timeline_clock(earlier);
    struct timeline_clock clock = {
        .origin = now->origin + timeline_end(earlier),
        .period = now->period,
        .observed = snapshot_less(now->observed, before->observed),
        .readings = snapshot_less(now->readings, before->readings),
        .merged_readings = snapshot_less(now->merged_readings, before->merged_readings),
    };
    clock.merged_readings = clock.merged_readings < clock.readings ? clock.merged_readings : clock.readings;
    struct timeline *cut = timeline_new(clock.origin, clock.period);
    if (!cut || !add_slices(cut, later, earlier)) {
        timeline_free(cut);
        return NULL;
    }
    add_pauses(cut, later, timeline_end(earlier));
    timeline_set_clock(cut, clock);
    return cut;
}
