#include "runtime/sampling/thread_gap.h"

#include "runtime/model/blind_spots.h"
#include "runtime/model/estimates.h"
#include "runtime/model/metered.h"
#include "runtime/sampling/samples.h"

#include <math.h>
#include <string.h>

// What the JVM makes for itself in one thread and in all, besides loading classes.
#define OWN_BYTES_OF_THREAD (64 << 10)
#define OWN_BYTES_OF_JVM (4 << 20)
// A few samples agree with any small gap, but one that is under this share of them is not believed.
#define LEAST_GAP_SHARE 0.25

bool thread_gap_add_sample(struct thread_gap *gap, const struct row_key *key, uint64_t size, uint64_t interval) {
    struct row row = samples_row(size, interval);
    measure_add(&gap->sampled, (struct figure){row.totals.bytes, row.variance});
    if (!key)
        return true;
    row.key = *key;
    row.key.estimated = true;
    if (!gap->uncounted)
        gap->uncounted = snapshot_new();
    return gap->uncounted && snapshot_add_row(gap->uncounted, &row);
}

static double difference(const struct thread_gap *gap) {
    return (double)snapshot_less(gap->jvm_bytes, gap->counted_bytes);
}

// What the sampler clearly missed. It misses the buffer that a thread is filling as sampling starts.
static double unsampled(const struct thread_gap *gap) {
    return (double)snapshot_less(gap->jvm_bytes, snapshot_sum(gap->sampled.value, measure_margin(gap->sampled)));
}

static double own_bytes(const struct gap_setting *setting, uint64_t fixed, uint64_t jvm_bytes) {
    return (double)(fixed + setting->classes_loaded * THREAD_GAP_BYTES_PER_CLASS) +
           (setting->overstated ? THREAD_GAP_OVERSTATED_SHARE * (double)jvm_bytes : 0);
}

static bool samples_agree(const struct thread_gap *gap, const struct gap_setting *setting, struct figure samples) {
    double sampled = (double)samples.value, margin = (double)measure_margin(samples), known = difference(gap);
    double least = fmax(sampled - margin, LEAST_GAP_SHARE * sampled), most = sampled + 2 * margin + unsampled(gap);
    if (setting->meters && known > 0)
        least = sampled - margin;
    return !setting->leaves_out_code && known >= least && known <= most;
}

// What the sampled lines allocated together.
static struct figure size_of_sampled(const struct thread_gap *gap, const struct gap_setting *setting,
                                     struct figure samples) {
    if (!samples_agree(gap, setting, samples))
        return (struct figure){samples.value < gap->jvm_bytes ? samples.value : gap->jvm_bytes, samples.variance};
    double error = (double)gap->counted_bytes + own_bytes(setting, OWN_BYTES_OF_THREAD, gap->jvm_bytes);
    return (struct figure){(uint64_t)difference(gap), fmin(samples.variance, pow(error / MEASURE_DEVIATIONS, 2))};
}

// A row has variance from its share of the whole, and from the whole itself.
static bool add_sampled(const struct thread_gap *gap, struct figure samples, struct figure whole,
                        struct snapshot *sum) {
    double scale = (double)whole.value / (double)samples.value;
    for (const struct row *row = gap->uncounted->rows; row; row = row->hh.next) {
        struct row scaled = *row;
        scaled.totals = (struct totals){(uint64_t)llround(fmax(1, scale * (double)row->totals.objects)),
                                        (uint64_t)llround(scale * (double)row->totals.bytes)};
        double share = (double)row->totals.bytes / (double)samples.value;
        scaled.variance = (1 - share) * row->variance * scale * scale + share * whole.variance;
        if (scaled.totals.bytes && !snapshot_add_row(sum, &scaled))
            return false;
    }
    return true;
}

// With no sample of uncounted code, a gap is that code's only if no samples show where else it is.
static bool deserves_guess(const struct thread_gap *gap, const struct gap_setting *setting) {
    double own =
        own_bytes(setting, gap->old.likeliest.site.method ? OWN_BYTES_OF_THREAD : OWN_BYTES_OF_JVM, gap->jvm_bytes);
    return (gap->old.count || setting->has_listed_code) && !setting->leaves_out_code && difference(gap) > own &&
           unsampled(gap) >= difference(gap) / 2;
}

static bool add_guess(const struct thread_gap *gap, const struct gap_setting *setting, struct snapshot *sum) {
    double deviation = own_bytes(setting, OWN_BYTES_OF_THREAD, gap->jvm_bytes) / MEASURE_DEVIATIONS;
    struct row row = {
        .key = gap->old.likeliest, .totals.bytes = (uint64_t)difference(gap), .variance = deviation * deviation};
    row.key.thread = gap->thread;
    row.key.estimated = true;
    return snapshot_add_row(sum, &row);
}

static bool add_rest(const struct thread_gap *gap, uint64_t bytes, struct snapshot *sum) {
    struct row row = {.key = {.type = METERED_TYPE,
                              .site = {gap->old.count ? SNAPSHOT_UNKNOWN_CALLER : METERED_BY_JVM, 0},
                              .thread = gap->thread,
                              .library = true,
                              .estimated = true},
                      .totals.bytes = bytes,
                      .variance = pow((double)bytes / MEASURE_DEVIATIONS, 2)};
    return !bytes || snapshot_add_row(sum, &row);
}

static bool add_spots_of_code(const struct thread_gap *gap, const struct gap_setting *setting, uint64_t left,
                              bool put_on_loop, struct snapshot *sum) {
    bool listed = setting->has_listed_code || (setting->has_unlikely_code && !put_on_loop &&
                                               (double)left > own_bytes(setting, OWN_BYTES_OF_THREAD, gap->jvm_bytes));
    bool may_hide = gap->old.may_be_busy || setting->has_listed_code;
    // With no samples, nothing rules out that the JIT removed all that was counted.
    struct blind_spot spot = {.place = BLIND_ALL_CODE,
                              // Threads that start later can have any number of names.
                              .thread = gap->old.count ? gap->thread : NULL,
                              .bytes = may_hide && !setting->interval ? gap->jvm_bytes : left,
                              .thread_bytes = may_hide ? gap->jvm_bytes : left};
    if (!spot.thread_bytes || (!gap->old.count && !listed))
        return true;
    bool whole = blind_spots_add(sum, &spot);
    struct blind_spot of_listed = {BLIND_LISTED, spot.thread, left, left, {0}};
    if (setting->has_listed_code)
        of_listed = (struct blind_spot){BLIND_LISTED, spot.thread, spot.bytes, spot.thread_bytes, {0}};
    whole = whole && (!listed || blind_spots_add(sum, &of_listed));
    for (size_t i = 0; whole && i < gap->old.count; i++) {
        spot.place = gap->old.methods[i];
        whole = blind_spots_add(sum, &spot);
    }
    return whole;
}

bool thread_gap_settle(const struct thread_gap *gap, const struct gap_setting *setting, struct snapshot *sum) {
    struct figure samples = gap->uncounted ? estimates_of(gap->uncounted).bytes : (struct figure){0};
    struct figure placed = samples.value ? size_of_sampled(gap, setting, samples) : samples;
    bool guessed = !samples.value && deserves_guess(gap, setting);
    uint64_t left = snapshot_less((uint64_t)difference(gap), placed.value);
    if (setting->meters && !guessed && !add_rest(gap, left, sum))
        return false;
    struct blind_spot own = {
        .place = BLIND_JVM, .bytes = guessed || setting->meters ? 0 : left, .thread_bytes = gap->jvm_bytes};
    return (!samples.value || add_sampled(gap, samples, placed, sum)) && (!guessed || add_guess(gap, setting, sum)) &&
           add_spots_of_code(gap, setting, left, guessed && gap->old.likeliest.site.method, sum) &&
           blind_spots_add(sum, &own);
}

bool thread_gap_finish(const struct snapshot *sum, const struct gap_setting *setting, struct snapshot *into) {
    bool whole = true;
    for (const struct row *row = sum->rows; whole && row; row = row->hh.next)
        whole = snapshot_add_row(into, row);
    for (const struct blind_spot *each = sum->blind_spots; whole && each; each = each->hh.next) {
        struct blind_spot spot = *each;
        if (strcmp(spot.place, BLIND_JVM) != 0)
            spot.bytes = (uint64_t)fmin((double)spot.thread_bytes,
                                        (double)(spot.bytes + SAMPLES_UNSEEN_INTERVALS * setting->interval));
        else if (setting->leaves_out_code ||
                 (double)spot.bytes <= own_bytes(setting, OWN_BYTES_OF_JVM, spot.thread_bytes))
            continue;
        whole = blind_spots_add(into, &spot);
    }
    return whole;
}
