// Finds stretches in which one location, or the whole program, allocates far faster than before and after.
//
// Seen closely enough, every program allocates in fits: it sleeps, waits for a core, or stops for the garbage
// collector. So the usual rate is a median over bins that are longer than those fits, and a burst must stand out from
// it both in rate and in amount. It is judged against each side in turn, so that a lasting change of pace is no burst.
#include "runtime/base/tables.h"
#include "runtime/base/units.h"
#include "tools/base/cli.h"
#include "tools/findings/base/blame.h"
#include "tools/findings/base/cause.h"
#include "tools/findings/base/curve.h"
#include "tools/findings/base/words.h"
#include "tools/findings/kinds/kinds.h"

#include <math.h>
#include <stdlib.h>

#define MILLISECOND ((int64_t)UNITS_MILLISECOND)
#define SHORTEST_BIN (64 * MILLISECOND)
#define LONGEST_BIN (MILLISECOND * 1000 * 3600 * 24)
#define LONGEST_LULL (40 * MILLISECOND) // within one burst, pauses aside
#define PAUSE_REACH (100 * MILLISECOND) // how long after a burst a pause still follows it
#define START_UP (500 * MILLISECOND)    // every program builds its tables first
#define MEBIBYTE (1024.0 * 1024)
#define LEAST_BYTES (MEBIBYTE / 2)

enum {
    SIDE_BINS = CURVE_MAX_BINS / 2,
    LEAST_SIDE_BINS = 2,
    RATE_FACTOR = 8,       // over the usual rate of the same curve
    AMOUNT_IN_BINS = 4,    // at that usual rate
    TOTAL_RATE_FACTOR = 2, // over the usual rate of the whole program
    MAX_LISTED = 100,
    MAX_PAUSES_LISTED = 3,
};

struct stretch {
    int64_t start, end;
    double bytes;
};

struct burst_search {
    const struct timeline *timeline;
    int64_t bin;
    struct curve all, one;
    bool in_burst[TIMELINE_MAX_SLICES];
    double location_bytes[TIMELINE_MAX_NAMES];
    struct stretch bursts[TIMELINE_MAX_SLICES];
    size_t burst_count;
};

static struct stretch span(const struct curve *curve, size_t first, size_t last) {
    return (struct stretch){(int64_t)timeline_slice(curve->timeline, first)->start,
                            (int64_t)timeline_slice(curve->timeline, last)->end,
                            curve->before[last + 1] - curve->before[first]};
}

static double rate_of(struct stretch stretch) {
    return stretch.bytes / (double)(stretch.end - stretch.start);
}

// The higher of the two sides; NaN, which fails every comparison, if both are too short.
static double usual_rate(const struct burst_search *search, const struct curve *curve, struct stretch stretch) {
    int64_t bin = search->bin;
    return fmax(curve_usual_rate(curve, stretch.start - SIDE_BINS * bin, bin, SIDE_BINS, LEAST_SIDE_BINS),
                curve_usual_rate(curve, stretch.end, bin, SIDE_BINS, LEAST_SIDE_BINS));
}

// A little, allocated slowly, troubles no garbage collector however quiet the rest is.
static double least_bytes(struct stretch stretch) {
    if (stretch.start < START_UP)
        return 16 * MEBIBYTE;
    return fmin(fmax(LEAST_BYTES, 32 * MEBIBYTE * (double)(stretch.end - stretch.start) / 1e9), 4 * MEBIBYTE);
}

// Too long for a burst, or only a piece of something that goes on.
static bool is_phase(const struct burst_search *search, const struct curve *curve, struct stretch stretch) {
    int64_t bin = search->bin;
    double next_door = fmax(curve_bytes(curve, stretch.start - bin, stretch.start),
                            curve_bytes(curve, stretch.end, stretch.end + bin));
    return stretch.end - stretch.start > SIDE_BINS * bin || next_door / (double)bin > rate_of(stretch) / 2;
}

static bool stands_out(const struct burst_search *search, const struct curve *curve, struct stretch stretch) {
    if (stretch.bytes < least_bytes(stretch) || is_phase(search, curve, stretch))
        return false;
    double usual = usual_rate(search, curve, stretch), usual_total = usual_rate(search, &search->all, stretch);
    struct stretch total = {stretch.start, stretch.end, curve_bytes(&search->all, stretch.start, stretch.end)};
    return rate_of(stretch) >= RATE_FACTOR * usual && stretch.bytes >= AMOUNT_IN_BINS * usual * (double)search->bin &&
           rate_of(total) >= TOTAL_RATE_FACTOR * usual_total && stretch.bytes >= usual_total * 10 * MILLISECOND;
}

// Cuts the thin ends off a run of fast slices, and marks the rest if it is a burst.
static void judge(struct burst_search *search, const struct curve *curve, size_t first, size_t last) {
    double toll = rate_of(span(curve, first, last)) / 4, gain = 0, best_gain = 0;
    size_t best_first = first, best_last = last;
    for (size_t from = first, i = first; i <= last; i++) {
        struct stretch slice = span(curve, i, i);
        gain += slice.bytes - toll * (double)(slice.end - slice.start);
        if (gain <= 0) {
            gain = 0;
            from = i + 1;
        } else if (gain > best_gain) {
            best_gain = gain;
            best_first = from;
            best_last = i;
        }
    }
    // A large part beyond a long wait is no thin end.
    if (best_first > first && span(curve, first, best_first - 1).bytes > span(curve, first, last).bytes / 20)
        best_first = first;
    if (best_last < last && span(curve, best_last + 1, last).bytes > span(curve, first, last).bytes / 20)
        best_last = last;
    if (stands_out(search, curve, span(curve, best_first, best_last)))
        for (size_t i = best_first; i <= best_last; i++)
            search->in_burst[i] = true;
}

static bool is_lull(const struct timeline *timeline, int64_t start, int64_t end) {
    double running = (double)(end - start);
    for (size_t i = 0; running > LONGEST_LULL && i < timeline_pause_count(timeline); i++) {
        const struct timeline_pause *pause = timeline_pause(timeline, i);
        double overlap = fmin((double)end, (double)pause->end) - fmax((double)start, (double)pause->start);
        if (overlap > 0)
            running -= fmin(overlap, (double)pause->longest);
    }
    return running <= LONGEST_LULL;
}

static void search_curve(struct burst_search *search, const struct curve *curve) {
    int64_t bin = search->bin, bin_number = -1;
    double usual = NAN;
    size_t first = SIZE_MAX, last = 0;
    for (size_t i = 0; i < timeline_slice_count(search->timeline); i++) {
        if (curve_slice_bytes(curve, i) == 0)
            continue;
        struct stretch slice = span(curve, i, i);
        if (slice.start / bin != bin_number) {
            bin_number = slice.start / bin;
            usual = curve_usual_rate(curve, (bin_number - SIDE_BINS) * bin, bin, 2 * SIDE_BINS, LEAST_SIDE_BINS);
        }
        double nearby = curve_bytes(curve, slice.start - bin / 2, slice.end + bin / 2);
        if (!(rate_of(slice) >= RATE_FACTOR * usual && nearby >= AMOUNT_IN_BINS * usual * (double)bin))
            continue;
        if (first != SIZE_MAX && !is_lull(search->timeline, span(curve, last, last).end, slice.start)) {
            judge(search, curve, first, last);
            first = SIZE_MAX;
        }
        first = first == SIZE_MAX ? i : first;
        last = i;
    }
    if (first != SIZE_MAX)
        judge(search, curve, first, last);
}

// Each location is searched once, when its bytes so far become enough for a burst.
static void search_locations(struct burst_search *search) {
    for (size_t i = 0; i < timeline_slice_count(search->timeline); i++) {
        const struct timeline_slice *slice = timeline_slice(search->timeline, i);
        for (const struct timeline_cell *cell = slice->cells; cell < slice->cells + slice->cell_count; cell++) {
            double *bytes = &search->location_bytes[timeline_name_number(cell->location)];
            if (*bytes >= LEAST_BYTES || (*bytes += (double)cell->totals.bytes) < LEAST_BYTES)
                continue;
            curve_trace(&search->one, search->timeline, cell->location);
            search_curve(search, &search->one);
        }
    }
}

static void gather_bursts(struct burst_search *search) {
    size_t count = timeline_slice_count(search->timeline);
    for (size_t first = 0, after; first < count; first = after + 1) {
        for (after = first; after < count && search->in_burst[after];)
            after++;
        if (after > first)
            search->bursts[search->burst_count++] = span(&search->all, first, after - 1);
    }
}

static int largest_first(const void *left, const void *right) {
    double a = ((const struct stretch *)left)->bytes, b = ((const struct stretch *)right)->bytes;
    return TABLE_ORDER(b, a);
}

static int earliest_first(const void *left, const void *right) {
    int64_t a = ((const struct stretch *)left)->start, b = ((const struct stretch *)right)->start;
    return TABLE_ORDER(a, b);
}

static void find_pauses(const struct timeline *timeline, struct finding *burst, uint64_t reach) {
    for (size_t i = 0; i < timeline_pause_count(timeline); i++) {
        uint64_t start = timeline_pause(timeline, i)->start;
        if (start < burst->start)
            burst->first_pause++;
        else if (start < reach)
            burst->pause_count++;
    }
}

static void say_pauses(FILE *out, const struct timeline *timeline, const struct finding *burst) {
    uint64_t count = 0, paused = 0, longest = 0;
    for (size_t i = 0; i < burst->pause_count; i++) {
        const struct timeline_pause *pause = timeline_pause(timeline, burst->first_pause + i);
        count += pause->count;
        paused += pause->paused;
        longest = pause->longest > longest ? pause->longest : longest;
    }
    if (count > MAX_PAUSES_LISTED || count != burst->pause_count) {
        fprintf(out, " %s GC pauses followed, %s in all, the longest %s.", spell_number(count).text,
                words_duration(paused).text, words_duration(longest).text);
        return;
    }
    fputs(count == 0 ? " No GC pause followed" : count == 1 ? " A GC pause followed:" : " GC pauses followed:", out);
    for (size_t i = 0; i < burst->pause_count; i++) {
        const struct timeline_pause *pause = timeline_pause(timeline, burst->first_pause + i);
        fprintf(out, "%s %s at %s", i ? "," : "", words_duration(pause->paused).text,
                words_moment(pause->start, burst).text);
    }
    fputc('.', out);
}

static void say_burst(FILE *out, const struct findings *findings, const struct finding *burst) {
    const struct timeline *timeline = findings->timeline;
    fprintf(out, "%s/s for %s, ", words_bytes(finding_rate(burst)).text,
            words_duration(burst->end - burst->start).text);
    words_say_when(out, timeline, burst);
    fprintf(out, ": %.1f%% of the bytes then. The program's usual rate is %s/s.", 100 * burst->share,
            words_bytes(burst->usual_rate).text);
    say_pauses(out, timeline, burst);
}

static double share_of_run(const struct findings *findings, const struct finding *burst) {
    return (double)burst->totals.bytes / fmax(1, (double)findings->all.bytes);
}

static const struct finding_kind burst_kind = {.name = "burst",
                                               .title = "Burst",
                                               .say = say_burst,
                                               .stake = share_of_run,
                                               .tier = TIER_REMARK,
                                               .timed = true,
                                               .has_pauses = true};

// Blames the location that rose most, which need not be the one that allocated most.
static void name_burst(struct findings *findings, const struct burst_search *search, size_t index) {
    struct stretch stretch = search->bursts[index];
    struct finding burst = {.kind = &burst_kind, .start = (uint64_t)stretch.start, .end = (uint64_t)stretch.end};
    uint64_t side = SIDE_BINS * (uint64_t)search->bin;
    double weight = (double)(burst.end - burst.start) / (double)(2 * side + burst.end - burst.start);
    blame_tally_stretch(findings->blame, burst.start, burst.end);
    blame_discount_stretch(findings->blame, burst.start > side ? burst.start - side : 0, burst.end + side, weight);
    double kept = blame_take_leader(findings->blame, false, &burst);
    // What is left of a burst that the JIT removed is no burst.
    if (!burst.location.method || (findings->removed && kept < stretch.bytes / 2))
        return;
    burst.via = cause_main_call(findings, burst.location);
    burst.usual_rate = fmax(0, usual_rate(search, &search->all, stretch) * 1e9);

    int64_t reach = stretch.end + PAUSE_REACH;
    if (index + 1 < search->burst_count && search->bursts[index + 1].start < reach)
        reach = search->bursts[index + 1].start;
    find_pauses(search->timeline, &burst, (uint64_t)reach);
    finding_add(findings, burst);
}

void bursts_find(struct findings *findings) {
    if (!findings->timeline)
        return;
    struct burst_search *search = calloc(1, sizeof *search);
    cli_need_memory(search);
    search->timeline = findings->timeline;
    search->bin = (int64_t)fmin(fmax(SHORTEST_BIN, (double)timeline_clock(search->timeline)->period), LONGEST_BIN);
    curve_trace(&search->all, search->timeline, NULL);
    search_curve(search, &search->all);
    search_locations(search);
    gather_bursts(search);

    if (search->burst_count > MAX_LISTED) {
        qsort(search->bursts, search->burst_count, sizeof *search->bursts, largest_first);
        qsort(search->bursts, MAX_LISTED, sizeof *search->bursts, earliest_first);
        findings->bursts_left_out = search->burst_count - MAX_LISTED;
        search->burst_count = MAX_LISTED;
    }
    for (size_t i = 0; i < search->burst_count; i++)
        name_burst(findings, search, i);
    free(search);
}
