// The table that `operation=` fills: a row for each operation, whose name stands as the site. A row's distribution
// holds the bytes of each outermost call.
#ifndef JTALLY_RUNTIME_MODEL_OPERATIONS_H
#define JTALLY_RUNTIME_MODEL_OPERATIONS_H

#include "runtime/model/snapshot.h"
#include "runtime/model/waiting_table.h"

#define OPERATIONS_TABLE "operations"

// Its measures.
#define OPERATIONS_CALLS "calls"
#define OPERATIONS_OUTERMOST "outermost_calls" // not within another call of the same operation
#define OPERATIONS_BYTES "operation_bytes"
#define OPERATIONS_ROUNDED "rounded_calls" // whose bytes the distribution gives to within 1%

// With `wall=`, a second table has a row for each operation and band of durations, which stands as the type. A row's
// distribution holds the time of each outermost call. After the total, it has a measure for each part of that time.
#define OPERATION_TIMES_TABLE "operation_times"
#define OPERATION_TIME "operation_time"

// The parts are the causes of waiting, and these.
enum {
    PART_CPU = WAIT_CAUSES,
    PART_UNKNOWN, // waits that ended before any sample had found one
    CALL_PARTS,
};

const char *operations_part_measure(size_t part);
const char *operations_part_type(size_t part);

enum latency_figure {
    LATENCY_MEAN,
    LATENCY_MEDIAN,
    LATENCY_P99,
    LATENCY_SLOWEST, // the mean of the calls from the 99th percentile up
    LATENCY_FIGURES,
};

// In nanoseconds.
struct call_split {
    double time;
    double parts[CALL_PARTS];
};

struct latency {
    double calls; // 0 if none was timed
    uint64_t maximum;
    struct call_split of[LATENCY_FIGURES];
};

// Over all the snapshot's processes. False when memory runs out.
bool operations_latency(const struct snapshot *snapshot, const char *operation, struct latency *latency);

#endif
