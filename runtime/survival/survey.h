// Every followed object, in bounded memory, and the readings of what is live. Nothing here locks or calls the JVM.
#ifndef JTALLY_RUNTIME_SURVIVAL_SURVEY_H
#define JTALLY_RUNTIME_SURVIVAL_SURVEY_H

#include "runtime/survival/cohort.h"
#include "runtime/survival/intake.h"
#include "runtime/survival/sources.h"

enum {
    SURVEY_MOST_SPECIMENS = 100000,
    SURVEY_MOST_COHORTS = 24000,
};

struct survey_reading {
    struct moment moment;
    bool whole; // if not, it is an upper bound
    uint64_t heap_used;
    double live; // bytes, in all cohorts
};

// Read it freely, and change it only through the functions below.
struct survey {
    struct cohort *cohorts;
    struct sources *sources;
    struct handle_sink sink;
    struct cohort_limits limits;
    size_t specimen_count;
    bool was_crowded; // the limit for a cohort had to fall
    bool has_folded;  // some cohorts have lost their names
    double chance;    // a number from 0 to 1 that changes with each use

    uint32_t collections, whole_collections; // several that fall between two looks count as one
    struct moment last_collection;
    // One for each whole collection or, until there has been one, for each collection. When there are too many, the
    // closest give way.
    struct survey_reading readings[COHORT_READINGS];
    size_t reading_count;
};

// `unjudged_size` limits the real bytes of a cohort's specimens that no collection has judged. NULL without memory.
struct survey *survey_new(struct handle_sink sink, double unjudged_size);
// Hands every handle to the sink.
void survey_free(struct survey *survey);

// The row, which may be NULL if it has no name, must outlive the survey. The handle is the survey's from now on.
void survey_add(struct survey *survey, const struct offer *offer, const struct row *row, struct moment born);

// Once the fate of every specimen is set. Returns the bytes that the survivors stand for.
double survey_judge(struct survey *survey, const struct collection *collection, uint64_t heap_used);

// NULL before the first collection.
const struct survey_reading *survey_last_reading(const struct survey *survey);

#endif
