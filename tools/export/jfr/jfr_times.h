// When each location's share of a measure came about, so that events can be placed in time.
#ifndef JTALLY_TOOLS_EXPORT_JFR_JFR_TIMES_H
#define JTALLY_TOOLS_EXPORT_JFR_JFR_TIMES_H

#include "runtime/model/measured.h"

struct jfr_times;

// NULL if the measure has no timeline. Exits when memory runs out.
struct jfr_times *jfr_times_new(const struct snapshot *snapshot, struct measured measured);
void jfr_times_free(struct jfr_times *times);

// The moment, in microseconds since 1970, by which a location had reached `share` of its total, from 0 to 1.
// A location that the timeline does not name follows its folded locations, or failing those the whole.
uint64_t jfr_times_at(const struct jfr_times *times, struct place location, double share);

#endif
