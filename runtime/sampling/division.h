// Divides bytes that are known only in sum among the types and sites that samples found.
//
// Each line's metered rows (runtime/model/metered.h) give way to `divided` rows with the very same sum. The row for the
// work outside the application gives way to plain estimates, since samples alone say where those belong.
#ifndef JTALLY_RUNTIME_SAMPLING_DIVISION_H
#define JTALLY_RUNTIME_SAMPLING_DIVISION_H

#include "runtime/model/snapshot.h"

// `sampled` has a row for what the samples of each type, site and caller stand for. Both functions return false when
// memory runs out.
bool division_of_lines(const struct snapshot *sampled, struct snapshot *into);

// For count=samples: the rows add up to the JVM's total, if `into` has that.
bool division_of_total(const struct snapshot *sampled, struct snapshot *into);

#endif
