#include "runtime/survival/cohort.h"

#include "runtime/base/array.h"
#include "runtime/survival/intake.h"

#include <math.h>

enum {
    // Every followed object adds to each pause, so a small cohort has no more than one for this many bytes.
    BYTES_PER_SURVIVOR = 512,
    LEAST_REMEMBERED = 4096, // live bytes
    DOUBTFUL_DEVIATIONS = 4,
};

#define LEFT_BY_THINNING 0.75
#define RECORD_GROWTH 1.2

static void add_to(struct estimate *estimate, const struct specimen *specimen) {
    double coarse = (double)specimen->bytes * fmax(0, specimen->bytes - specimen->size);
    estimate->bytes += specimen->bytes;
    estimate->objects += specimen->bytes / specimen->size;
    estimate->variance += specimen->variance;
    estimate->coarse += coarse;
    estimate->largest = fmax(estimate->largest, coarse);
}

static void note_record(struct cohort *cohort, const struct specimen *specimen) {
    struct size_record *latest = &cohort->records[COHORT_RECORDS - 1];
    if (specimen->size < RECORD_GROWTH * latest->size)
        return;
    memmove(cohort->records, cohort->records + 1, (COHORT_RECORDS - 1) * sizeof *latest);
    *latest = (struct size_record){specimen->born, specimen->size};
    cohort->record_count++;
}

bool cohort_add(struct cohort *cohort, const struct specimen *specimen) {
    if (!ARRAY_APPEND(cohort->specimens, cohort->count, *specimen))
        return false;
    if (cohort->taken.bytes == 0)
        cohort->first_born = specimen->born;
    cohort->active = true;
    cohort->added++;
    cohort->added_size += specimen->size;
    add_to(&cohort->taken, specimen);
    note_record(cohort, specimen);
    return true;
}

static void bury(struct cohort *cohort, const struct specimen *specimen) {
    cohort->lost += specimen->survived ? specimen->bytes : 0;
    if (specimen->born.seconds > cohort->last_born_dead.seconds)
        cohort->last_born_dead = specimen->born;
}

static void judge_living(struct cohort *cohort, struct specimen *specimen, const struct collection *collection) {
    bool moved = collection->moves && specimen->fate == FATE_MOVED;
    bool outlived = moved || (collection->whole && specimen->pauses < collection->horizon);
    cohort->copied += moved ? specimen->bytes : 0;
    if (outlived && !specimen->survived) {
        specimen->survived = true;
        add_to(&cohort->survived, specimen);
        intake_favour(specimen->slot);
    }
    if (!specimen->survived)
        return;
    specimen->confirmed |= collection->whole;
    add_to(&cohort->held, specimen);
}

void cohort_judge(struct cohort *cohort, const struct collection *collection, struct sources *sources,
                  struct handle_sink sink) {
    uint32_t kept = 0;
    cohort->held = (struct estimate){0};
    for (uint32_t i = 0; i < cohort->count; i++) {
        struct specimen *specimen = &cohort->specimens[i];
        if (specimen->fate == FATE_DEAD) {
            bury(cohort, specimen);
            sources_note_death(sources, specimen->source);
            sink.put(sink.context, specimen->handle);
        } else {
            judge_living(cohort, specimen, collection);
            if (specimen->survived)
                sources_note_survivor(sources, specimen->source, specimen->born.seconds);
            cohort->specimens[kept++] = *specimen;
        }
    }
    (void)ARRAY_RESIZE(cohort->specimens, cohort->count, kept);
}

void cohort_read(struct cohort *cohort, size_t reading) {
    cohort->live = cohort->held;
    if (!cohort->history && cohort->live.bytes >= LEAST_REMEMBERED)
        cohort->history = calloc(COHORT_READINGS, sizeof *cohort->history);
    if (cohort->history)
        cohort->history[reading] = (float)cohort->live.bytes;
}

static void absorb_estimate(struct estimate *into, const struct estimate *from) {
    into->bytes += from->bytes;
    into->objects += from->objects;
    into->variance += from->variance;
    into->coarse += from->coarse;
    into->largest = fmax(into->largest, from->largest);
}

bool cohort_absorb(struct cohort *into, struct cohort *from) {
    uint32_t first = into->count;
    if (!ARRAY_RESIZE(into->specimens, into->count, first + from->count))
        return false;
    for (uint32_t i = 0; i < from->count; i++)
        into->specimens[first + i] = from->specimens[i];
    into->added += from->count;
    (void)ARRAY_RESIZE(from->specimens, from->count, 0);
    absorb_estimate(&into->taken, &from->taken);
    absorb_estimate(&into->survived, &from->survived);
    absorb_estimate(&into->held, &from->held);
    absorb_estimate(&into->live, &from->live);
    into->copied += from->copied;
    return true;
}

// Walks along the specimens of one kind that stand for less than `step` bytes, and keeps one in every `step`. Sums over
// any stretch of births therefore stay right to within one step.
static void resample(struct cohort *cohort, bool survivors, double step, double chance, struct handle_sink sink) {
    double passed = chance * step, variance = 0;
    const struct sampled_stack *stack = NULL;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < cohort->count; i++) {
        struct specimen specimen = cohort->specimens[i];
        if (specimen.survived == survivors && specimen.bytes < step) {
            passed += specimen.bytes;
            variance += specimen.variance;
            // Few specimens have a stack. That of one survivor can speak for another.
            stack = specimen.stack || !survivors ? specimen.stack : stack;
            if (passed < step) {
                sink.put(sink.context, specimen.handle);
                continue;
            }
            specimen.bytes = (float)step;
            specimen.variance = (float)variance;
            specimen.stack = stack;
            stack = NULL;
            passed -= step;
            variance = 0;
        }
        cohort->specimens[kept++] = specimen;
    }
    (void)ARRAY_RESIZE(cohort->specimens, cohort->count, kept);
}

bool cohort_is_crowded(const struct cohort *cohort, struct cohort_limits limits) {
    return cohort->added > limits.unjudged / 4 || cohort->added_size > limits.unjudged_size / 4;
}

void cohort_thin(struct cohort *cohort, struct cohort_limits limits, double chance, struct handle_sink sink) {
    struct {
        double count, bytes, size;
    } kinds[2] = {0}, *unjudged = &kinds[false], *survivors = &kinds[true];
    for (uint32_t i = 0; i < cohort->count; i++) {
        const struct specimen *specimen = &cohort->specimens[i];
        kinds[specimen->survived].count++;
        kinds[specimen->survived].bytes += specimen->bytes;
        kinds[specimen->survived].size += specimen->size;
    }
    cohort->added = 0;
    cohort->added_size = 0;
    // Small cohorts give way first, since it is the large ones whose growth matters.
    double usual = fmax(COHORT_LEAST_SURVIVORS, survivors->bytes / BYTES_PER_SURVIVOR);
    double ceiling = COHORT_MOST_SPECIMENS / sqrt(limits.coarseness);
    double most = fmax(1, fmin(ceiling, usual / limits.coarseness));
    if (survivors->count > most)
        resample(cohort, true, survivors->bytes / (LEFT_BY_THINNING * most), chance, sink);
    most = limits.unjudged;
    if (unjudged->size > limits.unjudged_size)
        most = fmin(most, fmax(2, unjudged->count * limits.unjudged_size / unjudged->size));
    if (unjudged->count > most)
        resample(cohort, false, unjudged->bytes / (LEFT_BY_THINNING * most), chance, sink);
}

bool cohort_covers(const struct cohort *cohort, double counted) {
    return fabs(counted - cohort->taken.bytes) <= DOUBTFUL_DEVIATIONS * sqrt(cohort->taken.variance);
}

struct estimate cohort_refine(const struct cohort *cohort, struct estimate part, double counted) {
    const struct estimate *taken = &cohort->taken;
    if (part.bytes == 0)
        return part;
    // Thinning keeps sums, so it adds doubt only as far as the objects differ in their fate.
    double thinning = fmax(0, part.coarse - part.variance) * fmax(0, 1 - part.bytes / taken->bytes);
    // The error of the whole is known, and the part is taken to have its share of that.
    if (taken->variance > 0 && cohort_covers(cohort, counted)) {
        double share = fmin(1, part.variance / taken->variance);
        double factor = fmax(0.5, 1 + share * (counted - taken->bytes) / part.bytes);
        part.bytes *= factor;
        part.objects *= factor;
        part.variance *= 1 - share;
    }
    // Any one specimen could have gone the other way.
    part.variance += thinning + part.largest;
    return part;
}
