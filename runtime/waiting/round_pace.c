#include "runtime/waiting/round_pace.h"

enum {
    // The cost is averaged over many rounds. If one round's set the next pause, that would favour some states.
    AVERAGED_ROUNDS = 16,
    // So that a round which names a thousand new threads does not stop the sampling for long.
    MOST_GROWTH = 8,
};

uint64_t round_pace_next(struct round_pace *pace, uint64_t cpu) {
    uint64_t usual = pace->usual_cost > ROUND_PACE_BUDGET_NS ? pace->usual_cost : ROUND_PACE_BUDGET_NS;
    uint64_t cost = cpu - pace->cpu < MOST_GROWTH * usual ? cpu - pace->cpu : MOST_GROWTH * usual;
    pace->cpu = cpu;
    pace->usual_cost = (pace->usual_cost * (AVERAGED_ROUNDS - 1) + cost) / AVERAGED_ROUNDS;
    pace->random = pace->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    double chance = (double)(pace->random >> 32) / (double)UINT32_MAX;
    return (uint64_t)((double)pace->period * (double)usual / ROUND_PACE_BUDGET_NS * (0.75 + chance / 2));
}
