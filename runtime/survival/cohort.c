#include "runtime/survival/cohort.h"

#include "runtime/base/array.h"
#include "runtime/survival/object_sampler.h"

#include <math.h>

enum {
    // Every followed object adds to each pause, so a small cohort has no more than one for this many bytes.
    BYTES_PER_SURVIVOR = 512,
    LEAST_REMEMBERED = 4096, // live bytes
    TOLERATED_DEVIATIONS = 4,
};

#define LEFT_BY_THINNING 0.75
#define RECORD_GROWTH 1.2
#define VAGUE 0.05         // the relative standard error of the survivors
#define RARE_SURVIVAL 0.05 // of the bytes

static void add_estimate(struct estimate *into, const struct estimate *from) {
    into->bytes += from->bytes;
    into->objects += from->objects;
    into->variance += from->variance;
    into->coarse += from->coarse;
    into->largest = fmax(into->largest, from->largest);
}

static void add_to(struct estimate *sum, const struct object_sample *sample) {
    double coarse = (double)sample->bytes * fmax(0, sample->bytes - sample->size);
    add_estimate(sum,
                 &(struct estimate){sample->bytes, sample->bytes / sample->size, sample->variance, coarse, coarse});
}

static void note_record(struct cohort *cohort, const struct object_sample *sample) {
    struct size_record *latest = &cohort->records[COHORT_RECORDS - 1];
    if (sample->size < RECORD_GROWTH * latest->size)
        return;
    memmove(cohort->records, cohort->records + 1, (COHORT_RECORDS - 1) * sizeof *latest);
    *latest = (struct size_record){sample->born, sample->size};
    cohort->record_count++;
}

bool cohort_add(struct cohort *cohort, const struct object_sample *sample) {
    if (!ARRAY_APPEND(cohort->samples, cohort->count, *sample))
        return false;
    if (cohort->taken.bytes == 0)
        cohort->first_born = sample->born;
    cohort->active = true;
    cohort->added++;
    cohort->added_size += sample->size;
    add_to(&cohort->taken, sample);
    note_record(cohort, sample);
    return true;
}

static void note_death(struct cohort *cohort, const struct object_sample *sample) {
    cohort->lost += sample->survived ? sample->bytes : 0;
    if (sample->born.seconds > cohort->last_born_dead.seconds)
        cohort->last_born_dead = sample->born;
}

static void judge_living(struct cohort *cohort, struct object_sample *sample, const struct collection *collection,
                         bool is_vague) {
    bool moved = collection->moves && sample->fate == FATE_MOVED;
    bool outlived = moved || (collection->whole && sample->pauses < collection->horizon);
    cohort->copied += moved ? sample->bytes : 0;
    // What outlives a second collection was not merely in use, and what was born lately is not from the program's
    // start.
    if (sample->survived && outlived && cohort->survived.bytes < RARE_SURVIVAL * cohort->taken.bytes &&
        sample->born.seconds > collection->moment.seconds / 2 && is_vague)
        object_sampler_press(sample->slot);
    if (outlived && !sample->survived) {
        sample->survived = true;
        add_to(&cohort->survived, sample);
        object_sampler_favour(sample->slot);
    }
    if (!sample->survived)
        return;
    sample->confirmed |= collection->whole;
    add_to(&cohort->held, sample);
}

// The first age can be too high, as it counts the dead objects that the collection did not reach.
static void note_turnover(struct cohort *cohort, const struct collection *collection) {
    struct turnover *turnover = &cohort->first_turnover;
    if (turnover->moment.seconds == 0) {
        *turnover = (struct turnover){collection->moment, cohort_mean_age(cohort, collection->moment)};
    } else if (collection->whole) {
        struct moment age = cohort_mean_age(cohort, collection->moment);
        turnover->age = (struct moment){fmin(turnover->age.seconds, age.seconds), fmin(turnover->age.work, age.work)};
    }
}

void cohort_judge(struct cohort *cohort, const struct collection *collection, struct handle_sink sink) {
    uint32_t kept = 0;
    bool is_vague = sqrt(cohort->held.variance) > VAGUE * cohort->held.bytes;
    cohort->held = (struct estimate){0};
    for (uint32_t i = 0; i < cohort->count; i++) {
        struct object_sample *sample = &cohort->samples[i];
        if (sample->fate == FATE_DEAD) {
            note_death(cohort, sample);
            sink.put(sink.context, sample->handle);
        } else {
            judge_living(cohort, sample, collection, is_vague);
            cohort->samples[kept++] = *sample;
        }
    }
    bool some_died = kept < cohort->count;
    (void)ARRAY_RESIZE(cohort->samples, cohort->count, kept);
    if (some_died && cohort->held.bytes > 0)
        note_turnover(cohort, collection);
}

struct moment cohort_mean_age(const struct cohort *cohort, struct moment now) {
    struct moment sum = {0};
    double bytes = 0;
    for (uint32_t i = 0; i < cohort->count; i++) {
        const struct object_sample *sample = &cohort->samples[i];
        if (sample->born.seconds > now.seconds)
            continue;
        sum.seconds += sample->bytes * (now.seconds - sample->born.seconds);
        sum.work += sample->bytes * (now.work - sample->born.work);
        bytes += sample->bytes;
    }
    return bytes > 0 ? (struct moment){sum.seconds / bytes, sum.work / bytes} : sum;
}

void cohort_read(struct cohort *cohort, size_t reading) {
    cohort->live = cohort->held;
    if (!cohort->history && cohort->live.bytes >= LEAST_REMEMBERED)
        cohort->history = calloc(COHORT_READINGS, sizeof *cohort->history);
    if (cohort->history)
        cohort->history[reading] = (float)cohort->live.bytes;
}

bool cohort_absorb(struct cohort *into, struct cohort *from) {
    uint32_t first = into->count;
    if (!ARRAY_RESIZE(into->samples, into->count, first + from->count))
        return false;
    for (uint32_t i = 0; i < from->count; i++)
        into->samples[first + i] = from->samples[i];
    into->added += from->count;
    (void)ARRAY_RESIZE(from->samples, from->count, 0);
    add_estimate(&into->taken, &from->taken);
    add_estimate(&into->survived, &from->survived);
    add_estimate(&into->held, &from->held);
    add_estimate(&into->live, &from->live);
    into->copied += from->copied;
    return true;
}

// Systematic resampling: of the samples of one kind that weigh less than `step` bytes, keeps one in every `step`. Sums
// over any stretch of births therefore stay right to within one step.
static void resample(struct cohort *cohort, bool survivors, double step, double chance, struct handle_sink sink) {
    double passed = chance * step, variance = 0;
    const struct stored_stack *stack = NULL;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < cohort->count; i++) {
        struct object_sample sample = cohort->samples[i];
        if (sample.survived == survivors && sample.bytes < step) {
            passed += sample.bytes;
            variance += sample.variance;
            // Few samples have a stack, so a survivor that is kept inherits that of one that is dropped.
            stack = sample.stack || !survivors ? sample.stack : stack;
            if (passed < step) {
                sink.put(sink.context, sample.handle);
                continue;
            }
            sample.bytes = (float)step;
            sample.variance = (float)variance;
            sample.stack = stack;
            stack = NULL;
            passed -= step;
            variance = 0;
        }
        cohort->samples[kept++] = sample;
    }
    (void)ARRAY_RESIZE(cohort->samples, cohort->count, kept);
}

bool cohort_is_crowded(const struct cohort *cohort, struct cohort_limits limits) {
    return cohort->added > limits.unjudged / 4 || cohort->added_size > limits.unjudged_size / 4;
}

void cohort_thin(struct cohort *cohort, struct cohort_limits limits, double chance, struct handle_sink sink) {
    struct {
        double count, bytes, size;
    } kinds[2] = {0}, *unjudged = &kinds[false], *survivors = &kinds[true];
    for (uint32_t i = 0; i < cohort->count; i++) {
        const struct object_sample *sample = &cohort->samples[i];
        kinds[sample->survived].count++;
        kinds[sample->survived].bytes += sample->bytes;
        kinds[sample->survived].size += sample->size;
    }
    cohort->added = 0;
    cohort->added_size = 0;
    // Small cohorts are thinned most, since it is the large ones whose growth matters.
    double usual = fmax(COHORT_LEAST_SURVIVORS, survivors->bytes / BYTES_PER_SURVIVOR);
    double ceiling = COHORT_MOST_SAMPLES / sqrt(limits.coarseness);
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
    return fabs(counted - cohort->taken.bytes) <= TOLERATED_DEVIATIONS * sqrt(cohort->taken.variance);
}

struct estimate cohort_refine(const struct cohort *cohort, struct estimate part, double counted) {
    const struct estimate *taken = &cohort->taken;
    if (part.bytes == 0)
        return part;
    // Thinning keeps sums, so it adds variance only where some of the merged objects died and others did not.
    double thinning = fmax(0, part.coarse - part.variance) * fmax(0, 1 - part.bytes / taken->bytes);
    // The exact count gives the sampling error of the whole. The part is corrected by its share of the variance.
    if (taken->variance > 0 && cohort_covers(cohort, counted)) {
        double share = fmin(1, part.variance / taken->variance);
        double factor = fmax(0.5, 1 + share * (counted - taken->bytes) / part.bytes);
        part.bytes *= factor;
        part.objects *= factor;
        part.variance *= 1 - share;
    }
    // At least the error of one sample, so that no estimate claims to be exact.
    part.variance += thinning + part.largest;
    return part;
}

size_t cohort_divide_by_stack(const struct cohort *cohort, struct stack_share shares[COHORT_MOST_STACKS]) {
    size_t count = 0;
    double total = 0;
    // The newest come first, since a leak goes on and the stacks of a program's start do not.
    for (uint32_t i = cohort->count; i-- > 0;) {
        const struct object_sample *sample = &cohort->samples[i];
        if (!sample->survived || !sample->stack)
            continue;
        size_t at = 0;
        while (at < count && at < COHORT_MOST_STACKS - 1 && shares[at].stack != sample->stack)
            at++;
        if (at == count)
            shares[count++] = (struct stack_share){.stack = at < COHORT_MOST_STACKS - 1 ? sample->stack : NULL};
        shares[at].to += sample->bytes;
        total += sample->bytes;
    }
    if (count == 0)
        shares[count++] = (struct stack_share){0};
    for (size_t i = 0; i < count; i++) {
        shares[i].from = i ? shares[i - 1].to : 0;
        shares[i].to = i + 1 < count ? shares[i].from + shares[i].to / total : 1;
    }
    return count;
}
