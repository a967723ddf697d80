// How much larger than its rows a measure's total, or its growth, could really be, because some code was not counted.
#ifndef JTALLY_TOOLS_ANALYSIS_BUDGET_RISK_H
#define JTALLY_TOOLS_ANALYSIS_BUDGET_RISK_H

#include "tools/analysis/changes.h"

#include <stdio.h>

// In the unit of the measure, and per operation if the sides are. With no baseline, `before` has no measure.
// `forgives_chance` leaves out the error of sampled estimates.
long double budget_risk_of(const struct changes_side *before, const struct changes_side *after, bool forgives_chance);

// A line for each reason, and one on what to do about them.
void budget_risk_explain(FILE *out, const struct snapshot *before, const struct snapshot *after);

#endif
