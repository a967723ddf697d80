#include "runtime/survival/backlog.h"

#include <math.h>

enum {
    LEAST_SAMPLES = 10,
};

#define LEAST_LOSS 0.03    // of the live bytes; with less, the births tell the whole story
#define LEAST_AGEING 1.5   // times the lowest mean age so far. Sessions that time out never age.
#define CLEAR_AGEING 3     // the same, where there is no other evidence
#define LEAST_GAIN 0.4     // of the live bytes
#define MOST_DEVIATION 0.1 // of the gain: how far a reading may lie from a straight line
#define MOST_ALLOWED 0.3   // of its pace, for the error of the readings
#define EARLIER_PACE 1.5   // times its pace, which it must not have had before the rise
#define LATER_PACE 0.8     // of its pace, in the second half of the rise
#define FINAL_STRETCH 0.2  // of the rise, in which it must have kept...
#define FINAL_PACE 0.5     // ...this much of its pace

struct live_level {
    struct moment moment;
    double bytes;
};

static double between(struct moment from, struct moment to, bool by_work) {
    return by_work ? to.work - from.work : to.seconds - from.seconds;
}

// It takes a reading near the middle to show that. `error` is the relative standard error of a reading.
static bool rises_evenly(const struct live_level *first, const struct live_level *last, bool by_work, double error) {
    double span = between(first->moment, last->moment, by_work), gain = last->bytes - first->bytes;
    if (span <= 0 || gain < LEAST_GAIN * last->bytes)
        return false;
    double nearest = 0.5 - FINAL_STRETCH, later_pace = 0, final_pace = 0;
    for (const struct live_level *level = first; level < last; level++) {
        double part = between(first->moment, level->moment, by_work) / span;
        if (fabs(level->bytes - first->bytes - part * gain) > MOST_DEVIATION * gain + 2 * error * level->bytes)
            return false;
        if (part >= 1 - FINAL_STRETCH)
            continue;
        final_pace = (last->bytes - level->bytes) / gain / (1 - part);
        final_pace += fmin(MOST_ALLOWED, 2 * error * last->bytes / gain / (1 - part));
        if (fabs(part - 0.5) < nearest) {
            nearest = fabs(part - 0.5);
            later_pace = final_pace;
        }
    }
    return later_pace >= LATER_PACE && final_pace >= FINAL_PACE;
}

static bool has_aged(const struct cohort *cohort, struct moment now, double factor) {
    struct moment age = cohort_mean_age(cohort, now), before = cohort->first_turnover.age;
    return age.seconds >= factor * before.seconds && age.work >= factor * before.work;
}

static struct growth growth_between(enum growth_kind kind, struct live_level first, struct live_level last) {
    double per_second = (last.bytes - first.bytes) / between(first.moment, last.moment, false);
    return (struct growth){.kind = kind, .bytes = last.bytes, .per_second = per_second, .backlog = true};
}

// The end of a cache's filling can look straight, but then it rose faster before.
static bool was_faster_before(const struct live_level *earliest, const struct live_level *first,
                              const struct live_level *last) {
    return (first->bytes - earliest->bytes) * between(first->moment, last->moment, true) >
           EARLIER_PACE * (last->bytes - first->bytes) * between(earliest->moment, first->moment, true);
}

// With one or two readings, a queue whose wait has grown may have reached its limit since.
static struct growth judge_early(const struct cohort *cohort, const struct live_level *levels, size_t count) {
    struct live_level last = levels[count - 1],
                      first = count > 1 ? levels[0] : (struct live_level){cohort->first_born, 0};
    double wait = between(cohort->last_born_dead, last.moment, false);
    bool in_order = wait >= cohort_mean_age(cohort, last.moment).seconds;
    bool rose = last.moment.seconds > first.moment.seconds && last.bytes - first.bytes >= LEAST_GAIN * last.bytes;
    if (in_order && rose && has_aged(cohort, last.moment, count > 1 ? LEAST_AGEING : CLEAR_AGEING))
        return growth_between(GROWTH_UNSETTLED, first, last);
    return (struct growth){0};
}

static struct growth judge_rise(const struct live_set *live_set, const struct cohort *cohort,
                                const struct live_level *levels, const struct live_level *last) {
    double error = sqrt(cohort->live.coarse) / fmax(1, cohort->live.bytes);
    for (const struct live_level *first = levels; first < last; first++)
        for (int by_work = 0; by_work < 2; by_work++)
            if (growth_has_lasted(live_set, first->moment, last->moment, by_work) &&
                rises_evenly(first, last, by_work, error) && !was_faster_before(levels, first, last))
                return growth_between(GROWTH_LEAK, *first, *last);
    return (struct growth){0};
}

struct growth backlog_judge(const struct live_set *live_set, const struct cohort *cohort) {
    if (!cohort->history || cohort->count < LEAST_SAMPLES || cohort->lost < LEAST_LOSS * cohort->live.bytes ||
        cohort->first_turnover.moment.seconds == 0)
        return (struct growth){0};
    // Until its first objects die, a bounded queue rises too.
    struct live_level levels[COHORT_READINGS];
    size_t count = 0;
    for (size_t i = 0; i < live_set->series.count; i++) {
        const struct live_set_reading *reading = &live_set->readings[i];
        if (reading->whole && reading->moment.seconds >= cohort->first_turnover.moment.seconds)
            levels[count++] = (struct live_level){reading->moment, cohort->history[i]};
    }
    if (count == 0 || !has_aged(cohort, levels[count - 1].moment, LEAST_AGEING))
        return (struct growth){0};
    if (count <= 2)
        return judge_early(cohort, levels, count);
    struct growth growth = judge_rise(live_set, cohort, levels, &levels[count - 1]);
    if (growth.kind != GROWTH_NONE)
        return growth;
    // A concurrent collection can leave dead objects in the last reading, which then lies above the line.
    growth = judge_rise(live_set, cohort, levels, &levels[count - 2]);
    double expected = growth.per_second * between(levels[count - 2].moment, levels[count - 1].moment, false);
    return levels[count - 1].bytes >= growth.bytes + expected ? growth : (struct growth){0};
}
