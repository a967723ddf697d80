#include "runtime/causal/causal_plan.h"

#include <math.h>

#define LEAST_LOAD 0.02
#define CLEAR_MARGIN 0.02

enum {
    // Coz's viewer needs ten different speed-ups to draw a line, and a margin from fewer experiments is unreliable.
    FEWEST_ROUNDS = 10,
};

// Every step of 5% but the headline's, in an order that covers the whole range early.
static const unsigned other_percents[] = {100, 25, 75, 10, 60, 40, 90, 20, 70, 30, 80, 5, 55, 35, 95, 15, 65, 45, 85};

static size_t rounds_of(const struct causal_candidate *candidate) {
    return candidate->curve ? candidate->curve->count / CAUSAL_ROUND : 0;
}

bool causal_plan_is_worth_trying(const struct causal_candidate *candidate) {
    return candidate->load >= LEAST_LOAD;
}

// A line cannot gain more than the time that it takes, so that bounds its margin of error.
static double margin_of(const struct causal_candidate *candidate) {
    double most = fmin(candidate->load, 1) * CAUSAL_HEADLINE_SPEEDUP;
    size_t rounds = rounds_of(candidate);
    if (rounds < FEWEST_ROUNDS)
        return most / sqrt((double)rounds + 1) + CLEAR_MARGIN;
    struct causal_gain gain = causal_gain_at(candidate->curve, CAUSAL_HEADLINE_SPEEDUP);
    return gain.known ? fmin(gain.margin, most) : most;
}

// The priority falls with each round, so that one noisy line does not keep the others from being tried.
static double urgency_of(const struct causal_candidate *candidate) {
    return (margin_of(candidate) - CLEAR_MARGIN) / sqrt((double)rounds_of(candidate) + 1);
}

size_t causal_plan_choose(const struct causal_candidate *candidates, size_t count) {
    size_t chosen = count;
    double most_urgency = -INFINITY;
    for (size_t i = 0; i < count; i++) {
        double urgency = causal_plan_is_worth_trying(&candidates[i]) ? urgency_of(&candidates[i]) : -INFINITY;
        if (urgency > most_urgency) {
            chosen = i;
            most_urgency = urgency;
        }
    }
    return chosen;
}

static uint64_t next_random(uint64_t *state) {
    *state ^= *state << 13;
    *state ^= *state >> 7;
    return *state ^= *state << 17;
}

void causal_plan_round(const struct causal_candidate *candidate, uint64_t *random, unsigned percents[CAUSAL_ROUND]) {
    percents[0] = 0;
    percents[1] = (unsigned)(100 * CAUSAL_HEADLINE_SPEEDUP);
    percents[2] = other_percents[rounds_of(candidate) % (sizeof other_percents / sizeof *other_percents)];
    for (size_t last = CAUSAL_ROUND - 1; last > 0; last--) {
        size_t other = next_random(random) % (last + 1);
        unsigned moved = percents[last];
        percents[last] = percents[other];
        percents[other] = moved;
    }
}

bool causal_plan_is_clear(const struct causal_candidate *candidates, size_t count) {
    size_t most_urgent = causal_plan_choose(candidates, count);
    return most_urgent < count && margin_of(&candidates[most_urgent]) <= CLEAR_MARGIN;
}
