// The outcomes of causal experiments, by line and progress point.
#ifndef JTALLY_RUNTIME_CAUSAL_CAUSAL_RESULTS_H
#define JTALLY_RUNTIME_CAUSAL_CAUSAL_RESULTS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <uthash.h>

// Stands for a line in the experiments that shorten the garbage collector's pauses. Coz's viewer expects a file and a
// number.
#define CAUSAL_PAUSES "[collection-pauses]:0"

// One experiment, as one progress point saw it.
struct causal_trial {
    double speedup; // the part of the line's time that was taken away, from 0 to 1
    double cost;    // in nanoseconds: the experiment's virtual duration or, for latency, the sum over its calls
    double work;    // visits to the point, or calls
};

// Its names are interned.
struct causal_subject {
    const char *line, *point;
    uintptr_t is_latency; // as wide as the names, so that the three hash as bytes
};

struct causal_curve {
    struct causal_subject subject;
    struct causal_trial *trials;
    size_t count;
    UT_hash_handle hh;
};

struct causal_samples {
    const char *line;
    double count;
    UT_hash_handle hh;
};

// All zero is an empty one. Walk its tables in order of insertion, through `hh.next`.
struct causal_results {
    struct causal_curve *curves;
    struct causal_samples *samples;
    double sample_count;
    uint64_t experiments, runs;
    double crowding; // summed over the experiments: time that threads waited for a processor, over time that they ran
    struct interned *names;
};

// Both copy the names, and return NULL or false when memory runs out.
struct causal_curve *causal_results_add(struct causal_results *results, struct causal_subject subject,
                                        struct causal_trial trial);
bool causal_results_add_samples(struct causal_results *results, const char *line, double count);

// The line's share of all samples, or -1 if there are none for it.
double causal_results_share(const struct causal_results *results, const char *line);

void causal_results_free(struct causal_results *results);

#endif
