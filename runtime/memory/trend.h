// Tells steady growth in a balance sheet from a step, a sawtooth, and growth that is dying away.
//
// A span that ends with the last reading is cut into four stretches. Growth is steady if the lowest level of each is
// clearly above that of the one before, and the level is still rising within the last. The span is the whole sheet or,
// for what began later, the longest part of it that passes.
#ifndef JTALLY_RUNTIME_MEMORY_TREND_H
#define JTALLY_RUNTIME_MEMORY_TREND_H

#include "runtime/model/balance_sheet.h"

// All zero if there is no steady growth.
struct trend {
    double per_second, seconds;
};

static inline double trend_gain(struct trend trend) {
    return trend.per_second * trend.seconds;
}

// Of a part's resident bytes, and of what counts against a limit.
struct trend trend_of_part(const struct balance_sheet *sheet, enum memory_part part);
struct trend trend_of_use(const struct balance_sheet *sheet, enum memory_limit limit);

#endif
