// The sampled objects of one row of the counts, and which of them have survived. Thinning keeps their number bounded:
// it drops some samples, and gives their weight to the others.
#ifndef JTALLY_RUNTIME_SURVIVAL_COHORT_H
#define JTALLY_RUNTIME_SURVIVAL_COHORT_H

#include "runtime/model/snapshot.h"
#include "runtime/stacks/stack_store.h"

enum {
    COHORT_LEAST_SURVIVORS = 16, // below which they are not thinned
    COHORT_MOST_SAMPLES = 2048,  // of survivors, and as many again of the rest
    COHORT_READINGS = 64,
    COHORT_RECORDS = 3,
    COHORT_MOST_OWNERS = 3,
    COHORT_MOST_STACKS = 64,
};

// A point in the run on two clocks. The bytes that the program has allocated keep pace with its load, and so a leak in
// its requests is steady on that clock however the load varies.
struct moment {
    double seconds, work;
};

enum fate {
    FATE_UNMOVED,
    FATE_MOVED,
    FATE_DEAD,
};

// One followed object.
struct object_sample {
    void *handle;
    uintptr_t address;
    const struct stored_stack *stack; // or NULL
    struct moment born;
    float size;
    float bytes;    // its weight: the allocated bytes that it stands for
    float variance; // of `bytes`, summed with that of the samples that thinning merged into it
    uint32_t slot, pauses;
    uint8_t fate;   // at the latest scan
    bool survived;  // it has outlived a collection
    bool confirmed; // one that covered the whole heap
};

// A sum over samples.
struct estimate {
    double bytes, objects;
    double variance; // from sampling
    double coarse;   // the variance, had they been sampled with the weights that they have after thinning
    double largest;  // the greatest term of `coarse`
};

// An array that was larger than all before it.
struct size_record {
    struct moment born;
    double size;
};

struct cohort {
    const struct row *row;         // NULL for the cohort that has absorbed the small ones
    struct object_sample *samples; // oldest first
    uint32_t count;
    uint32_t added;   // since it was last thinned
    float added_size; // the real bytes of those

    struct estimate taken;    // all that were ever followed
    struct estimate survived; // those that outlived a collection
    struct estimate held;     // of those, the ones that no collection has found dead
    struct estimate live;     // `held`, as of the last collection that could tell
    double copied;            // bytes, once for each move
    double lost;              // bytes that outlived a collection and then died
    struct moment first_born, last_born_dead;
    struct turnover {
        struct moment moment;                   // all zero until then
        struct moment age;                      // the lowest mean that the remaining samples have had from then on
    } first_turnover;                           // the first collection that found some samples dead and left others
    struct size_record records[COHORT_RECORDS]; // the latest last
    uint32_t record_count;
    bool active; // it has gained a sample since the live set last cleared this

    // See runtime/survival/ownership.h.
    const struct row *owners[COHORT_MOST_OWNERS]; // whose objects hold these; any may be NULL
    float examined;                               // the bytes that it had then
    bool soft;

    float *history; // live bytes at each of the live set's readings; NULL while there have been few
    UT_hash_handle hh;
};

// What the garbage collector has done since the last scan of the samples.
struct collection {
    struct moment moment;
    bool whole;       // it could tell the dead from the living in the old generation too
    uint32_t horizon; // if so, it judged the objects that were born before this many pauses had ended
    bool moves;       // it copies what survives in the young generation, during a pause
};

// Gets the handle of each sample that is no longer followed.
struct handle_sink {
    void (*put)(void *context, void *handle);
    void *context;
};

// False when memory runs out.
bool cohort_add(struct cohort *cohort, const struct object_sample *sample);

// Drops the samples whose `fate` is dead, marks the survivors and sums them into `held`.
void cohort_judge(struct cohort *cohort, const struct collection *collection, struct handle_sink sink);

// The mean age of its samples' bytes, leaving out those that were born after `now`.
struct moment cohort_mean_age(const struct cohort *cohort, struct moment now);

// Takes `held` as `live`. `reading` is its place in the history.
void cohort_read(struct cohort *cohort, size_t reading);

// Moves all that `from` has into `into`, whose samples are then no longer in order. False when memory runs out.
bool cohort_absorb(struct cohort *into, struct cohort *from);

struct cohort_limits {
    double coarseness;    // from 1 up: how many times fewer survivors to follow than usual
    uint32_t unjudged;    // samples that have outlived no collection
    double unjudged_size; // their real bytes
};

// Whether enough was added since the last thinning to be worth another.
bool cohort_is_crowded(const struct cohort *cohort, struct cohort_limits limits);

// Follows fewer objects if there are too many, each of which then stands for more. `chance`, from 0 to 1, picks which.
void cohort_thin(struct cohort *cohort, struct cohort_limits limits, double chance, struct handle_sink sink);

// Corrects a part of `taken` by the exact count of the cohort's bytes. The result's variance includes that of thinning.
struct estimate cohort_refine(const struct cohort *cohort, struct estimate part, double counted);

// Whether the samples agree with the exact count, within their error. They do not if a probe was missing.
bool cohort_covers(const struct cohort *cohort, double counted);

// One stack's share is `to - from`. The shares follow each other from 0 to 1.
struct stack_share {
    const struct stored_stack *stack; // NULL for survivors with no stack, and for the stacks that did not fit
    double from, to;
};

// Divides the cohort among the stacks that its survivors were born on. Returns how many shares there are: at least one.
size_t cohort_divide_by_stack(const struct cohort *cohort, struct stack_share shares[COHORT_MOST_STACKS]);

#endif
