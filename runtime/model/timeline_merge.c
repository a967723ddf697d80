// Lines two timelines up by wall-clock time. The result has a border wherever either has one.
#include "runtime/model/timeline.h"

#include <sys/param.h>

struct source {
    const struct timeline *timeline;
    uint64_t shift; // from its own origin to the result's
    size_t slice, pause;
};

static const struct timeline_slice *current_slice(const struct source *source) {
    bool left = source->slice < timeline_slice_count(source->timeline);
    return left ? timeline_slice(source->timeline, source->slice) : NULL;
}

static uint64_t next_border(const struct source *source, uint64_t now) {
    const struct timeline_slice *slice = current_slice(source);
    if (!slice)
        return UINT64_MAX;
    return now < source->shift ? source->shift : slice->end + source->shift;
}

// Rounds the running sum, not each piece, so that the pieces of a slice add up to it exactly.
static uint64_t piece_of(uint64_t amount, const struct timeline_slice *slice, uint64_t start, uint64_t end) {
    uint64_t length = slice->end - slice->start;
    return totals_share(amount, end - slice->start, length) - totals_share(amount, start - slice->start, length);
}

// Adds what the source holds from `start` to `end`, and returns its bytes. A peak goes with the piece that it starts
// in.
static uint64_t take_piece(struct timeline *merged, struct source *source, uint64_t start, uint64_t end,
                           struct timeline_peak *peak) {
    const struct timeline_slice *slice = current_slice(source);
    if (!slice || start < source->shift)
        return 0;
    start -= source->shift;
    end -= source->shift;
    uint64_t bytes = 0;
    for (const struct timeline_cell *cell = slice->cells; cell < slice->cells + slice->cell_count; cell++) {
        struct totals piece = {piece_of(cell->totals.objects, slice, start, end),
                               piece_of(cell->totals.bytes, slice, start, end)};
        timeline_add(merged, *cell->location, cell->thread->method, piece);
        bytes += piece.bytes;
    }
    const struct timeline_peak *own = &slice->peak;
    if (own->start >= start && own->start < end && timeline_peak_rate(own) > timeline_peak_rate(peak))
        *peak = (struct timeline_peak){own->start + source->shift, own->end + source->shift, own->bytes};
    if (end == slice->end)
        source->slice++;
    return bytes;
}

static bool merge_slices(struct timeline *merged, struct source *a, struct source *b) {
    for (uint64_t start = 0, end; (end = MIN(next_border(a, start), next_border(b, start))) != UINT64_MAX;
         start = end) {
        struct timeline_peak peak = {start, end, 0}, whole = peak;
        whole.bytes = take_piece(merged, a, start, end, &peak);
        whole.bytes += take_piece(merged, b, start, end, &peak);
        if (!timeline_close_slice(merged, end, timeline_peak_rate(&peak) > timeline_peak_rate(&whole) ? &peak : &whole))
            return false;
    }
    return true;
}

static uint64_t next_pause(const struct source *source) {
    if (source->pause == timeline_pause_count(source->timeline))
        return UINT64_MAX;
    return timeline_pause(source->timeline, source->pause)->start + source->shift;
}

static void merge_pauses(struct timeline *merged, struct source *a, struct source *b) {
    while (MIN(next_pause(a), next_pause(b)) != UINT64_MAX) {
        struct source *source = next_pause(a) <= next_pause(b) ? a : b;
        struct timeline_pause pause = *timeline_pause(source->timeline, source->pause++);
        pause.start += source->shift;
        pause.end += source->shift;
        timeline_add_pause(merged, pause);
    }
}

struct timeline *timeline_merge(const struct timeline *first, const struct timeline *second) {
    if (!first || !second)
        return timeline_copy(first ? first : second);
    const struct timeline_clock *x = timeline_clock(first), *y = timeline_clock(second);
    struct timeline_clock clock = {
        .origin = MIN(x->origin, y->origin),
        .period = MAX(x->period, y->period),
        .observed = MIN(x->observed + y->observed, TIMELINE_MAX_TIME),
        .readings = MIN(x->readings + y->readings, TIMELINE_MAX_TIME),
        .merged_readings = MIN(x->merged_readings + y->merged_readings, TIMELINE_MAX_TIME),
    };
    struct source a = {.timeline = first, .shift = x->origin - clock.origin};
    struct source b = {.timeline = second, .shift = y->origin - clock.origin};
    struct timeline *merged = timeline_new(clock.origin, clock.period);
    if (!merged || !merge_slices(merged, &a, &b)) {
        timeline_free(merged);
        return NULL;
    }
    merge_pauses(merged, &a, &b);
    timeline_set_clock(merged, clock);
    return merged;
}
