// What a measure declares about itself, and the figures and distributions that rows hold.
#ifndef JTALLY_RUNTIME_MODEL_MEASURE_H
#define JTALLY_RUNTIME_MODEL_MEASURE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum measure_unit {
    MEASURE_COUNT,
    MEASURE_BYTES,
    MEASURE_NANOSECONDS,
};

// Every kind but a setting adds up over rows and over processes.
enum measure_kind {
    MEASURE_COUNTER, // grows through the run, so a window holds the difference
    MEASURE_GAUGE,   // a level at one moment, so a window holds the later one
    MEASURE_SETTING, // only for a table's facts: a window holds the later one, and a merge the largest
};

// As files spell them. Both end with NULL.
extern const char *const measure_unit_names[];
extern const char *const measure_kind_names[];

struct measure {
    const char *name;  // what --by takes: `cpu`
    const char *title; // for people: `CPU time`; the name if NULL
    const char *pprof; // the sample type in a pprof export: `inuse_space`; the name if NULL
    enum measure_unit unit;
    enum measure_kind kind;
    bool sampled; // an estimate; otherwise exact
};

struct figure {
    uint64_t value;
    double variance; // of an estimate, or 0. For independent samples, it is the sum of the squares of their weights.
};

// Sums stop at UINT64_MAX and differences at zero. The errors of two figures are taken to be independent.
void measure_add(struct figure *sum, struct figure more);

// What a window from `earlier` to `now` holds.
struct figure measure_since(enum measure_kind kind, struct figure now, struct figure earlier);

// The standard deviations on each side that hold 95% of a normal distribution.
#define MEASURE_DEVIATIONS 1.96

// The true value is within this of the figure 19 times out of 20.
uint64_t measure_margin(struct figure figure);
double measure_variance_of_margin(uint64_t margin);

#define MEASURE_MAX_BUCKETS 4096

// How many events had a value up to `value`, and above that of the bucket before. The collector chooses the values.
struct distribution_bucket {
    uint64_t value;
    uint64_t count;
};

// All zero is an empty one.
struct distribution {
    struct distribution_bucket *buckets; // by rising value, and none empty
    size_t count;
    uint64_t maximum; // the largest value, set in place where it is known more exactly than the last bucket says
};

// These return false when memory runs out. Past MEASURE_MAX_BUCKETS, a new value joins the next larger one.
bool distribution_add(struct distribution *distribution, uint64_t value, uint64_t count);

// Adds `more`, less what `earlier` holds if that is not NULL.
bool distribution_add_all(struct distribution *sum, const struct distribution *more,
                          const struct distribution *earlier);

// The value that `percent` of the events stay within: 50 gives the median and 100 the maximum. 0 if there are none.
uint64_t distribution_percentile(const struct distribution *distribution, double percent);

#endif
