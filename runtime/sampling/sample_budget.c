#include "runtime/sampling/sample_budget.h"

#include "runtime/base/units.h"

#include <math.h>

// Enough to know the rate to about an eighth, and few enough that a burst overspends little.
#define SAMPLES_PER_CHOICE 64
// A pause between bursts should not undo all that the last burst taught.
#define STEEPEST_FALL 4
// A thread keeps a long interval until its next sample, so a short burst should not leave it one.
#define STEEPEST_RISE 2

uint64_t sample_budget_spend(struct sample_budget *budget, uint64_t drawn_interval, uint64_t now_ns) {
    budget->samples++;
    budget->bytes += (double)drawn_interval;
    double seconds = now_ns > budget->since_ns ? (double)(now_ns - budget->since_ns) / UNITS_SECOND : 0;
    if ((budget->samples < SAMPLES_PER_CHOICE && seconds < 1) || seconds == 0)
        return budget->interval;
    double wanted = fmax(budget->bytes / seconds / SAMPLE_BUDGET_PER_SECOND, (double)budget->interval / STEEPEST_FALL);
    wanted = fmin(wanted, (double)budget->interval * STEEPEST_RISE);
    wanted = fmin(fmax(wanted, SAMPLE_BUDGET_LEAST_INTERVAL), SAMPLE_BUDGET_MOST_INTERVAL);
    *budget = (struct sample_budget){.interval = (uint64_t)wanted, .since_ns = now_ns};
    return budget->interval;
}
