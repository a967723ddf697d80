// Each line is compared with its own experiments at no speed-up, as in Coz, because a line may run in one phase only.
#include "runtime/causal/causal_gain.h"

#include <math.h>

// The gain stops growing where something else becomes the bottleneck, so an experiment has less weight the further its
// speed-up is from the one in question.
#define REACH 0.3
#define SAME_SPEEDUP 0.005

enum {
    FEWEST_BASELINES = 2,
    FEWEST_TRIALS = 3,
};

struct weighing {
    double speedup;
    double reach; // 0 weighs all the experiments with a speed-up alike
};

struct trial_sums {
    double cost, work, sped_up_work;
    size_t count;
};

static double weight_of(const struct causal_trial *trial, struct weighing how) {
    if ((trial->speedup > 0) != (how.speedup > 0))
        return 0;
    return how.reach > 0 ? fmax(0, 1 - fabs(trial->speedup - how.speedup) / how.reach) : 1;
}

static struct trial_sums sum_trials(const struct causal_curve *curve, struct weighing how) {
    struct trial_sums sums = {0};
    for (const struct causal_trial *trial = curve->trials; trial < curve->trials + curve->count; trial++) {
        double weight = weight_of(trial, how);
        sums.cost += weight * trial->cost;
        sums.work += weight * trial->work;
        sums.sped_up_work += weight * trial->work * trial->speedup;
        sums.count += weight > 0;
    }
    return sums;
}

// The variance of the weighted sum of costs, from how far each is from what `slope` predicts.
static double variance_of_cost(const struct causal_curve *curve, struct weighing how, double period, double slope) {
    double squares = 0;
    double count = 0;
    for (const struct causal_trial *trial = curve->trials; trial < curve->trials + curve->count; trial++) {
        double weight = weight_of(trial, how);
        double residual = weight * (trial->cost - trial->work * period * (1 - slope * trial->speedup));
        squares += residual * residual;
        count += weight > 0;
    }
    return squares * count / (count - 1);
}

// Student's t for 95%, approximated from above.
static double deviations_for(size_t count) {
    double freedom = (double)count - 1;
    return 1.96 + 2.5 / freedom + 8.3 / (freedom * freedom);
}

struct causal_gain causal_gain_at(const struct causal_curve *curve, double speedup) {
    const struct weighing no_speedup = {0, 0};
    struct weighing near = {speedup, REACH};
    struct trial_sums baseline = sum_trials(curve, no_speedup);
    struct trial_sums trials = sum_trials(curve, near);
    bool extrapolated = trials.count < FEWEST_TRIALS;
    if (extrapolated) {
        near.reach = 0;
        trials = sum_trials(curve, near);
    }
    if (baseline.count < FEWEST_BASELINES || trials.count < FEWEST_TRIALS || !(baseline.work > 0) ||
        !(baseline.cost > 0) || !(trials.sped_up_work > 0))
        return (struct causal_gain){0};

    double period = baseline.cost / baseline.work;
    double scale = period * trials.sped_up_work;
    double slope = (period * trials.work - trials.cost) / scale;
    double from_trials = deviations_for(trials.count) * sqrt(variance_of_cost(curve, near, period, slope));
    double from_baseline = deviations_for(baseline.count) * sqrt(variance_of_cost(curve, no_speedup, period, 0)) *
                           trials.cost / baseline.cost;
    return (struct causal_gain){true, slope * speedup, hypot(from_trials, from_baseline) / scale * speedup,
                                extrapolated};
}

struct causal_gain causal_gain_measured(const struct causal_curve *curve, double speedup) {
    struct trial_sums baseline = sum_trials(curve, (struct weighing){0, 0});
    struct trial_sums trials = sum_trials(curve, (struct weighing){speedup, SAME_SPEEDUP});
    if (!(baseline.work > 0 && baseline.cost > 0 && trials.work > 0))
        return (struct causal_gain){0};
    return (struct causal_gain){.known = true,
                                .gain = 1 - (trials.cost / trials.work) / (baseline.cost / baseline.work)};
}
