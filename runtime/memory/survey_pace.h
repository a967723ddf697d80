// How often memory is surveyed. A survey takes the locks of the address space and of malloc, so it is paced by what it
// costs: it spends a credit that grows with time. The first credit lets a short run be seen in detail.
#ifndef JTALLY_RUNTIME_MEMORY_SURVEY_PACE_H
#define JTALLY_RUNTIME_MEMORY_SURVEY_PACE_H

#include "runtime/base/units.h"

#include <stdbool.h>
#include <stdint.h>

#define SURVEY_TIME_PER_CREDIT 400
#define SURVEY_MOST_CREDIT ((int64_t)(150 * UNITS_MILLISECOND))
#define SURVEY_KEPT_FOR_REPORTS ((int64_t)(30 * UNITS_MILLISECOND))

// Times are in nanoseconds since the start. All zero is a full credit.
struct survey_pace {
    int64_t spent;
    uint64_t updated;
};

static inline bool survey_pace_allows(struct survey_pace *pace, uint64_t now, bool for_report) {
    int64_t earned = (int64_t)((now - pace->updated) / SURVEY_TIME_PER_CREDIT);
    *pace = (struct survey_pace){pace->spent > earned ? pace->spent - earned : 0, now};
    return pace->spent < SURVEY_MOST_CREDIT - (for_report ? 0 : SURVEY_KEPT_FOR_REPORTS);
}

#endif
