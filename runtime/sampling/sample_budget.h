// Chooses the interval between allocation samples for stacks=auto, so that their number a second stays near a budget.
#ifndef JTALLY_RUNTIME_SAMPLING_SAMPLE_BUDGET_H
#define JTALLY_RUNTIME_SAMPLING_SAMPLE_BUDGET_H

#include <stdint.h>

enum {
    SAMPLE_BUDGET_PER_SECOND = 250,
    SAMPLE_BUDGET_LEAST_INTERVAL = 64 << 10,
    SAMPLE_BUDGET_MOST_INTERVAL = 256 << 20,
};

// Set the first two, and leave the rest 0.
struct sample_budget {
    uint64_t interval;
    uint64_t since_ns; // when the interval was chosen, by a steady clock
    uint64_t samples;  // since then
    double bytes;      // that they stand for, as far as the interval decided that they were taken
};

// Hears of a sample that was drawn with this interval, and returns the interval to use from now on.
uint64_t sample_budget_spend(struct sample_budget *budget, uint64_t drawn_interval, uint64_t now_ns);

#endif
