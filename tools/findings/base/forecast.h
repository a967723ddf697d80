// The one forecast: which of the process's limits will be hit first, and when, if everything grows as it does now.
//
// A finder calls forecast_mark on each leak before it adds it, and forecast_say where it describes it. Once all leaks
// are known, forecast_all gives each the figure `seconds_until_full`.
#ifndef JTALLY_TOOLS_FINDINGS_BASE_FORECAST_H
#define JTALLY_TOOLS_FINDINGS_BASE_FORECAST_H

#include "tools/findings/base/finding.h"

// Threads grow PART_STACKS, class loaders PART_METASPACE, and zlib streams PART_MALLOC_USED.
void forecast_mark(struct finding *leak, enum memory_part part, double bytes_per_second);

// The bytes a second of all the findings that were marked with this part.
double forecast_marked(const struct findings *findings, enum memory_part part);

void forecast_all(struct findings *findings);

// Both write whole sentences, each after a space, or nothing if no limit is in sight.
void forecast_say(FILE *out, const struct findings *findings, const struct finding *leak);
void forecast_say_first_limit(FILE *out, const struct findings *findings);

#endif
