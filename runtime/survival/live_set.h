// All the sampled objects, in bounded memory, and the readings of live bytes. Nothing here locks or calls the JVM.
#ifndef JTALLY_RUNTIME_SURVIVAL_LIVE_SET_H
#define JTALLY_RUNTIME_SURVIVAL_LIVE_SET_H

#include "runtime/base/time_series.h"
#include "runtime/survival/cohort.h"
#include "runtime/survival/object_sampler.h"

enum {
    LIVE_SET_MOST_SAMPLES = 100000,
    LIVE_SET_MOST_COHORTS = 24000,
};

struct live_set_reading {
    struct moment moment;
    bool whole; // if not, it is an upper bound
    uint64_t heap_used;
    double live; // bytes, in all cohorts
};

// Read it freely, and change it only through the functions below.
struct live_set {
    struct cohort *cohorts;
    struct handle_sink sink;
    struct cohort_limits limits;
    size_t sample_count;
    bool was_crowded; // the limit for a cohort had to fall
    bool has_folded;  // some cohorts have lost their names
    double chance;    // a number from 0 to 1 that changes with each use

    uint32_t collections, whole_collections; // several that fall between two scans count as one
    struct moment last_collection;
    // One for each whole collection or, until there has been one, for each collection. When there are too many, the
    // closest are dropped.
    struct live_set_reading readings[COHORT_READINGS];
    struct time_series series; // of `readings`
};

// `unjudged_size` limits the real bytes of a cohort's samples that no collection has judged. NULL without memory.
struct live_set *live_set_new(struct handle_sink sink, double unjudged_size);
// Hands every handle to the sink.
void live_set_free(struct live_set *live_set);

// The row, which may be NULL if it has no name, must outlive the live set. The handle is the live set's from now on.
void live_set_add(struct live_set *live_set, const struct pending_sample *offer, const struct row *row,
                  struct moment born);

// Once the fate of every sample is set.
void live_set_judge(struct live_set *live_set, const struct collection *collection, uint64_t heap_used);

// NULL before the first collection.
const struct live_set_reading *live_set_last_reading(const struct live_set *live_set);

#endif
