#include "runtime/survival/live_set.h"

#include "runtime/base/tables.h"

#include <math.h>

enum {
    SMALL_SITES_SAMPLES = 256,
    STILL_ALLOCATING = 64, // times the importance of a cohort that has stopped
};

#define GOLDEN_RATIO 0.6180339887498949

// The gap that dropping a reading would leave. The first one stays.
static double gap_without(const void *owner, size_t i) {
    const struct live_set_reading *readings = ((const struct live_set *)owner)->readings;
    return i ? readings[i + 1].moment.seconds - readings[i - 1].moment.seconds : INFINITY;
}

static bool drop_from_histories(void *owner, size_t i) {
    for (struct cohort *cohort = ((struct live_set *)owner)->cohorts; cohort; cohort = cohort->hh.next)
        if (cohort->history)
            memmove(cohort->history + i, cohort->history + i + 1, (COHORT_READINGS - i - 1) * sizeof(float));
    return true;
}

struct live_set *live_set_new(struct handle_sink sink, double unjudged_size) {
    struct live_set *live_set = calloc(1, sizeof *live_set);
    if (!live_set)
        return NULL;
    live_set->sink = sink;
    live_set->series = TIME_SERIES(live_set, live_set->readings, gap_without, drop_from_histories);
    live_set->limits = (struct cohort_limits){1, COHORT_MOST_SAMPLES, unjudged_size};
    return live_set;
}

void live_set_free(struct live_set *live_set) {
    if (!live_set)
        return;
    for (struct cohort *cohort = live_set->cohorts; cohort; cohort = cohort->hh.next) {
        for (uint32_t i = 0; i < cohort->count; i++)
            live_set->sink.put(live_set->sink.context, cohort->samples[i].handle);
        free(cohort->samples);
        free(cohort->history);
    }
    TABLE_FREE(live_set->cohorts);
    free(live_set);
}

static struct cohort *cohort_of(struct live_set *live_set, const struct row *row) {
    struct cohort *cohort = NULL;
    HASH_FIND_PTR(live_set->cohorts, &row, cohort);
    if (!cohort && (cohort = calloc(1, sizeof *cohort))) {
        cohort->row = row;
        TABLE_ADD(live_set->cohorts, &cohort->row, sizeof row, cohort);
    }
    return cohort;
}

static void thin(struct live_set *live_set, struct cohort *cohort) {
    live_set->chance = fmod(live_set->chance + GOLDEN_RATIO, 1);
    struct cohort_limits limits = live_set->limits;
    // The cohort of the small sites stands for many.
    limits.unjudged = cohort->row || limits.unjudged > SMALL_SITES_SAMPLES ? limits.unjudged : SMALL_SITES_SAMPLES;
    live_set->sample_count -= cohort->count;
    cohort_thin(cohort, limits, live_set->chance, live_set->sink);
    live_set->sample_count += cohort->count;
}

static size_t count_survivors(const struct live_set *live_set) {
    size_t count = 0;
    for (const struct cohort *cohort = live_set->cohorts; cohort; cohort = cohort->hh.next)
        for (uint32_t i = 0; i < cohort->count; i++)
            count += cohort->samples[i].survived;
    return count;
}

static void make_room(struct live_set *live_set) {
    enum {
        AFTERWARDS = LIVE_SET_MOST_SAMPLES / 10 * 9,
        FEWEST_UNJUDGED = 2,
        MOST_SURVIVORS = AFTERWARDS - FEWEST_UNJUDGED * LIVE_SET_MOST_COHORTS - SMALL_SITES_SAMPLES,
    };
    _Static_assert((int)MOST_SURVIVORS > (int)LIVE_SET_MOST_COHORTS, "thinning can always make room");
    while (live_set->sample_count > AFTERWARDS) {
        if (live_set->limits.unjudged <= FEWEST_UNJUDGED || count_survivors(live_set) > MOST_SURVIVORS)
            live_set->limits.coarseness *= 2;
        else
            live_set->limits.unjudged /= 2;
        for (struct cohort *cohort = live_set->cohorts; cohort; cohort = cohort->hh.next)
            thin(live_set, cohort);
    }
    // Between collections that are far apart, it is usual for the busiest cohorts to be thinned.
    live_set->was_crowded |= live_set->limits.coarseness > 1 || live_set->limits.unjudged < COHORT_LEAST_SURVIVORS;
}

// A leak starts small, so a cohort that still allocates ranks above the many that ran once.
static double importance(const struct cohort *cohort) {
    double bytes = cohort->held.bytes + cohort->taken.bytes / STILL_ALLOCATING;
    return cohort->active ? STILL_ALLOCATING * bytes : bytes;
}

static int by_rising_importance(const struct cohort *a, const struct cohort *b) {
    return TABLE_ORDER(importance(a), importance(b));
}

// Makes room for new cohorts. The objects of the least important quarter are still followed, but lose their names.
static void fold_small_cohorts(struct live_set *live_set) {
    struct cohort *small = cohort_of(live_set, NULL);
    HASH_SORT(live_set->cohorts, by_rising_importance);
    for (struct cohort *cohort = live_set->cohorts, *next; small && cohort; cohort = next) {
        next = cohort->hh.next;
        cohort->active = false;
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not see that uthash moves the head on
        if (HASH_COUNT(live_set->cohorts) <= LIVE_SET_MOST_COHORTS / 4 * 3 || cohort == small ||
            !cohort_absorb(small, cohort))
            continue;
        HASH_DEL(live_set->cohorts, cohort);
        free(cohort->history);
        free(cohort);
    }
    live_set->has_folded = true;
    if (small)
        thin(live_set, small);
}

void live_set_add(struct live_set *live_set, const struct pending_sample *offer, const struct row *row,
                  struct moment born) {
    double size = (double)offer->size, bytes = ldexp(size, offer->level);
    if (HASH_COUNT(live_set->cohorts) >= LIVE_SET_MOST_COHORTS)
        fold_small_cohorts(live_set);
    struct cohort *cohort = cohort_of(live_set, row);
    struct object_sample sample = {
        .handle = offer->handle,
        .address = offer->address,
        .stack = offer->stack,
        .born = born,
        .size = (float)size,
        .bytes = (float)bytes,
        .variance = (float)(bytes * (bytes - size)),
        .slot = offer->slot,
        .pauses = offer->pauses,
    };
    if (cohort && cohort_add(cohort, &sample)) {
        live_set->sample_count++;
        if (cohort_is_crowded(cohort, live_set->limits))
            thin(live_set, cohort);
        if (live_set->sample_count >= LIVE_SET_MOST_SAMPLES)
            make_room(live_set);
    } else {
        live_set->was_crowded = true;
        live_set->sink.put(live_set->sink.context, offer->handle);
    }
}

void live_set_judge(struct live_set *live_set, const struct collection *collection, uint64_t heap_used) {
    live_set->collections++;
    live_set->whole_collections += collection->whole;
    live_set->last_collection = collection->moment;
    bool reads = collection->whole || !live_set->whole_collections;
    if (reads)
        time_series_make_room(&live_set->series);
    live_set->limits.unjudged = COHORT_MOST_SAMPLES;
    if (live_set->sample_count < LIVE_SET_MOST_SAMPLES / 4)
        live_set->limits.coarseness = fmax(1, live_set->limits.coarseness / 2);
    double held = 0;
    for (struct cohort *cohort = live_set->cohorts; cohort; cohort = cohort->hh.next) {
        live_set->sample_count -= cohort->count;
        cohort_judge(cohort, collection, live_set->sink);
        live_set->sample_count += cohort->count;
        if (reads)
            cohort_read(cohort, live_set->series.count);
        held += cohort->held.bytes;
        if (cohort->count > COHORT_LEAST_SURVIVORS)
            thin(live_set, cohort);
    }
    if (reads)
        live_set->readings[live_set->series.count++] =
            (struct live_set_reading){collection->moment, collection->whole, heap_used, held};
}

const struct live_set_reading *live_set_last_reading(const struct live_set *live_set) {
    return live_set->series.count ? &live_set->readings[live_set->series.count - 1] : NULL;
}
