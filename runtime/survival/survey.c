#include "runtime/survival/survey.h"

#include "runtime/base/tables.h"

#include <math.h>

enum {
    SMALL_SITES_SPECIMENS = 256
};

#define GOLDEN_RATIO 0.6180339887498949

struct survey *survey_new(struct handle_sink sink, double unjudged_size) {
    struct survey *survey = calloc(1, sizeof *survey);
    if (!survey || !(survey->sources = sources_new())) {
        free(survey);
        return NULL;
    }
    survey->sink = sink;
    survey->limits = (struct cohort_limits){1, COHORT_MOST_SPECIMENS, unjudged_size};
    return survey;
}

void survey_free(struct survey *survey) {
    if (!survey)
        return;
    for (struct cohort *cohort = survey->cohorts; cohort; cohort = cohort->hh.next) {
        for (uint32_t i = 0; i < cohort->count; i++)
            survey->sink.put(survey->sink.context, cohort->specimens[i].handle);
        free(cohort->specimens);
        free(cohort->history);
    }
    TABLE_FREE(survey->cohorts);
    sources_free(survey->sources);
    free(survey);
}

static struct cohort *cohort_of(struct survey *survey, const struct row *row) {
    struct cohort *cohort = NULL;
    HASH_FIND_PTR(survey->cohorts, &row, cohort);
    if (!cohort && (cohort = calloc(1, sizeof *cohort))) {
        cohort->row = row;
        TABLE_ADD(survey->cohorts, &cohort->row, sizeof row, cohort);
    }
    return cohort;
}

static void thin(struct survey *survey, struct cohort *cohort) {
    survey->chance = fmod(survey->chance + GOLDEN_RATIO, 1);
    struct cohort_limits limits = survey->limits;
    // The cohort of the small sites stands for many.
    limits.unjudged = cohort->row || limits.unjudged > SMALL_SITES_SPECIMENS ? limits.unjudged : SMALL_SITES_SPECIMENS;
    survey->specimen_count -= cohort->count;
    cohort_thin(cohort, limits, survey->chance, survey->sink);
    survey->specimen_count += cohort->count;
}

static size_t count_survivors(const struct survey *survey) {
    size_t count = 0;
    for (const struct cohort *cohort = survey->cohorts; cohort; cohort = cohort->hh.next)
        for (uint32_t i = 0; i < cohort->count; i++)
            count += cohort->specimens[i].survived;
    return count;
}

static void make_room(struct survey *survey) {
    enum {
        AFTERWARDS = SURVEY_MOST_SPECIMENS / 10 * 9,
        FEWEST_UNJUDGED = 2,
        MOST_SURVIVORS = AFTERWARDS - FEWEST_UNJUDGED * SURVEY_MOST_COHORTS - SMALL_SITES_SPECIMENS,
    };
    _Static_assert((int)MOST_SURVIVORS > (int)SURVEY_MOST_COHORTS, "thinning can always make room");
    while (survey->specimen_count > AFTERWARDS) {
        if (survey->limits.unjudged <= FEWEST_UNJUDGED || count_survivors(survey) > MOST_SURVIVORS)
            survey->limits.coarseness *= 2;
        else
            survey->limits.unjudged /= 2;
        for (struct cohort *cohort = survey->cohorts; cohort; cohort = cohort->hh.next)
            thin(survey, cohort);
    }
    // Between collections that are far apart, it is usual for the busiest cohorts to be thinned.
    survey->was_crowded |= survey->limits.coarseness > 1 || survey->limits.unjudged < COHORT_LEAST_SURVIVORS;
}

// A leak starts small. What sets it apart from the many sites that ran once is that it goes on.
static double importance(const struct cohort *cohort) {
    enum {
        STILL_ALLOCATING = 64
    };
    double bytes = cohort->held.bytes + cohort->taken.bytes / STILL_ALLOCATING;
    return cohort->active ? STILL_ALLOCATING * bytes : bytes;
}

static int by_rising_importance(const struct cohort *a, const struct cohort *b) {
    return TABLE_ORDER(importance(a), importance(b));
}

// Makes room for new cohorts. The objects of the least important quarter are still followed, but lose their names.
static void fold_small_cohorts(struct survey *survey) {
    struct cohort *small = cohort_of(survey, NULL);
    HASH_SORT(survey->cohorts, by_rising_importance);
    for (struct cohort *cohort = survey->cohorts, *next; small && cohort; cohort = next) {
        next = cohort->hh.next;
        cohort->active = false;
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not see that uthash moves the head on
        if (HASH_COUNT(survey->cohorts) <= SURVEY_MOST_COHORTS / 4 * 3 || cohort == small ||
            !cohort_absorb(small, cohort))
            continue;
        HASH_DEL(survey->cohorts, cohort);
        free(cohort->history);
        free(cohort);
    }
    survey->has_folded = true;
    if (small)
        thin(survey, small);
}

void survey_add(struct survey *survey, const struct offer *offer, const struct row *row, struct moment born) {
    double size = (double)offer->size, objects = ldexp(1, offer->level), bytes = size * objects;
    if (HASH_COUNT(survey->cohorts) >= SURVEY_MOST_COHORTS)
        fold_small_cohorts(survey);
    struct cohort *cohort = cohort_of(survey, row);
    if (row)
        sources_note_birth(survey->sources, offer->source, &row->key, size, objects);
    struct specimen specimen = {
        .handle = offer->handle,
        .address = offer->address,
        .stack = offer->stack,
        .source = offer->source,
        .born = born,
        .size = (float)size,
        .bytes = (float)bytes,
        .variance = (float)(bytes * (bytes - size)),
        .slot = offer->slot,
        .pauses = offer->pauses,
    };
    if (cohort && cohort_add(cohort, &specimen)) {
        survey->specimen_count++;
        if (cohort_is_crowded(cohort, survey->limits))
            thin(survey, cohort);
        if (survey->specimen_count >= SURVEY_MOST_SPECIMENS)
            make_room(survey);
    } else {
        survey->was_crowded = true;
        survey->sink.put(survey->sink.context, offer->handle);
    }
}

static void drop_closest_reading(struct survey *survey) {
    struct survey_reading *readings = survey->readings;
    size_t closest = 1;
    for (size_t i = 2; i + 1 < COHORT_READINGS; i++)
        if (readings[i + 1].moment.seconds - readings[i - 1].moment.seconds <
            readings[closest + 1].moment.seconds - readings[closest - 1].moment.seconds)
            closest = i;
    size_t after = --survey->reading_count - closest;
    memmove(readings + closest, readings + closest + 1, after * sizeof *readings);
    for (struct cohort *cohort = survey->cohorts; cohort; cohort = cohort->hh.next) {
        float *bytes = cohort->history;
        if (bytes)
            memmove(bytes + closest, bytes + closest + 1, after * sizeof *bytes);
    }
}

double survey_judge(struct survey *survey, const struct collection *collection, uint64_t heap_used) {
    survey->collections++;
    survey->whole_collections += collection->whole;
    survey->last_collection = collection->moment;
    bool reads = collection->whole || !survey->whole_collections;
    if (reads && survey->reading_count == COHORT_READINGS)
        drop_closest_reading(survey);
    survey->limits.unjudged = COHORT_MOST_SPECIMENS;
    if (survey->specimen_count < SURVEY_MOST_SPECIMENS / 4)
        survey->limits.coarseness = fmax(1, survey->limits.coarseness / 2);
    double held = 0;
    sources_begin_look(survey->sources);
    for (struct cohort *cohort = survey->cohorts; cohort; cohort = cohort->hh.next) {
        survey->specimen_count -= cohort->count;
        cohort_judge(cohort, collection, survey->sources, survey->sink);
        survey->specimen_count += cohort->count;
        if (reads)
            cohort_read(cohort, survey->reading_count);
        held += cohort->held.bytes;
        if (cohort->count > COHORT_LEAST_SURVIVORS)
            thin(survey, cohort);
    }
    if (reads)
        survey->readings[survey->reading_count++] =
            (struct survey_reading){collection->moment, collection->whole, heap_used, held};
    return held;
}

const struct survey_reading *survey_last_reading(const struct survey *survey) {
    return survey->reading_count ? &survey->readings[survey->reading_count - 1] : NULL;
}
