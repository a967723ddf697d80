// What a line's experiments predict. A gain is the part of the time for each unit of work that would be saved, so 0.2
// means a fifth less time, and a negative gain means a slower program.
#ifndef JTALLY_RUNTIME_CAUSAL_CAUSAL_GAIN_H
#define JTALLY_RUNTIME_CAUSAL_CAUSAL_GAIN_H

#include "runtime/causal/causal_results.h"

// Lines are ranked by what halving their time would gain.
#define CAUSAL_HEADLINE_SPEEDUP 0.5

struct causal_gain {
    bool known; // false with too few experiments
    double gain;
    double margin;     // the true gain is within this of it 19 times out of 20
    bool extrapolated; // there were too few experiments near this speed-up, so it rests on a straight line through all
};

struct causal_gain causal_gain_at(const struct causal_curve *curve, double speedup);

// The gain that the experiments at exactly this speed-up measured, with no margin. Unknown if there is none.
struct causal_gain causal_gain_measured(const struct causal_curve *curve, double speedup);

#endif
